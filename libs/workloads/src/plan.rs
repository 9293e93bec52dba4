//! Which pods will it get?

use std::rc::Rc;

use serde::Serialize;
use serde_json::Value;
use slicegate_kit::{Context, FieldPath, Finding};

use crate::codes::PLAN_TOO_LARGE;

/// The most pods in one plan. Kubernetes supports no larger cluster.
pub const MAX_PODS: u64 = 150_000;

pub struct PlanOptions<'a> {
    /// For an object that names none.
    pub namespace: &'a str,
    /// KubeRay sets its index labels from version 1.6.
    pub index_labels: bool,
    /// Holds the object's [`references`](crate::references).
    pub context: &'a dyn Context,
}

/// What one controller makes of one object. A child may be a workload with a plan of its own, as
/// a JobSet's Jobs are: policies can change it before its pods are made.
#[derive(Default)]
pub struct Plan {
    /// Why there are fewer or more pods than the manifest seems to ask for.
    pub notes: Vec<Finding>,
    /// What exists before the first child, such as a headless Service.
    pub context: Vec<Value>,
    pub batches: Vec<Batch>,
    /// The object itself, if it is a pod.
    pub own_pod: Option<Value>,
}

/// The children that come from one template. Each is built when asked for.
pub struct Batch {
    /// The name of their group.
    pub name: String,
    /// The pods that they lead to.
    pub pods: u64,
    pub(crate) children: u32,
    pub(crate) make: Box<dyn Fn(u32) -> Child>,
    pub(crate) source: Box<dyn Fn(&FieldPath) -> FieldPath>,
}

/// An object as its controller sends it to the API server.
#[derive(Clone, Debug)]
pub struct Child {
    pub object: Value,
    pub expected: Option<Expected>,
}

/// The variables that GKE's own webhook would add to a pod. Its source is not public, so they
/// are never written into the pod.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Expected {
    /// For each TPU container that is a worker of its own.
    #[serde(rename = "TPU_WORKER_ID")]
    pub worker_ids: Vec<String>,
    #[serde(rename = "TPU_WORKER_HOSTNAMES", serialize_with = "as_text")]
    pub hostnames: Rc<str>,
    #[serde(rename = "MEGASCALE_SLICE_ID", skip_serializing_if = "Option::is_none")]
    pub megascale_id: Option<String>,
}

fn as_text<S: serde::Serializer>(text: &Rc<str>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

impl From<Value> for Child {
    fn from(object: Value) -> Self {
        Self { object, expected: None }
    }
}

impl Plan {
    pub fn pod_count(&self) -> u64 {
        self.batches.iter().map(|batch| batch.pods).sum()
    }
}

impl Batch {
    /// Children whose fields are those of the template at `path`.
    pub(crate) fn of_pods(
        name: &str,
        count: u32,
        path: &FieldPath,
        make: impl Fn(u32) -> Child + 'static,
    ) -> Self {
        let path = path.clone();
        Self {
            name: name.into(),
            pods: count.into(),
            children: count,
            make: Box::new(make),
            source: Box::new(move |field| path.join(field.pointer())),
        }
    }

    /// One workload that leads to `pods` pods.
    pub(crate) fn of_one(
        name: &str,
        child: Value,
        pods: u64,
        source: impl Fn(&FieldPath) -> FieldPath + 'static,
    ) -> Self {
        let make = Box::new(move |_| child.clone().into());
        Self { name: name.into(), pods, children: 1, make, source: Box::new(source) }
    }

    pub fn children(&self) -> impl Iterator<Item = Child> {
        (0..self.children).map(&self.make)
    }

    /// The field of the planned object that a field of one of these children comes from.
    pub fn source_path(&self, in_child: &FieldPath) -> FieldPath {
        (self.source)(in_child)
    }
}

/// Refuses a plan of more than [`MAX_PODS`], at the count that brought it there.
pub(crate) fn check_size(pods: u64, path: &FieldPath) -> Result<(), Finding> {
    if pods <= MAX_PODS {
        return Ok(());
    }
    let problem = format!("{path} brings the plan to {pods} pods, past its limit of {MAX_PODS}.");
    Err(PLAN_TOO_LARGE.error(path, problem).with_fix("Plan with fewer replicas."))
}
