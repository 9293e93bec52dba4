//! Which slices does this object ask for?

use std::borrow::Cow;

use serde_json::Value;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::{TpuPod, requests_tpu};

pub use crate::count::Count;
use crate::identity::display_name;
use crate::pod::is_pathways_worker;

#[derive(Debug)]
pub struct Workload<'a> {
    pub object: &'a Value,
    /// Those that ask for no TPUs too.
    pub groups: Vec<Group<'a>>,
    /// It has no pods until it is resumed. Its groups still say what it will get then.
    pub is_suspended: bool,
}

/// Slices that are made from one pod template: a Ray worker group, a replicated job, a whole Job.
#[derive(Debug)]
pub struct Group<'a> {
    pub name: String,
    /// What the kind calls it, such as `group` or `replicated job`.
    pub noun: &'static str,
    /// The part of the object that holds the template and the counts, and its path.
    pub spec: &'a Value,
    pub path: FieldPath,
    pub template: Template<'a>,
    /// The first pod of a group, where it has TPUs and a template of its own.
    pub leader: Option<Template<'a>>,
    /// The slices as the kind counts them. [`Group::layout`] has those of the hardware.
    pub slices: Count,
    /// The most that an autoscaler may raise `slices` to. `None` if there is no bound.
    pub max_slices: Option<u32>,
    /// The TPU pods that each of those runs at once.
    pub pods: Count,
    pub ids: IdSource,
    /// The node label by which the kind's own controller gives each slice a domain to itself, and
    /// the annotation that names it.
    pub exclusive: Option<(String, FieldPath)>,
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
    /// A workload of one group.
    pub(crate) fn of(object: &'a Value, group: Group<'a>) -> Self {
        Self { object, groups: vec![group], is_suspended: object["spec"]["suspend"] == true }
    }

    pub fn requests_tpu(&self) -> bool {
        self.groups.iter().any(|group| requests_tpu(&group.template.pod))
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
            noun,
            spec,
            template,
            leader: None,
            slices: Count::fixed(1, &path),
            max_slices: Some(1),
            pods,
            ids: IdSource::User,
            exclusive: None,
            names: SliceNames::single(name),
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

    /// The most slices that the group states that it can have.
    pub fn most_slices(&self) -> u32 {
        self.slices.value.max(self.max_slices.unwrap_or(0))
    }

    /// The name that the pods of that slice of the [`Layout`] have as their
    /// [`Member::slice`](crate::Member::slice), unless each is a slice of its own.
    pub fn slice_name(&self, slice: u64) -> String {
        let numbers = (self.slices.value / self.names.subgroups.max(1)).max(1);
        let parts = (self.layout().slices / u64::from(numbers)).max(1);
        self.names.name(slice / parts, slice % parts)
    }

    /// Where nothing joins pods into one slice, they fill as many as their number allows: each
    /// pod of a one-host Job is a slice.
    pub fn layout(&self) -> Layout {
        let (slices, pods) = (u64::from(self.slices.value), self.pods.value);
        let hosts = self.template.tpu().ok().flatten().and_then(|pod| pod.hosts().ok()?);
        let is_loose = |hosts: u32| match self.ids {
            IdSource::User => true,
            IdSource::Gke => hosts == 1 || is_pathways_worker(&self.template.pod),
            IdSource::RayWebhook | IdSource::LeaderWorkerSet => false,
        };
        match hosts.filter(|hosts| is_loose(*hosts) && pods.is_multiple_of(*hosts)) {
            Some(hosts) => Layout { slices: slices * u64::from(pods / hosts), pods: hosts },
            None => Layout { slices, pods },
        }
    }
}
