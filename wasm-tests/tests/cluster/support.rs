//! What the tests of this binary share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};
pub use slicegate_harness::is_too_slow;
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{ApiError, Cluster, Webhook, eventually};

/// The shared cluster, with Ray's CRDs.
pub fn cluster() -> &'static Cluster {
    static CLUSTER: LazyLock<&Cluster> = LazyLock::new(|| {
        ray::install_crds(Cluster::shared());
        Cluster::shared()
    });
    &CLUSTER
}

/// The Go webhook's role.
pub fn pod_reader(cluster: &Cluster) -> PathBuf {
    let verbs = ["get", "list", "watch"];
    cluster
        .kubeconfig_with_rules(&json!([{"apiGroups": [""], "resources": ["pods"], "verbs": verbs}]))
}

/// A config with tpu-pod alone.
pub fn tpu_pod(lookup: &str) -> Value {
    json!({"policies": [{"name": "tpu-pod", "settings": {"lookup": lookup}}]})
}

pub fn pod_webhook(url: &str) -> Webhook {
    Webhook::mutating(url).rule(&["CREATE"], "", &["pods"])
}

/// Calls again, as KubeRay would, while the machine is too slow for an answer.
pub fn patiently(mut call: impl FnMut() -> Result<Value, ApiError>) -> Result<Value, ApiError> {
    eventually("a policy answers in time", || match call() {
        Err(error) if is_too_slow(&error.message) => Err(error),
        other => Ok(other),
    })
}

#[track_caller]
pub fn create(cluster: &Cluster, object: &Value) -> Value {
    patiently(|| cluster.try_create(object)).expect("the object is admitted")
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().expect("a name")
}

/// Stores the group's RayCluster, and returns the group with that owner.
pub fn with_ray_cluster(cluster: &Cluster, group: Group, slices: usize) -> Group {
    let stored = create(cluster, &group.resource("RayCluster", slices));
    Group { owner: stored["metadata"]["uid"].as_str().expect("a UID").to_owned(), ..group }
}

/// Every slot that is not held exactly once. Empty if `pods` are `slices` whole slices.
pub fn slot_faults(pods: &[Value], slices: usize, hosts: usize) -> Vec<String> {
    let all = (0..slices).flat_map(|slice| (0..hosts).map(move |host| ((slice, host), 0)));
    let mut holders: BTreeMap<_, usize> = all.collect();
    for pod in pods {
        *holders.entry(ray::slot(pod)).or_default() += 1;
    }
    let faults = holders.into_iter().filter_map(|(slot @ (slice, host), count)| match count {
        0 => Some(format!("gap at {slot:?}")),
        1 if slice < slices && host < hosts => None,
        1 => Some(format!("surplus at {slot:?}")),
        _ => Some(format!("duplicate at {slot:?}: {count} pods")),
    });
    faults.collect()
}

#[track_caller]
pub fn assert_whole_slices(pods: &[Value], slices: usize, hosts: usize) {
    assert_eq!(slot_faults(pods, slices, hosts), [""; 0]);
    for pod in pods.iter().filter(|_| hosts > 1) {
        // A worker finds itself in the list of its peers by its rank.
        let peers: Vec<_> = ray::env(pod, "TPU_WORKER_HOSTNAMES").unwrap().split(',').collect();
        let [hostname, subdomain] = ["hostname", "subdomain"].map(|key| pod["spec"][key].as_str());
        assert_eq!(peers.len(), hosts);
        assert_eq!(
            peers[ray::slot(pod).1],
            format!("{}.{}", hostname.unwrap(), subdomain.unwrap())
        );
    }
}
