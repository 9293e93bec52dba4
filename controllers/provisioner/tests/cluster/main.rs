//! The built provisioner, on a real API server and a fake GKE.

#[path = "../../../../runtime/tests/support/alerts.rs"]
mod alerts;
mod creation;
mod credentials;
mod deletion;
mod fit;
mod gke_faults;
mod kueue;
mod kueue_peer;
mod process;
mod replacement;
mod requests;
mod slices;
mod slices_peer;
mod story;
mod support;
