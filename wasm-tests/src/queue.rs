//! Kueue's objects, and workloads that they can or cannot admit.

use serde_json::{Value, json};
use slicegate_tpu::keys::{ACCELERATOR, KUEUE_QUEUE, SPOT, TPU_RESOURCE};

use crate::Edit;
use crate::workloads::{JOB, jobset, replicated_job, v6e};

pub const VERSION: &str = "kueue.x-k8s.io/v1beta2";
const QUOTA: &str = "/spec/resourceGroups/0/flavors/0/resources/0";

/// A flavor, a ClusterQueue with 16 chips of it and a LocalQueue, which all have this name.
pub fn objects(name: &str) -> [Value; 3] {
    let flavor = json!({"name": name, "resources": [{"name": TPU_RESOURCE, "nominalQuota": 16}]});
    let groups = json!([{"coveredResources": [TPU_RESOURCE], "flavors": [flavor]}]);
    [
        ("ResourceFlavor", json!({"nodeLabels": {ACCELERATOR: "tpu-v6e-slice"}})),
        ("ClusterQueue", json!({"namespaceSelector": {}, "resourceGroups": groups})),
        ("LocalQueue", json!({"clusterQueue": name})),
    ]
    .map(|(kind, spec)| json!({"apiVersion": VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}))
}

pub struct QueueCase {
    pub objects: [Value; 3],
    pub workload: Value,
    /// A part of the finding. Empty where the queue can admit it.
    pub why: &'static str,
}

/// Each has a queue of its own.
pub fn cases() -> Vec<QueueCase> {
    // The flavor, the ClusterQueue and the JobSet, which has one slice of 16 chips.
    type Change = fn([Value; 3]) -> [Value; 3];
    fn twice(set: Value) -> Value {
        set.with("/spec/replicatedJobs/0/replicas", 2)
    }
    fn in_pod(set: Value, path: &str, value: Value) -> Value {
        set.with(&format!("{JOB}/template/spec/{path}"), value)
    }
    fn tainted(flavor: Value) -> Value {
        flavor.with("/spec/nodeTaints", json!([{"key": "spot", "effect": "NoSchedule"}]))
    }
    fn tolerations() -> Value {
        json!([{"key": "spot", "operator": "Exists"}])
    }
    let changes: [(Change, &str); 12] = [
        (|all| all, ""),
        (
            |[f, q, set]| {
                [f, q, in_pod(set, "containers/0/resources/requests", json!({"cpu": "100"}))]
            },
            "does not cover cpu",
        ),
        (
            |[f, q, set]| [f, q, in_pod(set, "containers/0/resources/limits/memory", json!("1Gi"))],
            "does not cover memory",
        ),
        (
            |[f, q, set]| {
                [f.with("/spec/nodeLabels", json!({ACCELERATOR: "tpu-v5p-slice"})), q, set]
            },
            "no flavor for google.com/tpu",
        ),
        (|[f, q, set]| [f.with("/spec/nodeLabels", json!({SPOT: "true"})), q, set], ""),
        (|[f, q, set]| [tainted(f), q, set], "no flavor for google.com/tpu"),
        (|[f, q, set]| [tainted(f), q, in_pod(set, "tolerations", tolerations())], ""),
        (|[f, q, set]| [tainted(f).with("/spec/tolerations", tolerations()), q, set], ""),
        (
            |[f, q, set]| [f, q, twice(set)],
            "needs 32 of google.com/tpu at once, and the quota for its nodes is 16",
        ),
        (|[f, q, set]| [f, q.with(&format!("{QUOTA}/nominalQuota"), 32), twice(set)], ""),
        (
            |[f, q, set]| {
                [
                    f,
                    q.with("/spec/cohortName", "all").with(&format!("{QUOTA}/borrowingLimit"), 8),
                    twice(set),
                ]
            },
            "the quota for its nodes is 24",
        ),
        (
            |[f, q, set]| {
                [
                    f,
                    q,
                    set.with(
                        "/spec/replicatedJobs",
                        json!(["a", "b"].map(|it| replicated_job(it, 4, v6e()))),
                    ),
                ]
            },
            "needs 32 of google.com/tpu at once",
        ),
    ];
    let cases = changes.into_iter().enumerate().map(|(number, (change, why))| {
        let name = format!("queue-{number}");
        let [flavor, queue, local] = objects(&name);
        let set = jobset(v6e())
            .with("/metadata/name", name.as_str())
            .labelled(KUEUE_QUEUE, name.as_str());
        let [flavor, queue, workload] = change([flavor, queue, set]);
        QueueCase { objects: [flavor, queue, local], workload, why }
    });
    cases.collect()
}
