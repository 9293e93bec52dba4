//! The slot of a Ray pod, whether tpu-pod, the Go webhook or only KubeRay has marked it.

use serde_json::Value;
use slicegate_kit::object::{items, label};
use slicegate_tpu::names::last_index;
use slicegate_tpu::{env, keys};

use super::resource::CLUSTER;
use crate::member::Member;
use crate::object::controller;
use crate::pod::{env_value, tpu_containers};

/// The fields that tell a pod's slot. tpu-pod reads them from a list without building the pods.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks<'a> {
    /// The label [`keys::SLICE`].
    pub slice: Option<&'a str>,
    /// The label [`keys::HOST`].
    pub host: Option<&'a str>,
    pub kuberay_replica: Option<&'a str>,
    pub kuberay_host: Option<&'a str>,
    pub hostname: Option<&'a str>,
}

impl<'a> Marks<'a> {
    pub fn of(pod: &'a Value) -> Self {
        Self {
            slice: label(pod, keys::SLICE),
            host: label(pod, keys::HOST),
            kuberay_replica: label(pod, keys::RAY_REPLICA_INDEX),
            kuberay_host: label(pod, keys::RAY_HOST_INDEX),
            hostname: pod["spec"]["hostname"].as_str(),
        }
    }

    /// The replica and the host. The Go webhook leaves the host only in `spec.hostname`.
    pub fn slot(&self) -> Option<(u32, u32)> {
        let (replica, host_label) = match self.slice {
            Some(slice) => (last_index(slice)?, self.host),
            None => (self.kuberay_replica?.parse().ok()?, self.kuberay_host),
        };
        let host = match host_label {
            Some(label) => label.parse().ok()?,
            None => self.hostname.and_then(last_index).unwrap_or(0),
        };
        Some((replica, host))
    }
}

/// Whether the pod is the one that its cluster's workers wait for.
pub fn is_head(pod: &Value) -> bool {
    label(pod, keys::RAY_NODE_TYPE) == Some("head")
}

pub fn member(pod: &Value) -> Option<Member<'_>> {
    // Any template can hold the label.
    let is_rays = controller(pod).is_none_or(|owner| owner["kind"] == CLUSTER.kind);
    let workload = label(pod, keys::RAY_CLUSTER).filter(|_| is_rays)?;
    let (group, marks) = (label(pod, keys::RAY_GROUP).unwrap_or_default(), Marks::of(pod));
    let container = tpu_containers(pod).next()?;
    let has = |name| env::find(items(&container["env"]), name).is_some();
    let slice = (marks.slice.map(String::from))
        .or_else(|| Some(format!("{group}-{}", marks.kuberay_replica?)))
        .or_else(|| env_value(container, env::SLICE_NAME).map(String::from));
    let (replica, host) = marks.slot().unzip();
    Some(Member {
        kind: CLUSTER.kind,
        workload,
        group,
        slice,
        incarnation: label(pod, keys::RAY_REPLICA_NAME),
        revision: None,
        replica,
        host,
        is_alone: false,
        is_admitted: marks.slice.is_some() || has(env::WORKER_ID) && has(env::SLICE_NAME),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_read_from_whichever_marks_there_are() {
        let none = Marks::default();
        let ours = Marks { slice: Some("a-1"), host: Some("2"), ..none };
        let go = Marks { slice: Some("a-1"), hostname: Some("a-1-3"), ..none };
        let kuberay = Marks { kuberay_replica: Some("4"), kuberay_host: Some("5"), ..none };
        let renamed = Marks { slice: Some("a-1"), kuberay_replica: Some("0"), ..none };
        let slots = [ours, go, kuberay, renamed, none].map(|marks| marks.slot());
        assert_eq!(slots, [Some((1, 2)), Some((1, 3)), Some((4, 5)), Some((1, 0)), None]);
    }
}
