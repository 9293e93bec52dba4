use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use slicegate_kit::wire::EXTENDED_MARKER;
use wasmtime::{Extern, Instance, InstancePre, ModuleExport, Store};

use super::limits::{Fault, TIME_LIMIT};
use super::metadata::{Description, Metadata, VIEWS_ANNOTATION};
use super::runtime::Runtime;
use super::state::{HostCalls, State};
use super::wasi;

/// Called in this order in each new instance, if the module exports them.
const INITIALIZERS: [&str; 3] = ["_initialize", "_start", "wapc_init"];
const GUEST_CALL: &str = "__guest_call";

/// A compiled and linked policy module. Cheap to clone.
#[derive(Clone)]
pub struct Module {
    runtime: Arc<Runtime>,
    linked: InstancePre<State>,
    initializers: Arc<[ModuleExport]>,
    guest_call: ModuleExport,
    description: Arc<Description>,
    extended: bool,
}

impl Module {
    pub(super) fn link(
        runtime: Arc<Runtime>,
        compiled: &wasmtime::Module,
        description: Description,
    ) -> Result<Self> {
        let function = |name: &str| {
            compiled.get_export(name)?.func()?;
            compiled.get_export_index(name)
        };
        ensure!(compiled.get_export("memory").is_some(), "the module exports no memory");
        let linked = runtime.linker.instantiate_pre(compiled).map_err(anyhow::Error::from);
        Ok(Self {
            linked: linked.context("the module imports what this host does not offer")?,
            initializers: INITIALIZERS.into_iter().filter_map(function).collect(),
            guest_call: function(GUEST_CALL)
                .with_context(|| format!("the module is no waPC policy: it lacks {GUEST_CALL}"))?,
            extended: function(EXTENDED_MARKER).is_some(),
            description: Arc::new(description),
            runtime,
        })
    }

    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn metadata(&self) -> &Metadata {
        &self.description.metadata
    }

    /// Whether the module has the operation that replies with a patch and findings.
    pub fn is_extended(&self) -> bool {
        self.extended
    }

    /// The same module, called only as Kubewarden would call it.
    #[must_use]
    pub fn without_extensions(mut self) -> Self {
        Arc::make_mut(&mut self.description).metadata.annotations.remove(VIEWS_ANNOTATION);
        Self { extended: false, ..self }
    }

    /// Runs one waPC operation in a fresh instance.
    pub async fn call(
        &self,
        operation: &'static str,
        payload: Vec<u8>,
        host: Arc<dyn HostCalls>,
    ) -> Result<Vec<u8>, Fault> {
        let _slot = self.runtime.slots.acquire().await;
        let lengths = (operation.len() as u32, payload.len() as u32);
        let mut store =
            Store::new(self.linked.module().engine(), State::new(operation, payload, host));
        store.limiter(|state| &mut state.limiter);
        // Yielding on each tick lets other requests run, and lets the timeout end a busy loop.
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);

        let result = tokio::time::timeout(TIME_LIMIT, self.run(&mut store, lengths)).await;
        let state = store.data_mut();
        wasi::log_output(state, self.metadata());
        let Ok(result) = result else {
            let waiting = state.waiting_for.take().map(|call| Fault::OutOfTimeWaiting { call });
            return Err(waiting.unwrap_or(Fault::OutOfTime));
        };
        let succeeded = result? != 0;
        state.guest_reply.take().filter(|_| succeeded).ok_or_else(|| {
            Fault::Failed(state.guest_error.take().unwrap_or_else(|| "it set no reply".into()))
        })
    }

    async fn run(&self, store: &mut Store<State>, lengths: (u32, u32)) -> wasmtime::Result<u32> {
        let instance = self.linked.instantiate_async(&mut *store).await?;
        for export in self.initializers.iter() {
            let initialize = function(&instance, store, export)?.typed::<(), ()>(&*store)?;
            initialize.call_async(&mut *store, ()).await.or_else(wasi::allow_clean_exit)?;
        }
        let guest_call = function(&instance, store, &self.guest_call)?.typed(&*store)?;
        guest_call.call_async(store, lengths).await
    }
}

fn function(
    instance: &Instance,
    store: &mut Store<State>,
    export: &ModuleExport,
) -> wasmtime::Result<wasmtime::Func> {
    let function = instance.get_module_export(store, export).and_then(Extern::into_func);
    function.ok_or_else(|| wasmtime::format_err!("an export is no function"))
}
