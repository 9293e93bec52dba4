use serde_json::{Value, json};
use slicegate_kit::Severity;
pub use wasm_tests::workloads::*;
use wasm_tests::{Answer, Subject};

pub use crate::fixtures::{ACCELERATOR, Edit, STATED_HOSTS, TOPOLOGY, variables};

pub const SLICE_TOPOLOGY: &str = "cloud.google.com/gke-tpu-slice-topology";
pub const SUBGROUP_EXCLUSIVE: &str = "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology";
pub const QUEUE: &str = "kueue.x-k8s.io/queue-name";
pub const CHIPS: &str = "/spec/containers/0/resources/limits/google.com~1tpu";
pub const ENV: &str = "/spec/containers/0/env";
pub const ARGS: &str = "/spec/containers/0/args";

pub fn subject() -> Subject {
    Subject::new("workload-topology")
}

pub fn check(object: &Value) -> Answer {
    subject().create(object)
}

pub trait Judged {
    /// It has one finding, of that severity and code, which says `text`.
    fn has(&self, severity: Severity, code: &str, text: &str);

    fn is_clean(&self);

    #[track_caller]
    fn is_denied(&self, code: &str, text: &str) {
        self.has(Severity::Error, code, text);
    }

    #[track_caller]
    fn is_warned(&self, code: &str, text: &str) {
        self.has(Severity::Warning, code, text);
    }
}

impl Judged for Answer {
    #[track_caller]
    fn has(&self, severity: Severity, code: &str, text: &str) {
        let [only] = &self.findings[..] else { panic!("not one finding: {:#?}", self.findings) };
        let found = (only.severity, only.code.as_ref().map(|code| code.as_str()));
        assert_eq!(found, (severity, Some(code)), "{}", only.text());
        match severity {
            Severity::Error => self.assert_denied(text),
            _ => self.assert_warned(text),
        }
    }

    #[track_caller]
    fn is_clean(&self) {
        assert!(self.allowed && !self.changed && self.findings.is_empty(), "{:#?}", self.findings);
    }
}

impl Judged for Value {
    #[track_caller]
    fn has(&self, severity: Severity, code: &str, text: &str) {
        check(self).has(severity, code, text);
    }

    #[track_caller]
    fn is_clean(&self) {
        check(self).is_clean();
    }
}

pub trait Shape: Edit {
    /// Edits the first JobSpec of a JobSet.
    fn in_job(self, key: &str, value: impl Into<Value>) -> Self {
        self.with(&format!("{JOB}/{key}"), value)
    }

    fn pods(self, count: u32) -> Self {
        self.in_job("parallelism", count).in_job("completions", count)
    }

    /// Gives a JobSet that many slices, each on its own pool.
    fn slices(self, count: u32) -> Self {
        self.with("/spec/replicatedJobs/0/replicas", count).annotated(JOBSET_EXCLUSIVE, NODE_POOL)
    }

    fn in_group(self, key: &str, value: impl Into<Value>) -> Self {
        self.with(&format!("{GROUP}/{key}"), value)
    }

    fn subgroups(self, size: u32, each: u32) -> Self {
        self.in_group("size", size)
            .in_group("subGroupPolicy/subGroupSize", each)
            .annotated(SUBGROUP_EXCLUSIVE, NODE_POOL)
    }

    fn env(self, name: &str, value: &str) -> Self {
        self.with(ENV, variables(&[(name, value)]))
    }

    /// A variable that is taken from one of the pod's labels.
    fn env_from(self, name: &str, label: &str) -> Self {
        let field = json!({"fieldPath": format!("metadata.labels['{label}']")});
        self.with(ENV, json!([{"name": name, "valueFrom": {"fieldRef": field}}]))
    }

    fn named(self, length: usize) -> Self {
        self.with("/metadata/name", "n".repeat(length))
    }

    fn probed(self) -> Self {
        self.with("/spec/containers/0/readinessProbe", json!({"tcpSocket": {"port": 80}}))
    }
}

impl Shape for Value {}

/// A leader with no chips, on the workers' nodes.
pub fn cpu_leader() -> Value {
    v6e().without("/spec/containers/0/resources")
}

/// For the kinds in which nothing else gives IDs.
pub fn numbered() -> Value {
    v6e().env_from("TPU_WORKER_ID", "apps.kubernetes.io/pod-index")
}

pub fn dynamic(topology: &str) -> Value {
    template("tpu7x", "").without(TOPOLOGY).annotated(SLICE_TOPOLOGY, topology)
}

pub fn pathways_worker() -> Value {
    v6e().with(ARGS, json!(["--resource_manager_address=head:29001"]))
}

pub fn two_containers(template: Value) -> Value {
    let half = |name| json!({"name": name, "image": "jax", "resources": {"limits": {"google.com/tpu": 2}}});
    template.with("/spec/containers", json!([half("a"), half("b")]))
}
