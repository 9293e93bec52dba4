//! Does this Job get a node pool of its own, and which?
//!
//! The policy `job-key` asks [`pool_for`] about a Job's template, and the provisioner about its
//! first pod. A key without a pool would leave the Job pending for ever, and a pool that the pod
//! does not fit would be paid for and never used.

mod capacity;
pub mod codes;
mod fit;
pub mod keys;
pub mod labels;
mod nodes;
mod owner;
mod pool;
mod scope;
#[cfg(test)]
mod tests;
mod text;

pub use capacity::{Capacity, Reservation, force_on_demand, superseded_selectors};
pub use labels::{Labels, Pairs};
pub use owner::Owner;
pub use pool::{Job, NodePool, Site, pool_for};
pub use scope::{NoPool, excluded_by_parent, opts_out, selects_other_nodes, slice_request};
pub use text::{entries, network_pair};
