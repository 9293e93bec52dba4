//! A module as machine code, with its imports resolved.

use anyhow::{Context, Result, ensure};
use slicegate_kit::wire::EXTENDED_MARKER;
use wasmtime::{Extern, Instance, InstancePre, Linker, ModuleExport, Store};

use super::state::InstanceState;
use super::wasi;

/// Called in this order in each new instance, if the module exports them.
const INITIALIZERS: [&str; 3] = ["_initialize", "_start", "wapc_init"];
const GUEST_CALL: &str = "__guest_call";

pub struct Linked {
    pre: InstancePre<InstanceState>,
    initializers: Vec<ModuleExport>,
    guest_call: ModuleExport,
    pub is_extended: bool,
}

impl Linked {
    pub fn new(linker: &Linker<InstanceState>, compiled: &wasmtime::Module) -> Result<Self> {
        let function = |name: &str| {
            compiled.get_export(name)?.func()?;
            compiled.get_export_index(name)
        };
        ensure!(compiled.get_export("memory").is_some(), "the module exports no memory");
        let pre = linker.instantiate_pre(compiled).map_err(anyhow::Error::from);
        Ok(Self {
            pre: pre.context("the module imports what this host does not offer")?,
            initializers: INITIALIZERS.into_iter().filter_map(function).collect(),
            guest_call: function(GUEST_CALL)
                .with_context(|| format!("the module is no waPC policy: it lacks {GUEST_CALL}"))?,
            is_extended: function(EXTENDED_MARKER).is_some(),
        })
    }

    /// Runs the store's operation in a fresh instance, and tells whether it succeeded.
    pub async fn run(&self, store: &mut Store<InstanceState>) -> wasmtime::Result<bool> {
        let instance = self.pre.instantiate_async(&mut *store).await?;
        for export in &self.initializers {
            let initialize = function(&instance, store, export)?.typed::<(), ()>(&*store)?;
            initialize.call_async(&mut *store, ()).await.or_else(wasi::allow_clean_exit)?;
        }
        let lengths = (store.data().operation.len() as u32, store.data().payload.len() as u32);
        let guest_call = function(&instance, store, &self.guest_call)?.typed::<_, u32>(&*store)?;
        Ok(guest_call.call_async(store, lengths).await? != 0)
    }
}

fn function(
    instance: &Instance,
    store: &mut Store<InstanceState>,
    export: &ModuleExport,
) -> wasmtime::Result<wasmtime::Func> {
    let function = instance.get_module_export(store, export).and_then(Extern::into_func);
    function.ok_or_else(|| wasmtime::format_err!("an export is no function"))
}
