//! The rules that hold for a TPU pod template in any kind of workload.

mod env;
mod hardware;
mod hosts;
mod queue;
mod report;
mod resources;

pub use env::{Literal, literals, shared_value};
pub use hardware::hardware;
pub use hosts::{HostCount, host_count, sub_slice};
pub use queue::{is_queued, unformed_slice};
pub use report::Report;
pub use resources::limits;
