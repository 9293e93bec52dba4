//! Checks of slices that are only planned.

mod capacity;
mod peers;

pub use self::capacity::Capacity;
pub use self::peers::PeerCheck;
