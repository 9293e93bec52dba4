//! GKE's Slice objects, which wire partitions into one dynamic slice.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use slicegate_kit::object::{annotation, label};
use slicegate_tpu::keys::TPU_SLICE;

use crate::case::{Case, START};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::SLICE_NOT_FORMED;
use crate::slice::LiveSlice;
use crate::snapshot::{Snapshot, condition, text, time, why};

/// Slices are reused, so a name says nothing of the user.
pub(super) struct SliceObjects<'a> {
    /// By the namespace and the name of the job, or of its entry in Kueue.
    by_user: HashMap<(&'a str, &'a str), Vec<&'a Value>>,
}

impl<'a> SliceObjects<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut by_user = HashMap::<_, Vec<_>>::new();
        for object in snapshot.all("Slice", None) {
            let used_by = |part| label(object, &format!("kueue.gke.io/tpu-slice-used-by-{part}"));
            let owner =
                |part| annotation(object, &format!("accelerator.gke.io/owner-workload-{part}"));
            let user = used_by("namespace")
                .zip(used_by("workload"))
                .or(owner("namespace").zip(owner("name")));
            user.into_iter().for_each(|user| by_user.entry(user).or_default().push(object));
        }
        Self { by_user }
    }

    pub fn check(
        &self,
        case: &Case<'a>,
        slice: &LiveSlice<'a>,
        entry: Option<&Value>,
    ) -> Option<SliceVerdict<'a>> {
        let key = slice.workload.key;
        let selected = slice.pods.iter().filter_map(|pod| match &pod.demand {
            Some(demand) => demand.selector.get(TPU_SLICE).map(String::as_str),
            None => case.nodes.of(pod)?.label(TPU_SLICE),
        });
        let selected: BTreeSet<_> = selected.collect();
        let mut objects: Vec<_> =
            selected.iter().filter_map(|it| case.snapshot.get("Slice", "", it)).collect();
        if selected.is_empty() && !slice.is_bound() {
            let users = [entry.map(|entry| text(&entry["metadata"]["name"])), Some(&key.name)];
            let used =
                users.into_iter().flatten().find_map(|it| self.by_user.get(&(&key.namespace, it)));
            objects.extend(used.into_iter().flatten());
        }

        let mut forming = None;
        for object in objects {
            let (name, ready) = (text(&object["metadata"]["name"]), condition(object, "Ready"));
            let since =
                time(ready.map_or(
                    &object["metadata"]["creationTimestamp"],
                    |it| &it["lastTransitionTime"],
                ));
            match ready.map_or("", |ready| text(&ready["reason"])) {
                "ACTIVE" | "ACTIVE_DEGRADED" => {}
                "" | "SliceNotCreated" | "ACTIVATING" if case.is_within(START, since) => {
                    forming = Some(name)
                }
                _ => {
                    let state = ready.map_or("no status".into(), why);
                    let message = format!("The Slice object {name} is not formed, with {state}.");
                    let fix =
                        "See that its partitions are healthy, and that no other Slice holds them.";
                    return Some(Cause::new(SLICE_NOT_FORMED, &slice.pods, message, fix).into());
                }
            }
        }
        forming
            .map(|name| SliceVerdict::starting(format!("the Slice object {name} is being formed")))
    }
}
