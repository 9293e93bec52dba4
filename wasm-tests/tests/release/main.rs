//! What release 0.1.0 takes and gives. Every later build must do the same, and may add to it.
//!
//! `given/` holds what a user of that release has stored, and `recorded/` what its binaries
//! answered. Neither is ever edited; docs/releasing.md says how to record another release.

mod chart;
mod commands;
mod flags;
mod node_pools;
mod record;
mod rust_paths;
mod server;
