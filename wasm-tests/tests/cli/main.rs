//! Drives the built `slicegate` binary as a user would.

mod cold_start;
mod commands;
mod formats;
mod input;
mod new;
mod plan;
mod run;
mod support;
mod upstream;
mod workloads;
