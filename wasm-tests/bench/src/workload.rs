//! The objects that are sent, and what a right answer to each is.

use serde_json::{Value, json};
use slicegate_harness::{
    Cluster, Scratch, Serve, creation_review, documents, patched, ray, repository, run,
};

fn example(name: &str) -> Value {
    let text = std::fs::read_to_string(repository().join("examples").join(name));
    documents(&text.expect("the example")).remove(0)
}

/// The example RayCluster, with `replicas` slices of `hosts` hosts.
pub fn ray_cluster(hosts: usize, replicas: usize) -> Value {
    let (accelerator, topology) = match hosts {
        4 => ("tpu-v6e-slice", "4x4"),
        64 => ("tpu-v6e-slice", "16x16"),
        2304 => ("tpu-v5p-slice", "16x24x24"),
        _ => panic!("no topology has {hosts} hosts"),
    };
    let mut cluster = example("ray-cluster.yaml");
    let group = &mut cluster["spec"]["workerGroupSpecs"][0];
    for (key, number) in [("numOfHosts", hosts), ("replicas", replicas), ("maxReplicas", replicas)]
    {
        group[key] = number.into();
    }
    group["template"]["spec"]["nodeSelector"] = json!({
        "cloud.google.com/gke-tpu-accelerator": accelerator,
        "cloud.google.com/gke-tpu-topology": topology,
    });
    cluster
}

/// The JobSet of the example Job, with `pods` pods for its slice of four hosts.
pub fn job_set(pods: usize) -> Value {
    let mut spec = example("jobset-job.yaml")["spec"].take();
    (spec["parallelism"], spec["completions"]) = (pods.into(), pods.into());
    json!({
        "apiVersion": "jobset.x-k8s.io/v1alpha2",
        "kind": "JobSet",
        "metadata": {"name": "train", "namespace": "default"},
        "spec": {"replicatedJobs": [{"name": "workers", "replicas": 2, "template": {"spec": spec}}]},
    })
}

/// A namespace with the headless Service, which KubeRay makes before any pod.
pub fn ray_namespace(cluster: &Cluster, prefix: &str) -> String {
    let namespace = cluster.namespace(prefix);
    let metadata = json!({"namespace": namespace, "name": "train-headless"});
    cluster.create(&json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"clusterIP": "None"}}));
    namespace
}

/// Creates the objects that `object` makes of the numbers below `count`, several at a time.
pub fn create_many(cluster: &Cluster, count: usize, object: impl Fn(usize) -> Value + Sync) {
    const CREATORS: usize = 8;
    let create = |number| _ = cluster.create(&object(number));
    std::thread::scope(|scope| {
        for first in 0..CREATORS {
            scope.spawn(move || (first..count).step_by(CREATORS).for_each(create));
        }
    });
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pods {
    Indexed,
    Unindexed,
    /// Indexed, and already admitted by tpu-pod.
    Admitted,
}

/// The worker pods that `slicegate plan` makes.
pub fn workers(hosts: usize, replicas: usize, pods: Pods) -> Vec<Value> {
    let files = Scratch::new();
    let mut plan = Serve::command();
    plan.args(["plan", "-o", "json"])
        .arg(files.write("ray.json", ray_cluster(hosts, replicas).to_string()));
    plan.args((pods != Pods::Admitted).then_some("--policy=ray-topology"));
    plan.args((pods == Pods::Unindexed).then_some("--no-index-labels"));
    let entries: Vec<Value> = serde_json::from_str(&run(&mut plan)).expect("JSON");
    let as_created = |mut entry: Value| {
        entry["object"]["metadata"].as_object_mut().expect("metadata").remove("name");
        entry["object"].take()
    };
    entries.into_iter().skip(1).map(as_created).collect()
}

/// A review as the API server sends it, and how to tell that it was answered rightly.
#[derive(Clone)]
pub struct Exchange {
    pub review: Value,
    is_right: fn(&Value) -> bool,
}

impl Exchange {
    /// The object goes through the API server first, for its defaults and `managedFields`.
    pub fn new(cluster: &Cluster, object: &Value, is_right: fn(&Value) -> bool) -> Self {
        let mut defaulted = cluster.dry_run(object).expect("a valid object");
        let metadata = defaulted["metadata"].as_object_mut().expect("metadata");
        metadata.retain(|key, _| key == "managedFields" || !object["metadata"][key].is_null());
        metadata.entry("namespace").or_insert("default".into());
        Self { review: creation_review(&defaulted), is_right }
    }

    /// The last host of a slice of four, with index labels.
    pub fn worker(cluster: &Cluster) -> Self {
        Self::new(cluster, &workers(4, 1, Pods::Indexed)[3], |pod| {
            ray::env(pod, "TPU_WORKER_ID") == Some("3")
        })
    }

    /// The same review, where the answer must have PyTorch's variables too.
    pub fn with_pytorch(&self) -> Self {
        let is_right = |pod: &Value| {
            let addresses = ray::env(pod, "TORCH_TPU_SLICEBUILDER_ADDRESSES").unwrap_or_default();
            ray::env(pod, "TPU_WORKER_ID") == Some("3") && addresses.split(',').count() == 16
        };
        Self { is_right, ..self.clone() }
    }

    /// Any admission is right.
    pub fn of(object: &Value) -> Self {
        Self { review: creation_review(object), is_right: |_| true }
    }

    pub fn job(cluster: &Cluster) -> Self {
        Self::new(cluster, &example("jobset-job.yaml"), |job| {
            let key = &job["spec"]["template"]["spec"]["nodeSelector"]["job-key"];
            *key == job["metadata"]["labels"]["jobset.sigs.k8s.io/job-key"]
        })
    }

    /// The same review, where any admission is right.
    pub fn only_allowed(&self) -> Self {
        Self { is_right: |_| true, ..self.clone() }
    }

    pub fn check(&self, answer: &str) {
        let (request, answer) = (&self.review["request"], serde_json::from_str::<Value>(answer));
        let response = &answer.expect("an answer in JSON")["response"];
        assert_eq!(response["uid"], request["uid"]);
        assert!(
            (self.is_right)(&patched(&request["object"], response)),
            "a wrong answer: {response}"
        );
    }
}
