//! `slicegate serve` behind a real API server.

mod answers;
mod certificate;
mod chart;
mod charted;
mod context;
mod controllers;
mod field_selectors;
mod go_webhook;
mod kubectl;
mod kuberay;
mod kuberay_upgrade;
mod kueue;
mod kueue_verdicts;
mod limits;
mod placement;
mod pools;
mod release;
mod rulebook;
mod slots;
mod slow_lists;
mod support;
mod workloads;
