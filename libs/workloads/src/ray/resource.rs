//! KubeRay's four resources, and the cluster that each is or makes.

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_tpu::keys::RAY_CLUSTER;

use crate::kind::{Joining, ReadFields, Restart, WorkloadType};
use crate::workload::Group;

const CLUSTER_FIELDS: ReadFields = ReadFields {
    values: "suspend managedBy enableInTreeAutoscaling autoscalerOptions/version upgradeStrategy/type \
             headGroupSpec/labels headGroupSpec/resources \
             workerGroupSpecs/groupName workerGroupSpecs/replicas workerGroupSpecs/minReplicas \
             workerGroupSpecs/maxReplicas workerGroupSpecs/numOfHosts workerGroupSpecs/suspend \
             workerGroupSpecs/idleTimeoutSeconds workerGroupSpecs/labels workerGroupSpecs/resources",
    templates: "headGroupSpec/template workerGroupSpecs/template",
    ..ReadFields::SPEC
};
const PARAMS: ReadFields =
    ReadFields { marks: "num-cpus num-gpus memory resources labels", ..ReadFields::SPEC };
const OWN_FIELDS: ReadFields = ReadFields { values: "suspend managedBy", ..ReadFields::SPEC };

macro_rules! fields_below {
    ($path:literal) => {
        &[
            OWN_FIELDS,
            CLUSTER_FIELDS.below($path),
            PARAMS.below(concat!($path, "/headGroupSpec/rayStartParams")),
            PARAMS.below(concat!($path, "/workerGroupSpecs/rayStartParams")),
        ]
    };
}

pub(super) const CLUSTER: WorkloadType = WorkloadType {
    fields: fields_below!("spec"),
    older_versions: &["ray.io/v1alpha1"],
    peers: Joining::ByWebhook,
    restart: Restart::Pods,
    name_labels: &[RAY_CLUSTER],
    controller: "KubeRay",
    ..WorkloadType::new("ray.io/v1", "RayCluster", "rayclusters")
};
const JOB: WorkloadType = WorkloadType {
    kind: "RayJob",
    resource: "rayjobs",
    fields: fields_below!("spec/rayClusterSpec"),
    // The second is from KubeRay 1.3 and before.
    makes: &[(CLUSTER.kind, "-?????"), (CLUSTER.kind, "-raycluster-?????")],
    ..CLUSTER
};
const SERVICE: WorkloadType = WorkloadType {
    kind: "RayService",
    resource: "rayservices",
    fields: fields_below!("spec/rayClusterConfig"),
    ..JOB
};
const CRON_JOB: WorkloadType = WorkloadType {
    kind: "RayCronJob",
    resource: "raycronjobs",
    fields: fields_below!("spec/jobTemplate/rayClusterSpec"),
    is_schedule: true,
    ..CLUSTER
};
pub(super) const TYPES: &[WorkloadType] = &[CLUSTER, JOB, SERVICE, CRON_JOB];

/// How one of the resources holds its cluster.
pub(super) struct Holding {
    pub kind: &'static WorkloadType,
    /// Where the cluster's spec is, as a JSON Pointer.
    pub pointer: &'static str,
    /// What comes between its name and five random characters in the name of a cluster that it
    /// makes. A RayCronJob names each job after its minute since 1970, here all zeros.
    pub infix: Option<&'static str>,
    pub name_limit: NameLimit,
}

/// The longest name that KubeRay takes for a resource. Each level above the cluster adds to it.
#[derive(Clone, Copy, Debug)]
pub struct NameLimit {
    pub most: usize,
    /// The first release that refuses a longer one.
    pub since: &'static str,
    /// Releases before that shorten it.
    pub was_shortened: bool,
}

const fn limit(most: usize) -> NameLimit {
    NameLimit { most, since: "1.4", was_shortened: true }
}

static HOLDINGS: [Holding; 4] = [
    Holding { kind: &CLUSTER, pointer: "/spec", infix: None, name_limit: limit(53) },
    Holding {
        kind: &JOB,
        pointer: "/spec/rayClusterSpec",
        infix: Some("-"),
        name_limit: limit(47),
    },
    Holding {
        kind: &SERVICE,
        pointer: "/spec/rayClusterConfig",
        infix: Some("-"),
        name_limit: limit(47),
    },
    Holding {
        kind: &CRON_JOB,
        pointer: "/spec/jobTemplate/rayClusterSpec",
        infix: Some("-00000000-"),
        name_limit: NameLimit { most: 36, since: "1.7", was_shortened: false },
    },
];

pub(super) fn holding(kind: &str) -> Option<&'static Holding> {
    HOLDINGS.iter().find(|holding| holding.kind.kind == kind)
}

pub(crate) fn max_name_length(kind: &str) -> usize {
    holding(kind).map_or(0, |holding| holding.name_limit.most)
}

#[derive(Debug)]
pub struct ClusterFacts<'a> {
    pub spec: &'a Value,
    /// With TPUs or without.
    pub head: Group<'a>,
    /// The resource's own name. In it and in the cluster's, `x` stands for each random character.
    pub name: String,
    pub name_path: FieldPath,
    pub name_limit: NameLimit,
    pub cluster_name: String,
    /// Its pods stay as they are when their template changes.
    pub keeps_pods: bool,
}

/// The slices that KubeRay keeps of a worker group: `replicas`, clamped, or none if suspended.
pub fn desired_replicas(group: &Value) -> u32 {
    let number = |key| group[key].as_i64();
    let (least, most) = (number("minReplicas").unwrap_or(0), number("maxReplicas"));
    let replicas = match number("replicas") {
        _ if group["suspend"] == true => 0,
        Some(replicas) if replicas >= least => replicas.min(most.unwrap_or(i64::MAX)),
        _ => least,
    };
    replicas.clamp(0, i32::MAX.into()) as u32
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn replicas_are_clamped_to_the_bounds() {
        for (group, desired) in [
            (json!({}), 0),
            (json!({"replicas": 3}), 3),
            (json!({"minReplicas": 2}), 2),
            (json!({"replicas": 1, "minReplicas": 2}), 2),
            (json!({"replicas": 5, "maxReplicas": 4}), 4),
            (json!({"replicas": 5, "suspend": true}), 0),
        ] {
            assert_eq!(desired_replicas(&group), desired, "{group}");
        }
    }
}
