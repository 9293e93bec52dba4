//! What slicegate knows about TPUs on GKE: topologies, machines, labels and names. It does no I/O.

mod bounds;
pub mod catalog;
pub mod class;
pub mod codes;
pub mod env;
mod host_resources;
mod hosts;
pub mod keys;
pub mod names;
mod near_miss;
mod placeholder;
mod pod;
pub mod provisioning;
pub mod shapes;
mod slice;
mod topology;

pub use bounds::Bounds;
pub use hosts::{MAX_HOSTS, ShapeError, hosts_in};
pub use near_miss::meant_key;
pub use placeholder::{check_filled_in, is_placeholder, unfilled};
pub use pod::{TpuContainer, TpuPod, requests_tpu};
pub use topology::{Topology, TopologyError};

/// `1 host` or `4 hosts`.
pub fn count(amount: impl Into<u64>, noun: &str) -> String {
    match amount.into() {
        1 => format!("1 {noun}"),
        amount => format!("{amount} {noun}s"),
    }
}
