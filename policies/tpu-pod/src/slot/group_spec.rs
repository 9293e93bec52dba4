use serde_json::Value;
use slicegate_kit::context::{ContextError, Get};
use slicegate_kit::object::items;
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::count;
use slicegate_workloads::ray::desired_replicas;

use crate::codes::{FENCED_NAME, SLOT_UNAVAILABLE};
use crate::reads::unreadable;
use crate::worker::RayWorker;

const FIELDS: [&str; 8] = [
    "spec.enableInTreeAutoscaling",
    "spec.workerGroupSpecs.groupName",
    "spec.workerGroupSpecs.maxReplicas",
    "spec.workerGroupSpecs.minReplicas",
    "spec.workerGroupSpecs.replicas",
    "spec.workerGroupSpecs.scaleStrategy",
    "spec.workerGroupSpecs.suspend",
    "status",
];

/// What the RayCluster says, right now, about the worker's group.
pub struct GroupSpec {
    /// Null where there is no such cluster or group.
    group: Value,
    pub autoscales: bool,
    /// See [`stage`].
    pub stage: String,
}

impl GroupSpec {
    pub fn read(worker: &RayWorker, context: &dyn Context) -> Result<Self, Finding> {
        Self::get(worker, context)
            .map_err(|error| unreadable(worker, "get", "rayclusters.ray.io", &error))
    }

    pub fn get(worker: &RayWorker, context: &dyn Context) -> Result<Self, ContextError> {
        let query = Get::new("ray.io/v1", "RayCluster", worker.namespace, worker.cluster);
        let cluster = match context.get(&query.masked(&FIELDS)) {
            Ok(cluster) => cluster,
            Err(error) if error.is_unknown_kind() => None,
            Err(error) => return Err(error),
        };
        let is_the_owner =
            |cluster: &Value| match (cluster["metadata"]["uid"].as_str(), worker.owner_uid) {
                (Some(uid), Some(owner)) => uid == owner,
                _ => true,
            };
        let cluster = cluster.filter(is_the_owner).unwrap_or_default();
        let mut groups = items(&cluster["spec"]["workerGroupSpecs"]).iter();
        Ok(Self {
            group: groups
                .find(|group| group["groupName"] == worker.group)
                .cloned()
                .unwrap_or_default(),
            autoscales: cluster["spec"]["enableInTreeAutoscaling"] == true,
            stage: stage(&cluster["status"]),
        })
    }

    pub fn will_delete(&self, pod: &str) -> bool {
        items(&self.group["scaleStrategy"]["workersToDelete"]).iter().any(|listed| listed == pod)
    }

    /// Whether the group wants more than this many, or no RayCluster says how many it wants.
    pub fn lacks_slices(&self, slices: usize) -> bool {
        self.group.is_null() || slices < desired_replicas(&self.group) as usize
    }

    /// A group that seems to have all its slices lost a pod that the cache still shows. Opening
    /// another slice would leave two incomplete.
    pub fn allow_another_slice(&self, worker: &RayWorker, slices: usize) -> Result<(), Finding> {
        if self.lacks_slices(slices) {
            return Ok(());
        }
        let problem = format!(
            "Group {:?} already has all its slices ({} wanted, {slices} full), as far as the cached \
             list of pods shows.",
            worker.group,
            count(desired_replicas(&self.group), "slice")
        );
        Err(SLOT_UNAVAILABLE
            .error(&FieldPath::default(), problem)
            .with_fix(
                "KubeRay will retry, and succeed once the list has caught up with a deleted pod.",
            )
            .withheld_as("The group seems to have all its slices. KubeRay will retry."))
    }

    pub fn autoscaler_warning(&self) -> Option<Finding> {
        let problem = "The cluster autoscales, and lookup: fence reuses pod names, which Ray's \
                       autoscaler v2 can mistake for a dead pod.";
        let fix = "Use slicegate serve with the default lookup, or KubeRay 1.6 or later.";
        self.autoscales.then(|| FENCED_NAME.warning(&FieldPath::default(), problem).with_fix(fix))
    }
}

/// Gives a replacement another name than the cluster's first pods had: whoever follows pods by name
/// would take it for the old one. It changes only once KubeRay has made all the pods that it wants,
/// and, in a cluster that has been ready, not when a create fails, which may still be in flight.
fn stage(status: &Value) -> String {
    let is_failure = |it: &Value| it["type"] == "ReplicaFailure" && it["status"] == "True";
    let has_failed =
        status["state"] == "failed" || items(&status["conditions"]).iter().any(is_failure);
    match status["stateTransitionTimes"]["ready"].as_str() {
        Some(time) => format!("/{time}"),
        None if has_failed || status["lastUpdateTime"].is_null() => String::new(),
        None => "/made".into(),
    }
}
