//! JobSets, Jobs and pods as their controllers write them. Neither controller runs in tests.

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Objects};

pub const API_VERSION: &str = "jobset.x-k8s.io/v1alpha2";
pub const TOPOLOGY: &str = "cloud.google.com/gke-tpu-topology";
pub const ACCELERATOR: &str = "cloud.google.com/gke-tpu-accelerator";

#[derive(Clone)]
pub struct JobSet {
    cluster: &'static Cluster,
    namespace: String,
    resource: String,
    pub name: String,
    pub jobs: usize,
    pub chips: u64,
    pub selector: Value,
    pub tolerations: Value,
    pub labels: Value,
    pub annotations: Value,
    /// In place of the true key of each Job.
    pub forged_key: Option<String>,
}

impl JobSet {
    pub fn new(cluster: &'static Cluster, namespace: &str, name: &str, resource: &str) -> Self {
        Self {
            cluster,
            namespace: namespace.into(),
            resource: resource.into(),
            name: name.into(),
            jobs: 1,
            chips: 4,
            selector: json!({ACCELERATOR: "tpu-v6e-slice", TOPOLOGY: "2x4"}),
            tolerations: json!([]),
            labels: json!({}),
            annotations: json!({}),
            forged_key: None,
        }
    }

    pub fn selecting(mut self, key: &str, value: &str) -> Self {
        self.selector[key] = value.into();
        self
    }

    /// Each key is without its prefix, `cloud.google.com/`.
    pub fn on_gke(self, selectors: &[(&str, &str)]) -> Self {
        let add = |it: Self, (key, value): &(&str, &str)| {
            it.selecting(&format!("cloud.google.com/{key}"), value)
        };
        selectors.iter().fold(self, add)
    }

    pub fn tolerating_spot(mut self) -> Self {
        self.tolerations = json!([{"key": "cloud.google.com/gke-spot", "operator": "Exists"}]);
        self
    }

    /// `key` is without its prefix, `tpu-provisioner.cloud.google.com/`.
    pub fn annotated(mut self, key: &str, value: &str) -> Self {
        self.annotations[format!("tpu-provisioner.cloud.google.com/{key}")] = value.into();
        self
    }

    pub fn job_name(&self, job: usize) -> String {
        format!("{}-workers-{job}", self.name)
    }

    pub fn pod_name(&self, job: usize, index: usize) -> String {
        format!("{}-{index}", self.job_name(job))
    }

    pub fn key(&self, job: usize) -> String {
        let name = format!("{}/{}", self.namespace, self.job_name(job));
        self.forged_key.clone().unwrap_or(sha1_smol::Sha1::from(name).digest().to_string())
    }

    pub fn pool(&self, job: usize) -> String {
        format!("{}-{}", self.name, &self.key(job)[..12])
    }

    pub fn pods(&self) -> Objects<'static> {
        self.cluster.pods(&self.namespace)
    }

    pub fn jobsets(&self) -> Objects<'static> {
        self.cluster.objects(API_VERSION, "JobSet", &self.namespace)
    }

    fn pod_spec(&self) -> Value {
        let mut limits = json!({&self.resource: "1"});
        limits["google.com/tpu"] = self.chips.to_string().into();
        json!({
            "restartPolicy": "Never",
            "nodeSelector": self.selector,
            "tolerations": self.tolerations,
            "containers": [{"name": "train", "image": "train", "resources": {"limits": limits}}],
        })
    }

    /// Creates the JobSet alone.
    pub fn create(&self) {
        let template = json!({"spec": {"template": {"spec": self.pod_spec()}}});
        let group = json!({"name": "workers", "replicas": self.jobs, "template": template});
        self.cluster.create(&json!({
            "apiVersion": API_VERSION,
            "kind": "JobSet",
            "metadata": {"namespace": self.namespace, "name": self.name},
            "spec": {"replicatedJobs": [group]},
        }));
    }

    /// A Job of two pods, before admission.
    pub fn job(&self, job: usize) -> Value {
        let mut marks = json!({"labels": self.labels, "annotations": self.annotations});
        for map in ["labels", "annotations"] {
            marks[map]["jobset.sigs.k8s.io/jobset-name"] = self.name.clone().into();
            marks[map]["jobset.sigs.k8s.io/job-key"] = self.key(job).into();
        }
        let template = json!({"metadata": marks, "spec": self.pod_spec()});
        marks["namespace"] = self.namespace.clone().into();
        marks["name"] = self.job_name(job).into();
        let spec = json!({
            "completionMode": "Indexed", "completions": 2, "parallelism": 2, "template": template,
        });
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": marks, "spec": spec})
    }

    pub fn pod_of(job: &Value, index: usize) -> Value {
        let (mut pod, owner) = (job["spec"]["template"].clone(), &job["metadata"]);
        (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
        let metadata = &mut pod["metadata"];
        metadata["namespace"] = owner["namespace"].clone();
        metadata["name"] = format!("{}-{index}", owner["name"].as_str().unwrap()).into();
        metadata["annotations"]["batch.kubernetes.io/job-completion-index"] =
            index.to_string().into();
        metadata["ownerReferences"] = json!([{
            "apiVersion": "batch/v1", "kind": "Job", "name": owner["name"], "controller": true,
            "uid": owner["uid"].as_str().unwrap_or("00000000-0000-4000-8000-000000000001"),
        }]);
        pod
    }

    /// A pod as it is after the job-key policy.
    pub fn pod(&self, job: usize, index: usize) -> Value {
        let mut pod = Self::pod_of(&self.job(job), index);
        pod["spec"]["nodeSelector"]["job-key"] = self.key(job).into();
        pod
    }

    /// Creates the Job's first pod, or a new one in its place, and finds it unschedulable.
    pub fn pend(&self, job: usize) {
        self.pend_as(job, &self.pod(job, 0));
    }

    pub fn pend_as(&self, job: usize, pod: &Value) {
        self.pods().delete_now(&self.pod_name(job, 0));
        self.cluster.create(pod);
        let verdict = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
        self.pods().patch_status(&self.pod_name(job, 0), &json!({"conditions": [verdict]}));
    }

    pub fn submit(&self) {
        self.create();
        (0..self.jobs).for_each(|job| self.pend(job));
    }

    /// Adds a second pod of the first Job, on the second node of its pool. Gives its name.
    pub fn occupy(&self) -> String {
        let mut pod = self.pod(0, 1);
        pod["spec"]["nodeName"] = format!("{}-1", self.pool(0)).into();
        self.cluster.create(&pod);
        self.pod_name(0, 1)
    }

    /// Sets a condition such as `Completed`.
    pub fn mark(&self, kind: &str, since: &str) {
        let condition = json!({
            "type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": since,
        });
        self.jobsets().patch_status(&self.name, &json!({"conditions": [condition], "restarts": 0}));
    }

    /// As Kueue does: the JobSet is suspended, and its pods go.
    pub fn evict(&self) {
        self.jobsets().patch(&self.name, &json!({"spec": {"suspend": true}}));
        self.mark("Suspended", "2020-01-01T00:00:00Z");
        self.pods().delete_now(&self.pod_name(0, 0));
    }

    pub fn complete(&self) {
        self.mark("Completed", "2026-01-01T00:00:00Z");
    }

    pub fn delete(&self) {
        self.jobsets().delete(&self.name);
    }
}
