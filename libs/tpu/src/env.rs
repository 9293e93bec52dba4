//! The variables that a TPU worker reads.

use serde_json::Value;
use slicegate_kit::object::non_empty;

use crate::names::{ADDRESSES_VARIABLE, HOSTNAMES_VARIABLE};

pub const WORKER_ID: &str = "TPU_WORKER_ID";
pub const SLICE_NAME: &str = "TPU_NAME";
pub const PROCESS_PORT: &str = "TPU_PROCESS_PORT";
pub const PLUGIN_HOST_IP: &str = "TPU_DEVICE_PLUGIN_HOST_IP";
pub const PLUGIN_ADDRESS: &str = "TPU_DEVICE_PLUGIN_ADDR";
pub const NUM_SLICES: &str = "MEGASCALE_NUM_SLICES";
pub const SLICE_ID: &str = "MEGASCALE_SLICE_ID";
pub const COORDINATOR: &str = "MEGASCALE_COORDINATOR_ADDRESS";
pub const MEGASCALE_PORT: &str = "MEGASCALE_PORT";
pub const TORCH_TOPOLOGY: &str = "TORCH_TPU_TOPOLOGY";

/// The entry that takes effect, which is the last of its name, and its index.
pub fn find<'a>(env: &'a [Value], name: &str) -> Option<(usize, &'a Value)> {
    env.iter().enumerate().rfind(|(_, variable)| variable["name"] == name)
}

/// Whether an entry holds a stand-in that templates use, and not the user's own choice.
/// `position` counts the pod's TPU containers from 0.
pub fn is_placeholder(variable: &Value, position: usize) -> bool {
    let value = &variable["value"];
    match (variable["name"].as_str(), non_empty(value)) {
        _ if !variable["valueFrom"].is_null() => false,
        (_, None) => value.is_null() || value.is_string(),
        (Some(HOSTNAMES_VARIABLE), Some(value)) => value == "localhost",
        (Some(ADDRESSES_VARIABLE), Some(value)) => value.contains("localhost"),
        (Some(WORKER_ID), Some(value)) => value == position.to_string(),
        _ => false,
    }
}

/// Whether the user gave the variable a value of their own.
pub fn is_set(env: &[Value], name: &str, position: usize) -> bool {
    find(env, name).is_some_and(|(_, variable)| !is_placeholder(variable, position))
}
