//! What the tests of this binary share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};
pub use slicegate_harness::is_too_slow;
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{Cluster, Webhook};

/// The shared cluster, with the CRDs of the workloads and of what the chart can render.
pub fn cluster() -> &'static Cluster {
    static CLUSTER: LazyLock<&Cluster> = LazyLock::new(|| {
        // All before any test runs: kubectl complains of an API group that is half announced.
        let cluster = Cluster::shared();
        ray::install_crds(cluster);
        let (jobsets, sets) = (
            "jobset/jobset.x-k8s.io_jobsets.yaml",
            "lws/leaderworkerset.x-k8s.io_leaderworkersets.yaml",
        );
        cluster.install_crd("jobset.x-k8s.io/v1alpha2", "JobSet", jobsets);
        cluster.install_crd("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", sets);
        cluster.install_minimal_crd("pathways-job.pathways.domain/v1", "PathwaysJob");
        for kind in ["TrainJob", "TrainingRuntime"] {
            cluster.install_minimal_crd("trainer.kubeflow.org/v1alpha1", kind);
        }
        cluster.install_minimal_crd("serving.kserve.io/v1alpha2", "LLMInferenceService");
        for kind in ["Issuer", "Certificate"] {
            cluster.install_minimal_crd("cert-manager.io/v1", kind);
        }
        for kind in ["PodMonitor", "ServiceMonitor", "PrometheusRule"] {
            cluster.install_minimal_crd("monitoring.coreos.com/v1", kind);
        }
        cluster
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

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().expect("a name")
}

/// Stores the group's RayCluster, and returns the group with that owner.
pub fn with_ray_cluster(cluster: &Cluster, group: Group, slices: usize) -> Group {
    let stored = cluster.create(&group.resource("RayCluster", slices));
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
