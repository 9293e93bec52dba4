//! Which slices does this object ask for?

use std::borrow::Cow;

use serde_json::Value;
use slicegate_kit::object::wrong_type;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::{TpuPod, check_filled_in, requests_tpu};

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

/// A number, and the field to change for another.
#[derive(Clone, Debug)]
pub struct Count {
    /// After defaults and arithmetic.
    pub value: u32,
    pub path: FieldPath,
    /// What the field holds. Null if it is absent.
    pub given: Value,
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

impl Workload<'_> {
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

impl Count {
    /// The field `key` of the map at `path`. What is absent or no count means `default`.
    pub fn read(map: &Value, path: &FieldPath, key: &str, default: u32) -> Self {
        let given = map[key].clone();
        Self { value: whole(&given).unwrap_or(default), path: path.key(key), given }
    }

    /// A number that follows from the kind, and that no field holds.
    pub fn fixed(value: u32, path: &FieldPath) -> Self {
        Self { value, path: path.clone(), given: Value::Null }
    }

    #[must_use]
    pub fn meaning(self, value: u32) -> Self {
        Self { value, ..self }
    }

    /// The value, or an error if the field holds what Kubernetes takes for no count.
    pub fn checked(&self) -> Result<u32, Finding> {
        let Self { path, given, .. } = self;
        if given.is_null() || whole(given).is_some() {
            return Ok(self.value);
        }
        let text = given.as_str().unwrap_or_default();
        check_filled_in(path, text)?;
        Err(match text.parse::<u32>() {
            Ok(_) => wrong_type(path, given, "a whole number").with_fix("Remove the quotes."),
            Err(_) => wrong_type(path, given, "a number from 0 to 2147483647"),
        })
    }

    /// `4`, or `not set, which means 1`.
    pub fn found(&self) -> String {
        match &self.given {
            Value::Null => format!("not set, which means {}", self.value),
            given => given.to_string(),
        }
    }

    /// The field's own name, such as `parallelism`.
    pub fn key(&self) -> &str {
        self.path.pointer().rsplit('/').next().unwrap_or_default()
    }
}

fn whole(value: &Value) -> Option<u32> {
    value.as_u64().filter(|number| *number <= i32::MAX as u64).map(|number| number as u32)
}

impl Group<'_> {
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
        match (self.ids, hosts) {
            (IdSource::Gke | IdSource::User, Some(hosts)) if pods.is_multiple_of(hosts) => {
                Layout { slices: slices * u64::from(pods / hosts), pods: hosts }
            }
            _ => Layout { slices, pods },
        }
    }
}
