//! Compiles policy modules, and runs each call in a fresh instance, within limits.

mod annotate;
mod cache;
mod limits;
mod metadata;
mod module;
pub mod sections;
mod ticker;
mod wapc;
mod wasi;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::Semaphore;
use wasmtime::{Config, Enabled, InstanceAllocationStrategy, Linker, PoolingAllocationConfig};

pub use annotate::annotate;
pub use limits::{Fault, MEMORY_LIMIT, TIME_LIMIT};
pub use metadata::{Description, Metadata, ResourceKind, Rule, VIEWS_ANNOTATION};
pub use module::Module;
pub use wapc::{HostCall, HostCalls};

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
pub struct Engine(Arc<Shared>);

struct Shared {
    linker: Linker<wapc::State>,
    slots: Semaphore,
    cache_dir: Option<PathBuf>,
    _ticker: ticker::Ticker,
}

impl Engine {
    pub fn new(options: EngineOptions) -> Result<Self> {
        let mut config = Config::new();
        config.epoch_interruption(true).wasm_backtrace_max_frames(None).wasm_multi_memory(false);
        let mut pooled = config.clone();
        pooled.allocation_strategy(InstanceAllocationStrategy::Pooling(pool(options.slots)));
        let engine = wasmtime::Engine::new(&pooled).or_else(|error| {
            // A pool reserves 4 GiB of address space for each slot, which not every machine allows.
            tracing::warn!("instances are not pooled, so policies run slower: {error:#}");
            let small = config.memory_reservation(MEMORY_LIMIT as u64).memory_may_move(false);
            wasmtime::Engine::new(small)
        })?;
        Ok(Self(Arc::new(Shared {
            linker: wapc::linker(&engine)?,
            slots: Semaphore::new(options.slots as usize),
            cache_dir: options.cache_dir,
            _ticker: ticker::Ticker::start(engine).context("cannot start the engine's clock")?,
        })))
    }

    /// Compiles a module, or takes it from the cache. It blocks for up to seconds.
    pub fn load(&self, wasm: &[u8]) -> Result<Module> {
        let description = Description::read(wasm)?;
        description.metadata.check_runnable()?;
        let compiled = cache::compile(self.0.linker.engine(), wasm, self.0.cache_dir.as_deref())
            .context("the module cannot be compiled")?;
        Module::link(self.clone(), &compiled, description)
    }
}

fn pool(slots: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_core_instances(slots)
        .total_memories(slots)
        .total_tables(slots)
        .total_stacks(slots)
        .max_memory_size(MEMORY_LIMIT)
        .table_elements(limits::TABLE_LIMIT)
        // Resetting the few pages that a call wrote is cheaper than faulting them in again.
        .linear_memory_keep_resident(2 << 20)
        .table_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    pool
}
