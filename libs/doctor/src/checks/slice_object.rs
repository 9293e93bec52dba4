//! GKE's Slice objects, which wire partitions into one dynamic slice.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use serde_json::Value;
use slicegate_kit::Finding;
use slicegate_kit::object::{annotation, items, label};
use slicegate_tpu::keys::TPU_SLICE;
use slicegate_workloads::slice_objects::keys::SELECTION;
use slicegate_workloads::slice_objects::{SliceRequest, WantedSlice, is_held};

use crate::case::{Case, START, STEP};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::SLICE_NOT_FORMED;
use crate::slice::LiveSlice;
use crate::snapshot::{Key, Snapshot, condition, text, time, why};

pub(super) struct SliceObjects<'a> {
    /// By the namespace and the name of the job, or of its entry in Kueue. Slices are reused, so a
    /// name says nothing of the user.
    by_user: HashMap<(&'a str, &'a str), Vec<&'a Value>>,
    /// The name of the Slice that has each partition.
    holders: HashMap<&'a str, &'a str>,
    requests: RefCell<HashMap<&'a Key, Option<Rc<Requested>>>>,
}

/// What a workload asks of the provisioner.
struct Requested {
    slices: Vec<WantedSlice>,
    error: Option<Finding>,
}

/// A message and its fix.
type Fault = (String, String);

impl<'a> SliceObjects<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let (mut by_user, mut holders) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for object in snapshot.all("Slice", None) {
            let used_by = |part| label(object, &format!("kueue.gke.io/tpu-slice-used-by-{part}"));
            let owner =
                |part| annotation(object, &format!("accelerator.gke.io/owner-workload-{part}"));
            let scheduled = |part| label(object, &format!("cloud.google.com/slice-owner-{part}"));
            let user = used_by("namespace")
                .zip(used_by("workload"))
                .or(owner("namespace").zip(owner("name")))
                .or(scheduled("namespace").zip(scheduled("name")));
            user.into_iter().for_each(|user| by_user.entry(user).or_default().push(object));
            let name = text(&object["metadata"]["name"]);
            holders
                .extend(items(&object["spec"]["partitionIds"]).iter().map(|id| (text(id), name)));
        }
        Self { by_user, holders, requests: RefCell::default() }
    }

    pub fn check(
        &self,
        case: &Case<'a>,
        slice: &LiveSlice<'a>,
        entry: Option<&Value>,
    ) -> Option<SliceVerdict<'a>> {
        let stuck = |(message, fix): Fault| {
            Some(Cause::new(SLICE_NOT_FORMED, &slice.pods, message, fix).into())
        };
        let requested = self.requested(slice);
        let mut forming = None;
        for name in self.names(case, slice, entry, requested.as_deref()) {
            let (since, patience, fault) = match case.snapshot.get("Slice", "", name) {
                Some(object) => {
                    let ready = condition(object, "Ready");
                    let since = ready.map_or(
                        &object["metadata"]["creationTimestamp"],
                        |it| &it["lastTransitionTime"],
                    );
                    let patience = match ready.map_or("", |ready| text(&ready["reason"])) {
                        "ACTIVE" | "ACTIVE_DEGRADED" => continue,
                        "" | "SliceNotCreated" | "ACTIVATING" => Some(START),
                        _ => None,
                    };
                    (time(since), patience, unformed(name, object))
                }
                None if slice.is_bound() || !case.snapshot.has_listed("Slice", "") => continue,
                None => (slice.changed(), Some(STEP), self.absent(name, requested.as_deref())),
            };
            if !patience.is_some_and(|seconds| case.is_within(seconds, since)) {
                return stuck(fault);
            }
            forming = Some(name);
        }
        forming
            .map(|name| SliceVerdict::starting(format!("the Slice object {name} is being formed")))
    }

    fn requested(&self, slice: &LiveSlice<'a>) -> Option<Rc<Requested>> {
        let (key, object) = (slice.workload.key, slice.workload.object?);
        let read = || {
            let request = SliceRequest::of(object, &key.namespace)?;
            Some(Rc::new(Requested { slices: request.slices(), error: request.error() }))
        };
        self.requests.borrow_mut().entry(key).or_insert_with(read).clone()
    }

    /// The Slice objects that the slice runs on, or waits for.
    fn names<'b>(
        &self,
        case: &Case<'a>,
        slice: &LiveSlice<'a>,
        entry: Option<&Value>,
        requested: Option<&'b Requested>,
    ) -> BTreeSet<&'b str>
    where
        'a: 'b,
    {
        let key = slice.workload.key;
        let selected = slice.pods.iter().filter_map(|pod| match &pod.demand {
            Some(demand) => {
                demand.selector.get(TPU_SLICE).or(pod.labels.get(TPU_SLICE)).map(String::as_str)
            }
            None => case.nodes.of(pod)?.label(TPU_SLICE),
        });
        let mut names: BTreeSet<&str> = selected.collect();
        if names.is_empty() && !slice.is_bound() {
            let users = [entry.map(|entry| text(&entry["metadata"]["name"])), Some(&key.name)];
            let used =
                users.into_iter().flatten().find_map(|it| self.by_user.get(&(&key.namespace, it)));
            names
                .extend(used.into_iter().flatten().map(|object| text(&object["metadata"]["name"])));
            // Such a JobSet has no pods, and waits for all its Slices.
            let awaited = requested.filter(|_| slice.workload.object.is_some_and(is_held));
            names.extend(
                awaited.iter().flat_map(|it| &it.slices).map(|wanted| wanted.name.as_str()),
            );
        }
        names
    }

    fn absent(&self, name: &str, requested: Option<&Requested>) -> Fault {
        let wanted = requested.and_then(|it| it.slices.iter().find(|wanted| wanted.name == name));
        let held = wanted.and_then(|wanted| {
            wanted
                .spec
                .as_ref()?
                .partitions
                .iter()
                .find_map(|id| Some((id, self.holders.get(id.as_str())?)))
        });
        let (why, fix) = if let Some(error) = requested.and_then(|it| it.error.as_ref()) {
            (format!(". {}", error.problem), error.fix.clone().unwrap_or_default())
        } else if let Some((id, holder)) = held {
            let fix = format!(
                "Give it other partitions in {SELECTION}, or wait until that Slice is gone."
            );
            (format!(", as its partition {id} is in the Slice {holder}."), fix)
        } else if wanted.is_some_and(|wanted| wanted.spec.is_none()) {
            (
                ", as no partitions are selected for it.".into(),
                format!("Have your scheduler write {SELECTION}."),
            )
        } else if wanted.is_some() {
            (
                ".".into(),
                "See that the provisioner runs with ENABLE_SLICE_CONTROLLER, and read its Events."
                    .into(),
            )
        } else {
            (
                ".".into(),
                "See that whatever makes this workload's Slices runs, and uses that name.".into(),
            )
        };
        (format!("The Slice object {name} does not exist{why}"), fix)
    }
}

fn unformed(name: &str, object: &Value) -> Fault {
    let is_scheduled = annotation(object, "cloud.google.com/managed-by") == Some("slice-scheduler");
    if is_scheduled && items(&object["spec"]["partitionIds"]).is_empty() {
        let message = format!(
            "The Slice object {name} has no partitions, as slice-scheduler has given it none."
        );
        return (
            message,
            "See that the scheduler runs, and that enough healthy partitions are free.".into(),
        );
    }
    let state = condition(object, "Ready").map_or("no status".into(), why);
    let fix = "See that its partitions are healthy, and that no other Slice holds them.";
    (format!("The Slice object {name} is not formed, with {state}."), fix.into())
}
