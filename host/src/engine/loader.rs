use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::linked::Linked;
use super::metadata::Description;
use super::module::Module;
use super::runtime::EngineRuntime;
use super::{cache, precompiled};
use crate::builtin::{self, Builtin};

#[derive(Clone, Debug)]
pub struct EngineOptions {
    /// How many instances can live at once. Further calls wait.
    pub slots: u32,
    /// Where compiled modules are kept between runs.
    pub cache_dir: Option<PathBuf>,
}

impl Default for EngineOptions {
    fn default() -> Self {
        Self { slots: 4, cache_dir: cache_root().map(|root| root.join("compiled")) }
    }
}

/// slicegate's cache folder: `SLICEGATE_CACHE_DIR`, or `slicegate` in the user's cache.
pub fn cache_root() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let user_cache =
        || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    variable("SLICEGATE_CACHE_DIR").or_else(|| Some(user_cache()?.join("slicegate")))
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Engine {
    runtime: Arc<EngineRuntime>,
    cache_dir: Option<PathBuf>,
}

impl Engine {
    pub fn new(options: EngineOptions) -> Result<Self> {
        Ok(Self {
            runtime: Arc::new(EngineRuntime::new(options.slots)?),
            cache_dir: options.cache_dir,
        })
    }

    /// Compiles a module, unless its machine code is at hand. It blocks for up to seconds.
    pub fn load(&self, wasm: &[u8]) -> Result<Module> {
        let description = Description::read(wasm)?;
        description.metadata.check_runnable()?;
        Ok(Module::new(self.runtime.clone(), description, self.link(wasm)?))
    }

    /// As [`Self::load`], but a built-in module is compiled only when it is first called. That
    /// suits a command, which needs few of them, and not a server, whose callers cannot wait.
    pub fn load_on_demand(&self, wasm: &[u8]) -> Result<Module> {
        let Some(Builtin { wasm, .. }) = as_builtin(wasm) else { return self.load(wasm) };
        let engine = self.clone();
        Ok(Module::deferred(self.runtime.clone(), Description::read(wasm)?, move || {
            engine.link(wasm)
        }))
    }

    fn link(&self, wasm: &[u8]) -> Result<Linked> {
        let engine = self.runtime.linker.engine();
        let compiled = match as_builtin(wasm).and_then(|builtin| precompiled::find(engine, builtin))
        {
            Some(compiled) => compiled,
            None => cache::compile(engine, wasm, self.cache_dir.as_deref())
                .context("the module cannot be compiled")?,
        };
        Linked::new(&self.runtime.linker, &compiled)
    }
}

fn as_builtin(wasm: &[u8]) -> Option<&'static Builtin> {
    builtin::all().iter().find(|builtin| std::ptr::eq(builtin.wasm, wasm) || builtin.wasm == wasm)
}
