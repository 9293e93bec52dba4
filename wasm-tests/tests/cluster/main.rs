//! `slicegate serve` behind a real API server.

mod chart;
mod context;
mod go_webhook;
mod kubectl;
mod kuberay;
mod slots;
mod support;
