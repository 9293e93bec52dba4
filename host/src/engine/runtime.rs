//! What all modules of an engine share: wasmtime, its pool of instances, and its clock.

use anyhow::{Context, Result};
use tokio::sync::Semaphore;
use wasmtime::{Config, Enabled, InstanceAllocationStrategy, Linker, PoolingAllocationConfig};

use super::limits::{MEMORY_LIMIT, TABLE_LIMIT};
use super::state::InstanceState;
use super::ticker::Ticker;
use super::{wapc, wasi};

/// A memory that passes from one module to another must be mapped and faulted in again, so even a
/// command, which runs one at a time, has a memory for each.
const MEMORIES: u32 = 16;

pub struct EngineRuntime {
    pub linker: Linker<InstanceState>,
    pub slots: Semaphore,
    _ticker: Ticker,
}

/// All that decides what machine code a module becomes.
pub fn config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_backtrace_max_frames(None).wasm_multi_memory(false);
    // Only backtraces would read these.
    config.generate_address_map(false).native_unwind_info(false);
    config
}

impl EngineRuntime {
    pub fn new(slots: u32) -> Result<Self> {
        let mut pooled = config();
        pooled.allocation_strategy(InstanceAllocationStrategy::Pooling(pool(slots)));
        let engine = wasmtime::Engine::new(&pooled).or_else(|error| {
            // A pool reserves 4 GiB of address space for each slot, which not every machine allows.
            tracing::warn!("instances are not pooled, so policies run slower: {error:#}");
            wasmtime::Engine::new(
                config().memory_reservation(MEMORY_LIMIT as u64).memory_may_move(false),
            )
        })?;
        let mut linker = Linker::new(&engine);
        wapc::link(&mut linker)?;
        wasi::link(&mut linker)?;
        Ok(Self {
            linker,
            slots: Semaphore::new(slots as usize),
            _ticker: Ticker::start(engine).context("cannot start the engine's clock")?,
        })
    }
}

fn pool(slots: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_core_instances(slots)
        .total_memories(slots.max(MEMORIES))
        .total_tables(slots)
        .total_stacks(slots)
        .max_memory_size(MEMORY_LIMIT)
        .table_elements(TABLE_LIMIT)
        // Resetting the few pages that a call wrote is cheaper than faulting them in again. Each idle
        // slot keeps up to this much, which is what a built-in module starts with.
        .linear_memory_keep_resident(576 << 10)
        .table_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    pool
}
