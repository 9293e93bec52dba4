//! What a workload asks of Kueue.

pub mod flavor;
pub mod no_queue;
pub mod partial_slice;
pub mod queue_never_fits;
pub mod queue_topology;
