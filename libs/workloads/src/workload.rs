//! Which slices does this object ask for?

use std::borrow::Cow;

use serde_json::Value;
use slicegate_kit::object::{label, map_at, non_empty};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::keys::{ACCELERATOR, KUEUE_QUEUE, TOPOLOGY};
use slicegate_tpu::{TpuPod, requests_tpu};

use crate::count::Count;
use crate::facts::{
    DerivedName, IdObstacle, JobFacts, MisleadingLabel, PeerService, Progress, Reference, StartGate,
};
use crate::identity::display_name;
use crate::kind::{Joining, WorkloadType};
use crate::program::is_pathways_worker;
use crate::{lws, ray};

#[derive(Debug)]
pub struct Workload<'a> {
    pub object: &'a Value,
    pub kind: &'static WorkloadType,
    /// The kind of the object that the user wrote, which may only make this one.
    pub noun: &'static str,
    /// Those that ask for no TPUs too.
    pub groups: Vec<Group<'a>>,
    /// It has no pods until it is resumed. Its groups still say what it will get then.
    pub is_suspended: bool,
    /// In the order in which to blame them.
    pub derived_names: Vec<DerivedName>,
    /// GKE joins its slices of several hosts into one program unasked.
    pub is_multislice: bool,
    /// The Ray cluster that it is or makes.
    pub cluster: Option<Box<ray::ClusterFacts<'a>>>,
    /// It has no groups then.
    pub unread: Option<Reference>,
}

/// Slices that are made from one pod template: a Ray worker group, a replicated job, a whole Job.
#[derive(Clone, Debug)]
pub struct Group<'a> {
    pub name: String,
    /// Where the name is written, if the workload can have several groups.
    pub name_path: Option<FieldPath>,
    /// What the kind calls it, such as `group` or `replicated job`.
    pub noun: &'static str,
    /// The part of the object that holds the template and the counts, and its path.
    pub spec: &'a Value,
    pub path: FieldPath,
    pub template: Template<'a>,
    /// The template of the object that each slice is, such as a Job's, and its path.
    pub part: Option<(&'a Value, FieldPath)>,
    /// The first pod of a group, where it has TPUs and a template of its own.
    pub leader: Option<Template<'a>>,
    /// The slices as the kind counts them. [`Group::layout`] has those of the hardware.
    pub slices: Count,
    /// The most that an autoscaler may raise `slices` to. `None` if there is no bound.
    pub max_slices: Option<u32>,
    /// The fields that hold `slices` between bounds, where they are set.
    pub slice_bounds: Vec<Count>,
    /// The TPU pods that each of those runs at once.
    pub pods: Count,
    /// The first of its counts that is no number.
    pub unreadable: Option<Box<Finding>>,
    /// It is one pod, whatever its topology, and the other groups wait for it.
    pub is_head: bool,
    /// For a bare pod, the size of its group in Kueue.
    pub pod_group: Option<Count>,
    pub ids: IdSource,
    pub id_obstacle: Option<IdObstacle>,
    pub service: Option<PeerService>,
    pub start_gate: Option<StartGate>,
    /// Its pods are made only once those of another template are ready.
    pub starts_late: bool,
    /// The node label by which the kind's own controller gives each slice a domain to itself, and
    /// the annotation that names it.
    pub exclusive: Option<(String, FieldPath)>,
    /// The annotation that would do so.
    pub exclusive_key: Option<&'static str>,
    /// Those domains go by labels that someone has put on the nodes, and not by a first pod.
    pub is_placed_by_labels: bool,
    /// The job-key policy, where it runs, gives each slice a node pool.
    pub takes_job_key: bool,
    /// Google's slice-provisioner gives each slice a Slice object.
    pub has_slice_prefix: bool,
    pub job: Option<JobFacts>,
    /// The leader and the workers, where each replica has a leader.
    pub led: Option<Box<lws::Spec<'a>>>,
    pub misleading_labels: Vec<MisleadingLabel>,
    pub progress: Option<Progress>,
    pub(crate) names: SliceNames,
}

/// A slice is called `<prefix>` or `<prefix>-<number>`. Where one replica of the kind is several
/// slices, those after the first add `/<part>`.
#[derive(Clone, Debug)]
pub(crate) struct SliceNames {
    pub prefix: String,
    pub is_numbered: bool,
    /// How many of [`Group::slices`] share one number.
    pub subgroups: u32,
}

impl SliceNames {
    pub fn single(name: &str) -> Self {
        Self { is_numbered: false, ..Self::numbered(name) }
    }

    pub fn numbered(prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), is_numbered: true, subgroups: 1 }
    }

    pub fn name(&self, number: u64, part: u64) -> String {
        let number = if self.is_numbered { format!("-{number}") } else { String::new() };
        let part = if part > 0 { format!("/{part}") } else { String::new() };
        format!("{}{number}{part}", self.prefix)
    }
}

#[derive(Clone, Debug)]
pub struct Template<'a> {
    /// Owned where a controller puts it together from several places.
    pub pod: Cow<'a, Value>,
    pub path: FieldPath,
}

/// What gives the pods of a slice their worker IDs and their list of peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdSource {
    /// The tpu-pod policy, or the Go webhook.
    RayWebhook,
    /// GKE's own webhook, for an Indexed Job with a subdomain.
    Gke,
    LeaderWorkerSet,
    /// Nothing but the template.
    User,
}

/// A group's slices on the hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub slices: u64,
    /// In each slice.
    pub pods: u32,
}

impl<'a> Workload<'a> {
    pub(crate) fn new(
        kind: &'static WorkloadType,
        object: &'a Value,
        groups: Vec<Group<'a>>,
    ) -> Self {
        Self {
            object,
            kind,
            noun: kind.kind,
            groups,
            is_suspended: object["spec"]["suspend"] == true,
            derived_names: Vec::new(),
            is_multislice: false,
            cluster: None,
            unread: None,
        }
    }

    pub fn requests_tpu(&self) -> bool {
        self.groups.iter().any(|group| requests_tpu(&group.template.pod))
    }

    /// False only if it is known to have nothing to do with TPUs.
    pub fn may_be_for_tpus(&self) -> bool {
        self.unread.is_some() || self.groups.iter().any(|group| group.template.is_for_tpus())
    }

    pub fn is_queued(&self, group: &Group) -> bool {
        self.queue(group).is_some()
    }

    /// The queue that the workload, the group's Job or its template names, and where.
    pub fn queue<'b>(&'b self, group: &'b Group) -> Option<(&'b str, FieldPath)> {
        let named = |object: &'b Value, at: &FieldPath| {
            Some((label(object, KUEUE_QUEUE)?, at.join("/metadata/labels").key(KUEUE_QUEUE)))
        };
        named(self.object, &FieldPath::default())
            .or_else(|| group.part.as_ref().and_then(|(part, path)| named(part, path)))
            .or_else(|| named(&group.template.pod, &group.template.path))
    }

    /// Whether its pods are made in another cluster.
    pub fn runs_elsewhere(&self) -> bool {
        self.object["spec"]["managedBy"] == "kueue.x-k8s.io/multikueue"
    }
}

impl<'a> Template<'a> {
    pub fn new(pod: &'a Value, path: FieldPath) -> Self {
        Self { pod: Cow::Borrowed(pod), path }
    }

    /// Gives `None` for a template that asks for no chips.
    pub fn tpu(&self) -> Result<Option<TpuPod<'_>>, Finding> {
        TpuPod::read(&self.pod, &self.path)
    }

    /// Whether it asks for chips, or selects nodes by a label of TPUs.
    pub fn is_for_tpus(&self) -> bool {
        let mut selector = self.pod["spec"]["nodeSelector"].as_object().into_iter().flatten();
        requests_tpu(&self.pod) || selector.any(|(key, _)| key.contains("tpu"))
    }

    /// Adds the selectors that Google's slice-provisioner makes of the labels of `labelled`.
    pub(crate) fn select_by_labels(&mut self, labelled: &Value) {
        for key in [ACCELERATOR, TOPOLOGY] {
            if let Some(value) = label(labelled, key)
                && let Ok(selector) =
                    map_at(self.pod.to_mut(), &FieldPath::new("/spec/nodeSelector"))
            {
                selector.entry(key).or_insert(value.into());
            }
        }
    }

    /// The Service that its own subdomain names, which nothing makes.
    pub(crate) fn own_service(&self) -> Option<PeerService> {
        let name = non_empty(&self.pod["spec"]["subdomain"])?.into();
        Some(PeerService { name, path: self.path.join("/spec/subdomain"), is_made: false })
    }
}

impl<'a> Group<'a> {
    /// A group that the kind counts as one, and in which nothing gives IDs.
    pub(crate) fn single(
        noun: &'static str,
        name: &str,
        spec: &'a Value,
        template: Template<'a>,
        pods: Count,
        path: FieldPath,
    ) -> Self {
        Self {
            name: name.into(),
            name_path: None,
            noun,
            spec,
            leader: None,
            part: None,
            slices: Count::fixed(1, &path),
            max_slices: Some(1),
            slice_bounds: Vec::new(),
            unreadable: Count::first_fault([&pods]),
            pods,
            is_head: false,
            pod_group: None,
            ids: IdSource::User,
            id_obstacle: None,
            service: template.own_service(),
            start_gate: None,
            starts_late: false,
            exclusive: None,
            exclusive_key: None,
            is_placed_by_labels: false,
            takes_job_key: false,
            has_slice_prefix: false,
            job: None,
            led: None,
            misleading_labels: Vec::new(),
            progress: None,
            names: SliceNames::single(name),
            template,
            path,
        }
    }

    /// The group of an object with `spec.replicas` and `spec.template`.
    pub(crate) fn of_replicas(noun: &'static str, object: &'a Value) -> Self {
        let (spec, path) = (&object["spec"], FieldPath::new("/spec"));
        let template = Template::new(&spec["template"], path.key("template"));
        let pods = Count::read(spec, &path, "replicas", 1);
        Self::single(noun, display_name(object), spec, template, pods, path)
    }

    /// `group "tpu"`.
    pub fn title(&self) -> String {
        format!("{} {:?}", self.noun, self.name)
    }

    /// Whether the object is the pod itself, and no template.
    pub fn is_bare_pod(&self) -> bool {
        self.template.path.pointer().is_empty()
    }

    /// Its own template, then its leader's.
    pub fn templates(&self) -> impl Iterator<Item = &Template<'a>> {
        std::iter::once(&self.template).chain(&self.leader)
    }

    /// The least of its pods that Kueue must admit at once. It takes each led group, each Job that
    /// has a queue of its own, and each pod that has no peers by itself.
    pub fn pods_in_queue(&self, workload: &Workload) -> u64 {
        let (slices, pods) = (u64::from(self.slices.value), u64::from(self.pods.value));
        if workload.kind.peers == Joining::Apart {
            (slices * pods).min(1)
        } else if let Some(led) = &self.led {
            slices.min(1) * u64::from(led.size.value).saturating_sub(led.has_own_leader().into())
        } else if label(workload.object, KUEUE_QUEUE).is_none() {
            slices.min(1) * pods
        } else {
            slices * pods
        }
    }

    /// The most slices that the group states that it can have.
    pub fn most_slices(&self) -> u32 {
        self.slices.value.max(self.max_slices.unwrap_or(0))
    }

    /// How many of its slices are one replica, and are restarted together.
    pub fn slices_per_replica(&self) -> u64 {
        let numbers = (self.slices.value / self.names.subgroups.max(1)).max(1);
        (self.layout().slices / u64::from(numbers)).max(1)
    }

    /// The name that the pods of that slice of the [`Layout`] have as their
    /// [`Member::slice`](crate::Member::slice), unless each is a slice of its own.
    pub fn slice_name(&self, slice: u64) -> String {
        let parts = self.slices_per_replica();
        self.names.name(slice / parts, slice % parts)
    }

    /// Where nothing joins pods into one slice, they fill as many as their number allows: each
    /// pod of a one-host Job is a slice.
    pub fn layout(&self) -> Layout {
        self.layout_on(self.template.tpu().ok().flatten().and_then(|pod| pod.hosts().ok()?))
    }

    /// [`Self::layout`], for a caller that knows the hosts of a slice.
    pub fn layout_on(&self, hosts: Option<u32>) -> Layout {
        let (slices, pods) = (u64::from(self.slices.value), self.pods.value);
        let is_loose = |hosts: u32| match self.ids {
            IdSource::User => true,
            IdSource::Gke => hosts == 1 || is_pathways_worker(&self.template.pod),
            IdSource::RayWebhook | IdSource::LeaderWorkerSet => false,
        };
        match hosts
            .filter(|hosts| *hosts != pods && pods.is_multiple_of(*hosts) && is_loose(*hosts))
        {
            Some(hosts) => Layout { slices: slices * u64::from(pods / hosts), pods: hosts },
            None => Layout { slices, pods },
        }
    }
}
