use std::sync::{Arc, LazyLock};

use anyhow::Result;
use wasmtime::Store;

use super::deadline::Deadline;
use super::limits::ModuleFault;
use super::linked::Linked;
use super::metadata::{Description, Metadata, VIEWS_ANNOTATION};
use super::runtime::EngineRuntime;
use super::state::{HostCalls, InstanceState};
use super::wasi;
use crate::overload;

type LazyLink = Box<dyn FnOnce() -> Result<Linked> + Send>;

/// A policy module that can be called. Cheap to clone.
#[derive(Clone)]
pub struct Module {
    runtime: Arc<EngineRuntime>,
    linked: Arc<LazyLock<Result<Linked>, LazyLink>>,
    description: Arc<Description>,
    extended: bool,
    is_deferred: bool,
}

impl Module {
    pub(super) fn new(
        runtime: Arc<EngineRuntime>,
        description: Description,
        linked: Linked,
    ) -> Self {
        let extended = linked.is_extended;
        Self { extended, is_deferred: false, ..Self::deferred(runtime, description, || Ok(linked)) }
    }

    /// A built-in module, which `link` compiles at its first call. Each of them is extended.
    pub(super) fn deferred(
        runtime: Arc<EngineRuntime>,
        description: Description,
        link: impl FnOnce() -> Result<Linked> + Send + 'static,
    ) -> Self {
        let linked = Arc::new(LazyLock::new(Box::new(link) as LazyLink));
        Self {
            runtime,
            linked,
            description: Arc::new(description),
            extended: true,
            is_deferred: true,
        }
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

    /// Whether it is a built-in one that is compiled at its first call.
    pub(crate) fn is_deferred(&self) -> bool {
        self.is_deferred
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
    ) -> Result<Vec<u8>, ModuleFault> {
        let linked = LazyLock::force(&self.linked).as_ref();
        let linked = linked.map_err(|error| ModuleFault::Failed(format!("{error:#}")))?;
        let _slot = self.runtime.slots.acquire().await;
        let mut store = Store::new(
            self.runtime.linker.engine(),
            InstanceState::new(operation, payload, host.clone()),
        );
        store.limiter(|state| &mut state.limiter);
        let deadline = Deadline::new(&mut store);
        let result = deadline.enforce(&*host, linked.run(&mut store)).await;
        let state = store.data_mut();
        wasi::log_output(state, self.metadata());
        let Some(result) = result else {
            overload::note_timeout();
            let waiting =
                state.waiting_for.take().map(|call| ModuleFault::OutOfTimeWaiting { call });
            return Err(waiting.unwrap_or(ModuleFault::OutOfTime));
        };
        let succeeded = result?;
        state.guest_reply.take().filter(|_| succeeded).ok_or_else(|| {
            ModuleFault::Failed(
                state.guest_error.take().unwrap_or_else(|| "it set no reply".into()),
            )
        })
    }
}
