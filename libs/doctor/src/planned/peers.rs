use serde_json::Value;
use slicegate_kit::{FieldPath, Finding};

use crate::checks::workers;
use crate::slice;
use crate::snapshot::Pod;
use crate::workload::{Workloads, add_pods};

/// Finds twins, gaps and lists of peers that disagree among pods. It keeps a digest of each.
#[derive(Debug, Default)]
pub struct PeerCheck {
    pods: Vec<Pod>,
}

impl PeerCheck {
    /// Takes an admitted pod. One that states no worker ID is left out: GKE may add it later.
    pub fn add(&mut self, pod: &Value) {
        let pod = Pod::read(pod);
        if pod.worker.as_ref().is_some_and(|it| it.ids.as_ref().is_some_and(|ids| !ids.is_empty()))
        {
            let name = self.pods.len().to_string();
            self.pods.push(Pod { name, labels: Default::default(), demand: None, ..pod });
        }
    }

    /// Errors, each with the name of its group. Of a group's slices, the first with a fault speaks.
    pub fn findings(&self) -> Vec<(String, Finding)> {
        let mut workloads = Workloads::new();
        add_pods(&mut workloads, self.pods.iter());
        let mut found: Vec<(String, Finding)> = Vec::new();
        for slice in workloads.values().flat_map(|it| slice::of_workload(it, None)) {
            if found.last().is_none_or(|(group, _)| group != slice.group_name) {
                found.extend(workers::faults(&slice).into_iter().map(|(code, _, message)| {
                    let fix = "Remove the worker IDs, lists of peers and slice labels that the \
                               template sets, and give the group one pod for each host.";
                    (
                        slice.group_name.into(),
                        code.error(&FieldPath::default(), message).with_fix(fix),
                    )
                }));
            }
        }
        found
    }
}
