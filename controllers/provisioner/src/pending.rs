//! Which pods ask for a pool.

use std::time::SystemTime;

use serde_json::Value;
use slicegate_k8s::Quantity;
use slicegate_kit::object::{annotation, items};
use slicegate_tpu::keys::COMPLETION_INDEX;
use slicegate_tpu::provisioning::keys::JOBSET_NAME;
use slicegate_tpu::provisioning::{NoPool, Owner};

use crate::event::ObjectRef;
use crate::jobset::{condition, time};
use crate::plan::{owner, plan};
use crate::pool::PoolSpec;
use crate::settings::ProvisionerSettings;

/// The first pod of a Job, which fits no node. In a Job that is not indexed, any pod.
#[derive(Clone, Debug)]
pub struct PendingPod {
    pub pod: ObjectRef,
    pub owner: Option<Owner>,
    pub created: Option<SystemTime>,
    /// The pool that it needs, or why there can be none.
    pub pool: Result<PoolSpec, NoPool>,
    pub claims: Vec<ClaimSource>,
}

/// A ResourceClaim or a ResourceClaimTemplate that a pod names.
#[derive(Clone, Debug)]
pub struct ClaimSource {
    pub kind: &'static str,
    pub name: String,
}

impl ClaimSource {
    fn of(entry: &Value) -> Option<Self> {
        let fields = [
            ("ResourceClaim", "resourceClaimName"),
            ("ResourceClaimTemplate", "resourceClaimTemplateName"),
        ];
        fields
            .into_iter()
            .find_map(|(kind, field)| Some(Self { kind, name: entry[field].as_str()?.into() }))
    }
}

impl PendingPod {
    pub fn of(pod: &Value, settings: &ProvisionerSettings) -> Option<Self> {
        if !is_waiting(pod, &settings.pod_resource) {
            return None;
        }
        let pool = plan(pod, settings);
        (!matches!(pool, Err(NoPool::NotAsked(_)))).then(|| Self {
            pod: ObjectRef::of("Pod", pod),
            owner: owner(pod).ok().map(|(owner, _)| owner),
            created: time(&pod["metadata"]["creationTimestamp"]),
            pool,
            claims: items(&pod["spec"]["resourceClaims"])
                .iter()
                .filter_map(ClaimSource::of)
                .collect(),
        })
    }
}

fn is_waiting(pod: &Value, resource: &str) -> bool {
    let requests_resource = items(&pod["spec"]["containers"]).iter().any(|container| {
        let amount = Quantity::from_json(&container["resources"]["requests"][resource]);
        amount.is_ok_and(|amount| amount.nanos() > 0)
    });
    annotation(pod, JOBSET_NAME).is_some_and(|name| !name.is_empty())
        && annotation(pod, COMPLETION_INDEX).is_none_or(|index| index == "0")
        && pod["status"]["phase"] == "Pending"
        && condition(pod, "PodScheduled", "False").is_some_and(|it| it["reason"] == "Unschedulable")
        && pod["metadata"]["deletionTimestamp"].is_null()
        && requests_resource
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use slicegate_tpu::keys::{DISABLE_PROVISIONING, NODE_POOL, TOPOLOGY};

    use super::*;
    use crate::fixtures::{pod, pod_with, settings};

    #[test]
    fn each_condition_of_the_filter_is_needed() {
        let settings = settings(&[]);
        assert!(PendingPod::of(&pod("tpu-v6e-slice", "4x4", 4), &settings).is_some());
        for (pointer, change) in [
            ("/metadata/annotations", json!({JOBSET_NAME: ""})),
            ("/metadata/annotations", json!({COMPLETION_INDEX: "1"})),
            ("/metadata/annotations", json!({DISABLE_PROVISIONING: "true"})),
            ("/metadata/labels", json!({DISABLE_PROVISIONING: "true"})),
            ("/metadata", json!({"deletionTimestamp": "2026-01-01T00:00:00Z"})),
            ("/status", json!({"phase": "Running"})),
            ("/status/conditions/0", json!({"status": "True"})),
            ("/status/conditions/0", json!({"reason": "SchedulingGated"})),
            ("/spec/containers/0/resources/requests", json!({"google.com/tpu": "0"})),
            ("/spec/nodeSelector", json!({TOPOLOGY: null})),
            ("/spec/nodeSelector", json!({NODE_POOL: "made-by-hand"})),
        ] {
            let pod = pod_with(pointer, change.clone());
            assert!(PendingPod::of(&pod, &settings).is_none(), "{pointer} {change}");
        }
    }

    #[test]
    fn the_resource_setting_changes_only_the_filter() {
        let settings = settings(&[("POD_RESOURCE_TYPE", "cpu")]);
        assert!(PendingPod::of(&pod("tpu-v6e-slice", "4x4", 4), &settings).is_none());
        let pod = pod_with("/spec/containers/0/resources/requests", json!({"cpu": "1"}));
        assert_eq!(PendingPod::of(&pod, &settings).unwrap().pool.unwrap().chips_per_host, 4);
    }
}
