//! The host's side of [`slicegate_doctor`]: it reads the cluster.

mod live;

use serde_json::Value;
pub use slicegate_doctor::{Check, Diagnosis, Fault, Options};

use crate::builtin;

/// A [`slicegate_doctor::Snapshot`] that can also be read from a cluster.
#[derive(Debug, Default)]
pub struct Snapshot(slicegate_doctor::Snapshot);

impl Snapshot {
    /// Takes any object, and keeps those that matter. With `only`, pods of other namespaces don't.
    pub fn add(&mut self, object: Value, only: Option<&str>) {
        self.0.add(object, only);
    }
}

pub fn diagnose(snapshot: &Snapshot, options: &Options) -> Diagnosis {
    let builtins: Vec<_> = builtin::all().iter().map(|builtin| builtin.name).collect();
    slicegate_doctor::diagnose(&snapshot.0, options, &builtins)
}
