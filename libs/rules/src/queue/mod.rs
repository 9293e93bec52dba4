//! What a workload asks of Kueue.

pub mod no_queue;
pub mod partial_slice;
pub mod queue_topology;
