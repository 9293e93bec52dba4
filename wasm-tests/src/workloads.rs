//! A right workload of each kind, around a pod template. Each has one slice of four pods.

use serde_json::{Value, json};

use crate::Edit;

/// Pointers into the objects below.
pub const JOB: &str = "/spec/replicatedJobs/0/template/spec";
pub const GROUP: &str = "/spec/leaderWorkerTemplate";
pub const JOBSET_EXCLUSIVE: &str = "alpha.jobset.sigs.k8s.io/exclusive-topology";
pub const LWS_EXCLUSIVE: &str = "leaderworkerset.sigs.k8s.io/exclusive-topology";
pub const NODE_POOL: &str = "cloud.google.com/gke-nodepool";

pub fn template(accelerator: &str, topology: &str) -> Value {
    let selector = json!({
        "cloud.google.com/gke-tpu-accelerator": accelerator,
        "cloud.google.com/gke-tpu-topology": topology,
    });
    cpu_template()
        .with("/spec/nodeSelector", selector)
        .with("/spec/containers/0/resources/limits/google.com~1tpu", 4)
}

/// Four hosts of four chips.
pub fn v6e() -> Value {
    template("tpu-v6e-slice", "4x4")
}

pub fn cpu_template() -> Value {
    json!({"metadata": {"labels": {"app": "ml"}}, "spec": {"containers": [{"name": "node", "image": "jax"}]}})
}

pub fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "train"}, "spec": spec})
}

fn job_spec(pods: u32, template: Value) -> Value {
    let template = template.with("/spec/restartPolicy", "Never");
    json!({"parallelism": pods, "completions": pods, "backoffLimit": 0, "template": template})
}

pub fn job(template: Value) -> Value {
    let spec = job_spec(4, template.with("/spec/subdomain", "peers"));
    object("batch/v1", "Job", spec.with("/completionMode", "Indexed"))
}

pub fn cron_job(template: Value) -> Value {
    let spec = json!({"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job(template)["spec"]}});
    object("batch/v1", "CronJob", spec)
}

pub fn replicated_job(name: &str, pods: u32, template: Value) -> Value {
    json!({"name": name, "replicas": 1, "template": {"spec": job_spec(pods, template)}})
}

pub fn jobset(template: Value) -> Value {
    let spec = json!({"replicatedJobs": [replicated_job("workers", 4, template)]});
    object("jobset.x-k8s.io/v1alpha2", "JobSet", spec)
}

pub fn lws(template: Value) -> Value {
    let spec = json!({"leaderWorkerTemplate": {"size": 4, "workerTemplate": template}});
    object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", spec)
}

pub fn deployment(template: Value) -> Value {
    let spec =
        json!({"replicas": 4, "selector": {"matchLabels": {"app": "ml"}}, "template": template});
    object("apps/v1", "Deployment", spec)
}

pub fn stateful_set(template: Value) -> Value {
    deployment(template)
        .with("/kind", "StatefulSet")
        .with("/spec/serviceName", "peers")
        .with("/spec/podManagementPolicy", "Parallel")
}

pub fn pod(template: Value) -> Value {
    template.with("/apiVersion", "v1").with("/kind", "Pod").with("/metadata/name", "train")
}

pub fn pathways_job() -> Value {
    let workers = json!([{"type": "ct6e-standard-4t", "topology": "4x4", "numSlices": 1}]);
    object("pathways-job.pathways.domain/v1", "PathwaysJob", json!({"workers": workers}))
}

pub fn train_job() -> Value {
    let trainer = json!({"numNodes": 4, "resourcesPerNode": {"limits": {"google.com/tpu": 4}}});
    let spec = json!({"runtimeRef": {"name": "jax"}, "trainer": trainer});
    object("trainer.kubeflow.org/v1alpha1", "TrainJob", spec)
}

/// The runtime of [`train_job`].
pub fn runtime(template: Value) -> Value {
    let step = json!({"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"});
    let trainer = json!({"name": "node", "template": {"metadata": {"labels": step}, "spec": {"template": template}}});
    let spec =
        json!({"mlPolicy": {"numNodes": 1}, "template": {"spec": {"replicatedJobs": [trainer]}}});
    object("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime", spec)
        .with("/metadata/name", "jax")
}

/// A leader and three workers.
pub fn llm_service(template: Value) -> Value {
    let spec = json!({
        "model": {"uri": "hf://example/model"},
        "parallelism": {"pipeline": 4},
        "labels": template["metadata"]["labels"],
        "template": template["spec"],
        "worker": template["spec"],
    });
    let service = object("serving.kserve.io/v1alpha2", "LLMInferenceService", spec);
    service.with("/spec/annotations", template["metadata"]["annotations"].clone())
}

pub fn ray_cluster(template: Value) -> Value {
    let head = json!({"rayStartParams": {}, "template": cpu_template()});
    let group = json!({"groupName": "tpu", "replicas": 1, "numOfHosts": 4, "rayStartParams": {}, "template": template});
    object("ray.io/v1", "RayCluster", json!({"headGroupSpec": head, "workerGroupSpecs": [group]}))
}
