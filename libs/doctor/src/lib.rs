//! Finds out why a running slice hangs.
//!
//! A [`Snapshot`] is filled from a dump or a cluster, and every check is a pure function of it.
//! The checks read only what any TPU webhook writes, so they hold under the Go webhook too.

mod authority;
mod fault;
mod placement;
mod pod;
mod registration;
mod selector;
mod service;
mod slice;
mod snapshot;
mod workers;

use std::time::SystemTime;

pub use fault::{Check, Fault};
pub use snapshot::Snapshot;

use fault::Kubectl;

pub struct Options {
    /// Goes into the suggested commands, so that they act on the cluster that was read.
    pub kubeconfig: Option<String>,
    /// The webhook configurations that serve TPU pods. With none, they are told by their names.
    pub webhooks: Vec<String>,
    pub now: SystemTime,
}

pub struct Diagnosis {
    pub faults: Vec<Fault>,
    /// What was not checked, and why.
    pub notes: Vec<String>,
    pub pods: usize,
    pub slices: usize,
}

/// `builtins` names the built-in policies, whose webhooks the chart names after them.
pub fn diagnose(snapshot: &Snapshot, options: &Options, builtins: &[&str]) -> Diagnosis {
    let kubectl = Kubectl::new(options.kubeconfig.as_deref());
    let pods: Vec<_> = snapshot.pods.values().filter(|pod| !pod.is_terminating).collect();
    let slices = slice::group(snapshot.pods.values());
    let mut notes = snapshot.notes.clone();

    // Registrations come first: pods that are deleted before those are mended come back broken.
    let mut faults = registration::check(snapshot, &pods, options, builtins, &kubectl, &mut notes);
    faults.extend(workers::untouched(&pods, &kubectl));
    for slice in &slices {
        faults.extend(workers::check(slice, &kubectl));
    }
    faults.extend(service::check(snapshot, &slices, &kubectl, &mut notes));
    faults.extend(placement::check(snapshot, &slices, &kubectl, &mut notes));

    let terminating = snapshot.pods.len() - pods.len();
    if terminating > 0 {
        notes.push(format!("Left out: {}.", count(terminating, "terminating pod")));
    }
    Diagnosis { faults, notes, pods: pods.len(), slices: slices.len() }
}

fn count(amount: usize, noun: &str) -> String {
    slicegate_tpu::count(amount as u64, noun)
}

/// The first few items, and how many more there are.
fn some_of<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(8).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
