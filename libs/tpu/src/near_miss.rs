//! Keys that are almost one that matters. Kubernetes takes them, and nothing reads them.

use crate::keys::{
    ACCELERATOR, BUCKET_SIDECAR, COMPUTE_CLASS, HOSTS_OVERRIDE, KUEUE_QUEUE,
    KUEUE_REQUIRED_TOPOLOGY, KUEUE_SLICE_SIZE, NODE_POOL, PLACEMENT_POLICY, RESERVATION_NAME,
    RESERVATION_PROJECT, SLICE_TOPOLOGY, SPOT, TOPOLOGY,
};

const KEYS: [&str; 20] = [
    ACCELERATOR,
    TOPOLOGY,
    NODE_POOL,
    COMPUTE_CLASS,
    SPOT,
    RESERVATION_NAME,
    RESERVATION_PROJECT,
    PLACEMENT_POLICY,
    SLICE_TOPOLOGY,
    HOSTS_OVERRIDE,
    KUEUE_QUEUE,
    KUEUE_REQUIRED_TOPOLOGY,
    "kueue.x-k8s.io/podset-preferred-topology",
    "kueue.x-k8s.io/podset-unconstrained-topology",
    "kueue.x-k8s.io/podset-slice-required-topology",
    KUEUE_SLICE_SIZE,
    "alpha.jobset.sigs.k8s.io/exclusive-topology",
    "leaderworkerset.sigs.k8s.io/exclusive-topology",
    "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology",
    BUCKET_SIDECAR,
];
/// tpu-pod's own label, which is one letter from the annotation.
const OTHERS: [&str; 1] = [crate::keys::HOST];

/// The key that was most likely meant, if this one is not right itself.
pub fn meant_key(key: &str) -> Option<&'static str> {
    let (domain, name) =
        key.split_once('/').filter(|_| !KEYS.contains(&key) && !OTHERS.contains(&key))?;
    let is_near =
        |a: &str, b: &str| a.len().abs_diff(b.len()) <= 2 && strsim::levenshtein(a, b) <= 2;
    let project =
        |domain: &'_ str| domain.trim_start_matches("alpha.").split('.').next().map(String::from);
    KEYS.into_iter().find(|right| match right.split_once('/') {
        Some((its_domain, its_name)) if its_domain == domain => is_near(name, its_name),
        Some((its_domain, its_name)) if its_name == name => {
            is_near(domain, its_domain)
                || !domain.starts_with("cloud.") && project(domain) == project(its_domain)
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_told_from_another_projects_key() {
        for (key, meant) in [
            ("kueue.k8s.io/queue-name", Some(KUEUE_QUEUE)),
            ("kueue.sigs.k8s.io/queue-name", Some(KUEUE_QUEUE)),
            ("cloud.google.com/reservation_name", Some(RESERVATION_NAME)),
            ("jobset.sigs.k8s.io/exclusive-topology", Some(KEYS[16])),
            ("scheduling.volcano.sh/queue-name", None),
            ("cloud.google.com/gke-tpu-slice", None),
            ("slicegate.io/host", None),
        ] {
            assert_eq!(meant_key(key), meant, "{key}");
        }
        assert!(KEYS.iter().all(|key| meant_key(key).is_none()));
    }
}
