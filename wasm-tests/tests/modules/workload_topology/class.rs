//! Pods that leave their shape to a ComputeClass.

use serde_json::{Value, json};
use slicegate_harness::ray::{Group, env};
use slicegate_tpu::keys::COMPUTE_CLASS;
use wasm_tests::workloads::{JOB, jobset, ray_cluster, v6e};
use wasm_tests::{Edit, Subject};

fn with_class(policy: &str, topologies: &[&str]) -> Subject {
    let priority =
        |topology| json!({"tpu": {"type": "tpu-v6e-slice", "count": 4, "topology": topology}});
    let spec = json!({"priorities": Value::from_iter(topologies.iter().map(priority))});
    let class = json!({"apiVersion": "cloud.google.com/v1", "kind": "ComputeClass", "metadata": {"name": "tpus"}, "spec": spec});
    Subject::new(policy).context([class])
}

fn classed(pod: Value) -> Value {
    pod.with("/spec/nodeSelector", json!({COMPUTE_CLASS: "tpus"}))
}

#[test]
fn each_shape_of_the_class_is_held_against_the_pods_and_none_denies() {
    let set = jobset(classed(v6e()));
    let judged =
        |topologies: &[&str], set: &Value| with_class("workload-topology", topologies).create(set);
    assert_eq!(judged(&["4x4", "4x4"], &set).warnings, [""; 0]);
    judged(&["4x8"], &set).assert_warned(r#"The ComputeClass "tpus" gives tpu-v6e-slice 4x8."#);
    let mixed = judged(&["4x4", "8x8"], &set);
    mixed.assert_warned("needs 16 pods");
    mixed.assert_warned("may give tpu-v6e-slice 8x8");
    let command = json!(["python3", "-m", "MaxText.train", "ici_fsdp_parallelism=8"]);
    let training = set.with(&format!("{JOB}/template/spec/containers/0/command"), command);
    judged(&["4x4"], &training).assert_warned("a slice has 16 devices");
}

#[test]
fn a_ray_pod_gets_its_peers_where_all_priorities_agree_and_keeps_its_selector() {
    let said = with_class("ray-topology", &["4x4"])
        .create(&ray_cluster(classed(v6e())))
        .warnings
        .join("\n");
    assert!(!said.contains("gke-tpu-topology"), "{said}");

    let pod = classed(Group::new("ml", 4).indexed_pod(0, 3));
    let answer = with_class("tpu-pod", &["4x4"]).create(&pod);
    assert_eq!(env(answer.admitted(), "TPU_WORKER_HOSTNAMES").unwrap().split(',').count(), 4);
    assert_eq!(answer.admitted()["spec"]["nodeSelector"], pod["spec"]["nodeSelector"]);
    with_class("tpu-pod", &["4x4", "8x8"])
        .create(&pod)
        .assert_denied("the number of hosts in the slice is unknown");
}
