use std::sync::Arc;

use futures::future::BoxFuture;
use wasmtime::Caller;

use super::limits::Limiter;
use crate::overload::Memory;

/// A module's call to the host.
#[derive(Debug)]
pub struct HostCall {
    pub binding: String,
    pub namespace: String,
    pub operation: String,
    pub payload: Vec<u8>,
}

pub trait HostCalls: Send + Sync {
    /// An error is text for the module to read.
    fn answer<'a>(&'a self, call: &'a HostCall) -> BoxFuture<'a, Result<Vec<u8>, String>>;

    /// Whether the call that is under way has a time limit of its own, outside the module's.
    fn is_wait_excused(&self) -> bool {
        false
    }
}

/// All that the host holds for one instance.
pub struct InstanceState {
    pub limiter: Limiter,
    pub operation: &'static str,
    pub payload: Vec<u8>,
    pub host: Arc<dyn HostCalls>,
    pub host_reply: Vec<u8>,
    pub host_reply_memory: Memory,
    pub host_error: Vec<u8>,
    /// The host call that has not returned yet.
    pub waiting_for: Option<String>,
    pub guest_reply: Option<Vec<u8>>,
    pub guest_error: Option<String>,
    /// What it wrote through WASI.
    pub printed: Vec<u8>,
}

impl InstanceState {
    pub fn new(operation: &'static str, payload: Vec<u8>, host: Arc<dyn HostCalls>) -> Self {
        Self {
            limiter: Limiter::default(),
            operation,
            payload,
            host,
            host_reply: Vec::new(),
            host_reply_memory: Memory::default(),
            host_error: Vec::new(),
            waiting_for: None,
            guest_reply: None,
            guest_error: None,
            printed: Vec::new(),
        }
    }
}

pub type Guest<'a> = Caller<'a, InstanceState>;
