//! The built provisioner, on a real API server and a fake GKE.

#[path = "../../../runtime/tests/support/alerts.rs"]
mod alerts;
mod creation;
mod deletion;
mod gke_faults;
mod process;
mod replacement;
mod requests;
mod story;
mod support;
