//! A workload with all that belongs to it. Its object may be unknown, if only pods were read.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;
use slicegate_kit::Context;
use slicegate_kit::context::MemoryContext;
use slicegate_kit::object::items;
use slicegate_workloads::{Joining, Layout, WorkloadType, as_requesting, read};

use crate::snapshot::{
    Key, Phase, Pod, Resources, SliceShape, Snapshot, Trouble, edited, text, time, true_condition,
};

/// JobSet refuses the other pods of a Job until its first has a node. These are symptoms.
const EXPECTED_REFUSALS: [&str; 3] = ["follower pod", "leader pod", "already exists"];

pub(crate) struct LiveWorkload<'a> {
    pub key: &'a Key,
    pub facts: &'static WorkloadType,
    pub object: Option<&'a Value>,
    /// Its kind was read, and it is not there.
    pub is_gone: bool,
    pub is_suspended: bool,
    pub runs_elsewhere: bool,
    /// Those with TPUs.
    pub groups: Vec<LiveGroup<'a>>,
    /// The place of each among those, by name.
    group_places: HashMap<String, usize>,
    /// Its pods with TPUs, be they live or not.
    pub workers: Vec<&'a Pod>,
    /// Those of them that were ended from outside, the oldest first.
    pub evicted: Vec<&'a Pod>,
    /// Its other pods, such as Ray's head.
    pub helpers: Vec<&'a Pod>,
    /// Those of the helpers that live, and have trouble or no node.
    pub ailing_helpers: Vec<&'a Pod>,
    /// Of all its pods that ended in trouble, the one that ended first.
    pub first_failed: Option<&'a Pod>,
    /// The slices that all its groups want.
    pub slices: usize,
    /// Live pods that no webhook has put in a slice, by group.
    pub untouched: BTreeMap<&'a str, Vec<&'a Pod>>,
    pub refusal: Option<Refusal<'a>>,
    /// When it, or an object that it made, was last created or changed.
    pub changed: Option<i64>,
}

pub(crate) struct LiveGroup<'a> {
    pub model: slicegate_workloads::Group<'a>,
    pub layout: Layout,
    pub shape: SliceShape,
    pub requests: Resources,
    pub live_pods: u64,
    pub succeeded_pods: u64,
}

/// The last time that the API server refused a controller one of the workload's objects.
#[derive(Clone, Copy)]
pub(crate) struct Refusal<'a> {
    pub message: &'a str,
    /// `None` for a condition, which holds until the controller takes it back.
    pub time: Option<i64>,
}

pub(crate) type Workloads<'a> = BTreeMap<&'a Key, LiveWorkload<'a>>;

/// The workloads that pods name, or would name if they had any.
pub(crate) fn gather(snapshot: &Snapshot) -> Workloads<'_> {
    let is_part = |key| snapshot.owners.get(key).is_some_and(|it| it.facts().hides_parts);
    let objects = snapshot.workloads.iter().filter(|(key, _)| !is_part(*key));
    let mut all: Workloads = objects
        .map(|(key, object)| (key, LiveWorkload::new(key, Some(object), snapshot)))
        .collect();
    // A RayJob's pods name its RayCluster, once that exists.
    let parents: Vec<_> = all.keys().flat_map(|key| snapshot.lineage(key).skip(1)).collect();
    all.retain(|_, workload| !workload.facts.is_schedule);
    parents.into_iter().for_each(|key| _ = all.remove(key));

    add_pods(&mut all, snapshot.pods.values());
    drop_wrappers(&mut all);
    for workload in all.values_mut().filter(|workload| workload.object.is_none()) {
        let Key { namespace, kind, .. } = workload.key;
        workload.is_gone = kind != "Pod" && snapshot.has_read(kind, namespace);
    }
    let ancestor = |all: &Workloads, key| snapshot.lineage(key).find(|it| all.contains_key(it));
    for pod in snapshot.pods.values().filter(|pod| pod.worker.is_none()) {
        let key = pod.owner.as_ref().and_then(|owner| ancestor(&all, owner));
        key.and_then(|key| all.get_mut(key)).into_iter().for_each(|it| it.helpers.push(pod));
    }
    all.values_mut().for_each(LiveWorkload::pick_out_troubled_pods);
    for (key, object) in &snapshot.workloads {
        if let Some(workload) = ancestor(&all, key).and_then(|key| all.get_mut(key)) {
            let conditions = items(&object["status"]["conditions"]).iter();
            let moved = conditions.filter_map(|each| time(&each["lastTransitionTime"])).max();
            workload.changed = workload.changed.max(moved).max(edited(object));
        }
    }
    for (subject, events) in &snapshot.events {
        let Some(workload) = ancestor(&all, subject).and_then(|it| all.get_mut(it)) else {
            continue;
        };
        let edited = workload.object.and_then(edited);
        let refusals = events.iter().filter(|event| {
            event.is_warning
                && (event.reason.contains("Creat") || event.reason.starts_with("Invalid"))
                && event.is_since(edited)
        });
        for event in refusals {
            workload.note(Refusal { message: &event.message, time: event.time });
        }
    }
    all
}

/// Where the RayCluster or JobSet in between was not read, only its name ties it to its maker.
fn drop_wrappers(all: &mut Workloads) {
    let unread: BTreeSet<Key> =
        all.values().filter(|it| it.object.is_none()).map(|it| it.key.clone()).collect();
    all.retain(|key, workload| {
        !workload.facts.makes.iter().any(|(kind, _)| {
            let alike = unread.range(Key::new(&key.namespace, kind, &key.name)..);
            let mut alike = alike
                .take_while(|it| it.namespace == key.namespace && it.name.starts_with(&key.name));
            alike.any(|it| workload.facts.would_make(&key.name, &it.kind, &it.name))
        })
    });
}

/// Adds the pods with TPUs, and a workload for those whose own is not there.
pub(crate) fn add_pods<'a>(all: &mut Workloads<'a>, pods: impl Iterator<Item = &'a Pod>) {
    for (pod, worker) in pods.filter_map(|pod| Some((pod, pod.worker.as_deref()?))) {
        let key = &worker.workload;
        let workload = all
            .entry(key)
            .or_insert_with(|| LiveWorkload::new(key, None, &MemoryContext::default()));
        if let Some(&place) = workload.group_places.get(&worker.group) {
            let group = &mut workload.groups[place];
            group.live_pods += u64::from(pod.is_live);
            group.succeeded_pods += u64::from(pod.status.phase == Phase::Succeeded);
        }
        if worker.is_admitted {
            workload.workers.push(pod);
        } else if pod.is_live {
            workload.untouched.entry(&worker.group).or_default().push(pod);
        }
    }
}

impl<'a> LiveWorkload<'a> {
    fn new(key: &'a Key, object: Option<&'a Value>, context: &dyn Context) -> Self {
        let model = object.and_then(|object| read(object, context).ok()?);
        let mut workload = Self {
            key,
            facts: key.facts(),
            object,
            is_gone: false,
            is_suspended: model.as_ref().is_some_and(|model| model.is_suspended),
            runs_elsewhere: model.as_ref().is_some_and(|model| model.runs_elsewhere()),
            groups: model.into_iter().flat_map(|it| it.groups).filter_map(LiveGroup::new).collect(),
            group_places: HashMap::new(),
            workers: Vec::new(),
            evicted: Vec::new(),
            helpers: Vec::new(),
            ailing_helpers: Vec::new(),
            first_failed: None,
            slices: 0,
            untouched: BTreeMap::new(),
            refusal: None,
            changed: None,
        };
        workload.slices = workload.groups.iter().map(|group| group.layout.slices as usize).sum();
        let places = workload.groups.iter().enumerate().rev();
        workload.group_places =
            places.map(|(place, it)| (it.model.name.to_string(), place)).collect();
        if let Some(failure) = object.and_then(|object| true_condition(object, "ReplicaFailure")) {
            workload.note(Refusal { message: text(&failure["message"]), time: None });
        }
        workload
    }

    /// Once, so that no slice has to look at all pods of its workload.
    fn pick_out_troubled_pods(&mut self) {
        let is_evicted = |pod: &&Pod| matches!(pod.status.trouble, Some(Trouble::Evicted(_)));
        self.evicted = self.workers.iter().copied().filter(is_evicted).collect();
        self.evicted.sort_by_key(|pod| pod.created);
        let ails = |pod: &&Pod| pod.status.trouble.is_some() || pod.status.unschedulable.is_some();
        self.ailing_helpers =
            self.helpers.iter().copied().filter(|pod| pod.is_live).filter(ails).collect();
        let pods = self.workers.iter().chain(&self.helpers).copied();
        let failed = pods.filter(|pod| pod.has_ended() && pod.status.trouble.is_some());
        self.first_failed = failed.min_by_key(|pod| pod.status.ended);
    }

    fn note(&mut self, refusal: Refusal<'a>) {
        let rank = |it: Refusal<'a>| (it.time.unwrap_or(i64::MAX), it.message);
        if !EXPECTED_REFUSALS.iter().any(|text| refusal.message.contains(text))
            && self.refusal.is_none_or(|known| rank(known) < rank(refusal))
        {
            self.refusal = Some(refusal);
        }
    }

    pub fn group(&self, name: &str) -> Option<&LiveGroup<'a>> {
        self.group_places.get(name).map(|place| &self.groups[*place])
    }

    pub fn is_by_webhook(&self) -> bool {
        self.facts.peers == Joining::ByWebhook
    }

    /// Whether its kind joins pods into slices. A Deployment's pods know nothing of each other.
    pub fn has_peers(&self) -> bool {
        self.facts.peers != Joining::Apart
    }
}

impl<'a> LiveGroup<'a> {
    /// Whether the pods that have succeeded and those that live are all that it will ever have.
    pub fn needs_no_more_pods(&self) -> Option<bool> {
        let progress = self.model.progress?;
        let done = progress.done.max(self.succeeded_pods);
        Some(done > 0 && done.saturating_add(self.live_pods) >= progress.total)
    }

    fn new(mut model: slicegate_workloads::Group<'a>) -> Option<Self> {
        let requests = Resources::of_pod(&model.template.pod);
        as_requesting(&model.template.pod)
            .into_iter()
            .for_each(|pod| model.template.pod = Cow::Owned(pod));
        let shape = SliceShape::of(&model.template.tpu().ok()??);
        Some(Self {
            layout: model.layout(),
            shape,
            requests,
            model,
            live_pods: 0,
            succeeded_pods: 0,
        })
    }
}
