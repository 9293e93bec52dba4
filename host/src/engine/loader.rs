use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::cache;
use super::metadata::Description;
use super::module::Module;
use super::runtime::Runtime;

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
    runtime: Arc<Runtime>,
    cache_dir: Option<PathBuf>,
}

impl Engine {
    pub fn new(options: EngineOptions) -> Result<Self> {
        Ok(Self { runtime: Arc::new(Runtime::new(options.slots)?), cache_dir: options.cache_dir })
    }

    /// Compiles a module, or takes it from the cache. It blocks for up to seconds.
    pub fn load(&self, wasm: &[u8]) -> Result<Module> {
        let description = Description::read(wasm)?;
        description.metadata.check_runnable()?;
        let compiled =
            cache::compile(self.runtime.linker.engine(), wasm, self.cache_dir.as_deref())
                .context("the module cannot be compiled")?;
        Module::link(self.runtime.clone(), &compiled, description)
    }
}
