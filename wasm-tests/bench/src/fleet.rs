//! A large cluster, pool by pool.

use serde_json::{Value, json};

pub const JOBSET: &str = "jobset.x-k8s.io/v1alpha2";
pub const NAMESPACES: usize = 25;
/// For each pool.
pub const HOSTS: usize = 4;
pub const TPU_PODS: usize = 16;
pub const OTHER_PODS: usize = 40;

/// For each pool: its nodes, a JobSet of four slices of which one has the pool, and other pods.
pub fn objects_of(pool: usize) -> Vec<Box<dyn Fn() -> Value>> {
    let mut all: Vec<Box<dyn Fn() -> Value>> =
        vec![Box::new(move || jobset(pool)), Box::new(move || service(pool))];
    all.extend((0..HOSTS).map(|host| Box::new(move || node(pool, host)) as _));
    all.extend((0..TPU_PODS / HOSTS).map(|slice| Box::new(move || job(pool, slice)) as _));
    all.extend(
        (0..TPU_PODS)
            .map(|index| Box::new(move || worker(pool, index / HOSTS, index % HOSTS)) as _),
    );
    all.extend((0..OTHER_PODS).map(|index| Box::new(move || other_pod(pool, index)) as _));
    all
}

fn metadata(pool: usize, name: String) -> Value {
    let labels = json!({"jobset.sigs.k8s.io/jobset-name": format!("train-{pool}")});
    json!({"namespace": format!("team-{}", pool % NAMESPACES), "name": name, "labels": labels})
}

fn owner(api_version: &str, kind: &str, name: String) -> Value {
    json!([{"apiVersion": api_version, "kind": kind, "uid": name, "name": name, "controller": true}])
}

fn hardware() -> Value {
    json!({"cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice", "cloud.google.com/gke-tpu-topology": "4x4"})
}

pub fn node(pool: usize, host: usize) -> Value {
    let mut labels = hardware();
    labels["cloud.google.com/gke-nodepool"] = format!("pool-{pool}").into();
    (0..25).for_each(|number| {
        labels[format!("example.com/a-label-of-the-cloud-{number}")] = "its-value".into()
    });
    let room = json!({"google.com/tpu": "4", "cpu": "180", "memory": "700Gi", "pods": "110"});
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("node-{pool}-{host}"), "labels": labels},
        "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]},
    })
}

fn job_spec() -> Value {
    let container = json!({"name": "main", "image": "example.com/train:1", "resources": {"limits": {"google.com/tpu": "4"}}});
    let pod =
        json!({"restartPolicy": "Never", "nodeSelector": hardware(), "containers": [container]});
    json!({"completionMode": "Indexed", "parallelism": HOSTS, "completions": HOSTS, "backoffLimit": 0, "template": {"spec": pod}})
}

pub fn jobset(pool: usize) -> Value {
    let mut metadata = metadata(pool, format!("train-{pool}"));
    metadata["labels"].take();
    metadata["annotations"] =
        json!({"alpha.jobset.sigs.k8s.io/exclusive-topology": "cloud.google.com/gke-nodepool"});
    let jobs =
        json!([{"name": "tpu", "replicas": TPU_PODS / HOSTS, "template": {"spec": job_spec()}}]);
    json!({"apiVersion": JOBSET, "kind": "JobSet", "metadata": metadata, "spec": {"replicatedJobs": jobs}})
}

pub fn service(pool: usize) -> Value {
    let metadata = metadata(pool, format!("train-{pool}"));
    let spec = json!({"clusterIP": "None", "publishNotReadyAddresses": true, "selector": metadata["labels"]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
}

pub fn job(pool: usize, slice: usize) -> Value {
    let mut metadata = metadata(pool, format!("train-{pool}-tpu-{slice}"));
    metadata["labels"]["jobset.sigs.k8s.io/replicatedjob-name"] = "tpu".into();
    metadata["labels"]["jobset.sigs.k8s.io/job-index"] = slice.to_string().into();
    metadata["ownerReferences"] = owner(JOBSET, "JobSet", format!("train-{pool}"));
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": job_spec()})
}

pub fn worker(pool: usize, slice: usize, host: usize) -> Value {
    let (mut job, name) = (job(pool, slice), format!("train-{pool}-tpu-{slice}"));
    let (mut metadata, mut spec) = (job["metadata"].take(), job["spec"]["template"]["spec"].take());
    metadata["labels"]["batch.kubernetes.io/job-name"] = name.as_str().into();
    metadata["labels"]["batch.kubernetes.io/job-completion-index"] = host.to_string().into();
    metadata["annotations"] = json!({"batch.kubernetes.io/job-completion-index": host.to_string()});
    (metadata["name"], spec["hostname"]) =
        (format!("{name}-{host}").into(), format!("{name}-{host}").into());
    metadata["ownerReferences"] = owner("batch/v1", "Job", name);
    spec["subdomain"] = format!("train-{pool}").into();
    if slice == 0 {
        spec["nodeName"] = format!("node-{pool}-{host}").into();
    }
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

pub fn other_pod(pool: usize, index: usize) -> Value {
    let mut metadata = metadata(pool, format!("agent-{pool}-{index}"));
    metadata["labels"] =
        json!({"app.kubernetes.io/name": "agent", "controller-revision-hash": "6b7c9d5f8"});
    metadata["ownerReferences"] = owner("apps/v1", "DaemonSet", "agent".into());
    let container = json!({"name": "agent", "image": "example.com/agent:1", "resources": {"requests": {"cpu": "100m"}}});
    let spec =
        json!({"nodeName": format!("node-{pool}-{}", index % HOSTS), "containers": [container]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}
