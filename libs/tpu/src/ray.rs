//! How KubeRay reads its resources.

use serde_json::Value;

/// Where a Ray resource holds its cluster's spec, as a JSON Pointer.
pub fn cluster_spec_pointer(kind: &str) -> Option<&'static str> {
    match kind {
        "RayCluster" => Some("/spec"),
        "RayJob" => Some("/spec/rayClusterSpec"),
        "RayService" => Some("/spec/rayClusterConfig"),
        "RayCronJob" => Some("/spec/jobTemplate/rayClusterSpec"),
        _ => None,
    }
}

/// What comes before the five random characters in the name of the cluster that a resource makes.
/// A RayCronJob names each job after its minute since 1970, here all zeros.
pub fn cluster_name_prefix(kind: &str, name: &str) -> Option<String> {
    match kind {
        "RayCluster" => None,
        "RayCronJob" => Some(format!("{name}-00000000-")),
        _ => Some(format!("{name}-")),
    }
}

/// The longest name that KubeRay takes for a resource. Each level above the cluster adds to it: a
/// RayJob or RayService a dash and five characters, and a RayCronJob a dash and ten digits more.
pub fn max_name_length(kind: &str) -> usize {
    match kind {
        "RayCluster" => 53,
        "RayCronJob" => 36,
        _ => 47,
    }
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
