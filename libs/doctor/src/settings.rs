use std::collections::BTreeSet;

use slicegate_workloads::facts_of;

use crate::snapshot::{Key, Snapshot};

/// What an examination needs beside the cluster's objects.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Seconds since 1970. A dump that states its own time is judged as of then.
    pub now: i64,
    /// Only this namespace is reported. All are looked at.
    pub namespace: Option<String>,
    /// Only this workload is reported.
    pub workload: Option<WorkloadName>,
    /// These two go into the commands, so that they act on the cluster that was read.
    pub kubeconfig: Option<String>,
    pub kube_context: Option<String>,
    /// The webhook configurations that serve TPU pods. With none, they are told by their names.
    pub webhooks: Vec<String>,
    /// The built-in policies, whose webhooks the chart names after them.
    pub builtins: Vec<String>,
    /// These namespaces are not reported. A dump adds those of which it has only a part.
    pub left_out: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkloadName {
    pub kind: &'static str,
    pub name: String,
}

impl Settings {
    /// A workload is reported with all that it has made.
    pub(crate) fn reports_on(&self, snapshot: &Snapshot, key: &Key) -> bool {
        self.reports(&key.namespace)
            && self.workload.as_ref().is_none_or(|only| {
                let would_make =
                    |it: &Key| facts_of(only.kind).would_make(&only.name, &it.kind, &it.name);
                let is_orphan = |it: &Key| !snapshot.workloads.contains_key(it);
                snapshot.lineage(key).any(|it| {
                    it.kind == only.kind && it.name == only.name || is_orphan(it) && would_make(it)
                })
            })
    }

    pub(crate) fn reports(&self, namespace: &str) -> bool {
        self.namespace.as_deref().is_none_or(|only| only == namespace)
            && !self.left_out.contains(namespace)
    }
}
