//! Our modules under Kubewarden, and modules written for Kubewarden under our host.

mod fake_api;
mod foreign;
mod manifests;
mod replay;
mod slices;
mod worked_example;
