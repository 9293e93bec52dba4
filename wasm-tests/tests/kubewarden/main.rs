//! Our modules under Kubewarden, and modules written for Kubewarden under our host.

mod end_to_end;
mod fake_api;
mod foreign;
mod install;
mod manifests;
mod project;
mod replay;
mod slices;
mod worked_example;
