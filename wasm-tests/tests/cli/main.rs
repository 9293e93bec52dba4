//! Drives the built `slicegate` binary as a user would.

mod codes;
mod cold_start;
mod commands;
mod fix;
mod formats;
mod gate;
mod input;
mod layouts;
mod new;
mod order;
mod packaging;
mod peers;
mod plan;
mod project;
mod repository;
mod run;
mod secrets;
mod suites;
mod support;
mod upstream;
mod workloads;
mod writing;
