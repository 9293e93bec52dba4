//! Settings and objects for unit tests.

use serde_json::{Value, json};
use slicegate_tpu::keys;

use crate::settings::ProvisionerSettings;

pub const KEY: &str = "bfcf5ebea76efcf5a9add9af4c26c7d637c630a1";

pub fn try_settings(overrides: &[(&str, &str)]) -> anyhow::Result<ProvisionerSettings> {
    let base = [
        ("GKE_CREDENTIALS", "anonymous"),
        ("GKE_ENDPOINT", "http://127.0.0.1:1"),
        ("GCP_PROJECT_ID", "project"),
        ("GCP_CLUSTER", "cluster"),
        ("GCP_CLUSTER_LOCATION", "us-east5"),
        ("GCP_ZONE", "us-east5-b"),
    ];
    ProvisionerSettings::read(&|name| {
        let found = overrides.iter().chain(&base).find(|(variable, _)| *variable == name);
        found.map(|(_, value)| value.into())
    })
}

pub fn settings(overrides: &[(&str, &str)]) -> ProvisionerSettings {
    try_settings(overrides).unwrap()
}

/// The first pod of Job `default/train-workers-0`, which the scheduler could not place.
pub fn pod(accelerator: &str, topology: &str, chips: u64) -> Value {
    json!({
        "metadata": {
            "namespace": "default",
            "name": "train-workers-0-0",
            "uid": "1",
            "labels": {"jobset.sigs.k8s.io/jobset-name": "train", keys::JOBSET_JOB_KEY: KEY},
            "annotations": {
                "jobset.sigs.k8s.io/jobset-name": "train",
                "batch.kubernetes.io/job-completion-index": "0",
            },
            "ownerReferences": [{"kind": "Job", "name": "train-workers-0", "controller": true}],
        },
        "spec": {
            "nodeSelector": {keys::ACCELERATOR: accelerator, keys::TOPOLOGY: topology, "job-key": KEY},
            "containers": [{"resources": {"requests": {keys::TPU_RESOURCE: chips.to_string()}}}],
        },
        "status": {
            "phase": "Pending",
            "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}],
        },
    })
}

/// [`pod`] for four hosts of v6e, with the entries of `extra` added to the map at `pointer`.
pub fn pod_with(pointer: &str, extra: Value) -> Value {
    let mut pod = pod("tpu-v6e-slice", "4x4", 4);
    let map = pod.pointer_mut(pointer).unwrap().as_object_mut().unwrap();
    map.extend(extra.as_object().unwrap().clone());
    pod
}
