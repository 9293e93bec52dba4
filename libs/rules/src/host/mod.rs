//! What one pod asks of its host.

pub mod accelerator_missing;
pub mod accelerator_unknown;
pub mod compute_class;
pub mod container_chips;
pub mod host_resources;
pub mod host_size;
pub mod no_chips;
pub mod topology_unknown;
pub mod tpu_claim;
pub mod tpu_limit;
