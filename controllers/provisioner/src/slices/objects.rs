//! The little that is kept of a Slice, and of a workload that has or wants some.

use std::fmt;
use std::time::SystemTime;

use serde_json::Value;
use slicegate_kit::names::{is_dns_label, is_dns_subdomain};
use slicegate_kit::object::{annotation, items, label};
use slicegate_tpu::keys::KUEUE_QUEUE;
use slicegate_workloads::WorkloadType;
use slicegate_workloads::slice_objects::keys::{
    FINALIZER, HOLD, LONG_NAMES, OWNER_KIND, OWNER_NAME, OWNER_NAMESPACE,
};
use slicegate_workloads::slice_objects::{
    JOBSET, LEADER_WORKER_SET, SliceRequest, SliceSpec, WantedSlice,
};

use crate::event::ObjectRef;
use crate::jobset::{condition, time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OwnerKind {
    JobSet,
    LeaderWorkerSet,
}

/// A workload as a Slice's labels name it. They hold no UID.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SliceOwner {
    pub kind: OwnerKind,
    pub namespace: String,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Slice {
    pub name: String,
    pub uid: String,
    /// `None` for one that another controller has made.
    pub owner: Option<SliceOwner>,
    pub spec: SliceSpec,
    pub created: SystemTime,
    pub is_terminating: bool,
    pub state: SliceState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SliceState {
    Ready,
    /// Both are empty before GKE has said anything.
    NotReady {
        reason: String,
        message: String,
    },
}

#[derive(Clone, Debug)]
pub struct SliceWorkload {
    pub owner: SliceOwner,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub finalizers: Vec<String>,
    /// `None` once it has ended, is being deleted, or no longer asks.
    pub wants: Option<Wants>,
    pub is_suspended: bool,
    pub is_queued: bool,
    /// The generation in which `sync` suspended it.
    pub hold: Option<i64>,
    /// The annotation that lists those of its Slices that keep an older name.
    pub long_names: String,
}

#[derive(Clone, Debug)]
pub struct Wants {
    pub is_sync: bool,
    pub slices: Vec<WantedSlice>,
    pub error: Option<String>,
}

impl OwnerKind {
    pub const ALL: [Self; 2] = [Self::JobSet, Self::LeaderWorkerSet];

    pub fn facts(self) -> &'static WorkloadType {
        match self {
            Self::JobSet => JOBSET,
            Self::LeaderWorkerSet => LEADER_WORKER_SET,
        }
    }

    pub fn label(self) -> String {
        self.facts().kind.to_lowercase()
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

impl Slice {
    pub fn of(object: &Value) -> Self {
        let metadata = &object["metadata"];
        // These go into API paths and selectors.
        let owner = || {
            let kind = label(object, OWNER_KIND)?;
            Some(SliceOwner {
                kind: OwnerKind::ALL.into_iter().find(|known| known.label() == kind)?,
                namespace: label(object, OWNER_NAMESPACE).filter(|it| is_dns_label(it))?.into(),
                name: label(object, OWNER_NAME).filter(|it| is_dns_subdomain(it))?.into(),
            })
        };
        let ready = items(&object["status"]["conditions"]).iter().find(|it| it["type"] == "Ready");
        let ready = ready.unwrap_or(&Value::Null);
        let is_ready = ready["status"] == "True"
            || ready["status"] == "Unknown" && ready["reason"] == "ACTIVE";
        Self {
            name: text(&metadata["name"]),
            uid: text(&metadata["uid"]),
            owner: owner(),
            spec: SliceSpec {
                topology: text(&object["spec"]["topology"]),
                partitions: items(&object["spec"]["partitionIds"]).iter().map(text).collect(),
            },
            created: time(&metadata["creationTimestamp"]).unwrap_or(SystemTime::UNIX_EPOCH),
            is_terminating: !metadata["deletionTimestamp"].is_null(),
            state: if is_ready {
                SliceState::Ready
            } else {
                SliceState::NotReady {
                    reason: text(&ready["reason"]),
                    message: text(&ready["message"]),
                }
            },
        }
    }
}

impl SliceWorkload {
    /// `None` for one that asks for no Slices, and bears no mark of having done so.
    pub fn of(kind: OwnerKind, object: &Value) -> Option<Self> {
        let metadata = &object["metadata"];
        let has_ended = !metadata["deletionTimestamp"].is_null()
            || ["Completed", "Failed"].iter().any(|end| condition(object, end, "True").is_some());
        let request = SliceRequest::of(object, "").filter(|it| !has_ended && !it.is_empty());
        let workload = Self {
            owner: SliceOwner {
                kind,
                namespace: text(&metadata["namespace"]),
                name: text(&metadata["name"]),
            },
            uid: text(&metadata["uid"]),
            resource_version: text(&metadata["resourceVersion"]),
            generation: metadata["generation"].as_i64().unwrap_or(1),
            finalizers: items(&metadata["finalizers"]).iter().map(text).collect(),
            wants: request.map(|request| Wants {
                is_sync: request.is_sync,
                slices: request.slices(),
                error: request.error().map(|error| error.text()),
            }),
            is_suspended: object["spec"]["suspend"] == true,
            is_queued: label(object, KUEUE_QUEUE).is_some_and(|queue| !queue.is_empty()),
            hold: annotation(object, HOLD)
                .and_then(|text| text.parse().ok())
                .filter(|_| !has_ended),
            long_names: annotation(object, LONG_NAMES).unwrap_or_default().into(),
        };
        (workload.wants.is_some() || workload.has_finalizer() || workload.hold.is_some())
            .then_some(workload)
    }

    pub fn has_finalizer(&self) -> bool {
        self.finalizers.iter().any(|name| name == FINALIZER)
    }

    pub fn subject(&self) -> ObjectRef {
        let SliceOwner { kind, namespace, name } = self.owner.clone();
        ObjectRef { kind: kind.facts().kind, namespace, name, uid: self.uid.clone() }
    }
}

impl fmt::Display for SliceOwner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}/{}", self.kind, self.namespace, self.name)
    }
}
