//! Which slice is this pod in?

use serde_json::Value;
use slicegate_kit::object::non_empty;

use crate::identity::display_name;
use crate::pod::hosts_of;

/// A TPU pod's place. Within a namespace, `kind`, `workload`, `group` and `slice` name its slice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Member<'a> {
    /// The kind and the name of the outermost object that the pod itself names: a RayJob's pod
    /// names only its RayCluster, and a CronJob's only its Job.
    pub kind: &'static str,
    pub workload: &'a str,
    /// The name of the [`Group`](crate::Group).
    pub group: &'a str,
    /// `None` for a Ray pod that neither KubeRay nor a webhook has put in one.
    pub slice: Option<String>,
    /// Tells a slice from an earlier one of the same name.
    pub incarnation: Option<&'a str>,
    /// Tells the pods of a rollout from those that they are to replace.
    pub revision: Option<&'a str>,
    /// The slice's number in its group.
    pub replica: Option<u32>,
    /// The pod's place in its slice.
    pub host: Option<u32>,
    /// False for a Ray pod that no TPU webhook has touched.
    pub is_admitted: bool,
    /// The pod is a slice of one host that its controller does not number. `slice` is then the
    /// pod's own name.
    pub is_alone: bool,
}

impl<'a> Member<'a> {
    /// A pod among others that nothing puts in order.
    pub(crate) fn unordered(kind: &'static str, name: &'a str) -> Self {
        let slice = Some(name.into());
        Self {
            kind,
            workload: name,
            group: name,
            slice,
            replica: Some(0),
            is_admitted: true,
            ..Self::default()
        }
    }

    pub(crate) fn alone_on_one_host(self, pod: &Value) -> Self {
        if hosts_of(pod) != Some(1) {
            return self;
        }
        let name = non_empty(&pod["metadata"]["name"]).or(non_empty(&pod["spec"]["hostname"]));
        let slice = Some(name.unwrap_or(display_name(pod)).into());
        Self { slice, replica: None, host: Some(0), is_alone: true, ..self }
    }
}

/// Whether the pod still takes up its place in a slice.
pub fn holds_slot(pod: &Value) -> bool {
    is_live(!pod["metadata"]["deletionTimestamp"].is_null(), pod["status"]["phase"].as_str())
}

/// [`holds_slot`], for a caller that has parsed only these two fields.
pub fn is_live(is_terminating: bool, phase: Option<&str>) -> bool {
    !is_terminating && !matches!(phase, Some("Succeeded" | "Failed"))
}
