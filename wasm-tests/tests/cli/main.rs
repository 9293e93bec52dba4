//! Drives the built `slicegate` binary as a user would.

mod commands;
mod formats;
mod input;
mod plan;
mod run;
mod support;
mod upstream;
