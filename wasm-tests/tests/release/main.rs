//! What earlier releases take and give. Every later build must do the same, and may add to it.
//!
//! `given/` holds what their users have stored, and `recorded/` what their binaries answered.
//! docs/releasing.md says when a record may change, and how to make one.

mod chart;
mod codes;
mod commands;
mod dumps;
mod flags;
mod node_pools;
mod record;
mod server;
mod worked_example;
mod workloads;
