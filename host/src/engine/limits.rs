use std::time::Duration;

use wasmtime::{ResourceLimiter, Trap};

use crate::overload::Memory;

/// The time of one evaluation: its time on the CPU, and its waits for context.
pub const TIME_LIMIT: Duration = Duration::from_secs(2);
/// The memory of one instance, in bytes.
pub const MEMORY_LIMIT: usize = 256 << 20;
/// The entries of an instance's function table.
pub const TABLE_LIMIT: usize = 100_000;

/// Why a call gave no reply. Each text goes on from "policy NAME".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModuleFault {
    #[error("passed its time limit of {} s", TIME_LIMIT.as_secs())]
    OutOfTime,
    #[error("passed its time limit of {} s while it waited for {call}", TIME_LIMIT.as_secs())]
    OutOfTimeWaiting { call: String },
    #[error("passed its memory limit of {} MiB", MEMORY_LIMIT >> 20)]
    OutOfMemory,
    #[error("gave the host a bad pointer: {length} bytes at {pointer} are outside its memory")]
    BadPointer { pointer: u32, length: usize },
    #[error("crashed: {0}")]
    Crashed(String),
    #[error("failed: {0}")]
    Failed(String),
}

impl From<wasmtime::Error> for ModuleFault {
    fn from(error: wasmtime::Error) -> Self {
        match (error.downcast_ref::<Self>(), error.downcast_ref::<Trap>()) {
            (Some(fault), _) => fault.clone(),
            (_, Some(trap)) => Self::Crashed(trap.to_string()),
            _ => Self::Crashed(format!("{error:#}")),
        }
    }
}

#[derive(Default)]
pub struct Limiter(Memory);

impl ResourceLimiter for Limiter {
    /// Ends the call, where a plain refusal would show as an unexplained trap in the allocator.
    fn memory_growing(
        &mut self,
        _: usize,
        size: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if size > MEMORY_LIMIT {
            return Err(ModuleFault::OutOfMemory.into());
        }
        self.0.resize(size)?;
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, size: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(size <= TABLE_LIMIT)
    }
}
