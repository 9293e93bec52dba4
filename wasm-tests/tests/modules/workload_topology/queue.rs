//! A workload against the objects of its queue.

use serde_json::{Value, json};
use slicegate_tpu::keys::{ACCELERATOR, KUEUE_QUEUE, SLICE_TOPOLOGY, TOPOLOGY};
use wasm_tests::queue::{QueueCase, cases, objects};
use wasm_tests::workloads::{JOB, deployment, jobset, lws, v6e};
use wasm_tests::{Edit, Subject};

fn said(context: impl IntoIterator<Item = Value>, object: &Value) -> String {
    Subject::new("workload-topology").context(context).create(object).warnings.join("\n")
}

#[test]
fn what_an_empty_queue_could_not_admit_is_warned_of_in_either_version_and_nothing_else() {
    for QueueCase { objects, workload, why } in cases() {
        for version in ["kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"] {
            let said = said(objects.clone().map(|it| it.with("/apiVersion", version)), &workload);
            assert!(
                said.contains("can never admit") != why.is_empty() && said.contains(why),
                "{why}: {said}"
            );
        }
    }
}

#[test]
fn what_is_unknown_or_can_be_borrowed_or_is_admitted_in_parts_fits() {
    let [flavor, queue, local] = objects("team");
    let two = jobset(v6e()).with("/spec/replicatedJobs/0/replicas", 2);
    let queued = |workload: Value| workload.labelled(KUEUE_QUEUE, "team");
    let by_job = two
        .clone()
        .with("/spec/replicatedJobs/0/template/metadata/labels", json!({KUEUE_QUEUE: "team"}));
    for (context, workload) in [
        (vec![local.clone()], queued(two.clone())),
        (vec![local.clone(), queue.clone().with("/spec/cohortName", "all")], queued(two)),
        (vec![local.clone(), queue.clone(), flavor], by_job),
        (vec![local.clone(), queue.clone()], queued(lws(v6e()).with("/spec/replicas", 9))),
        (vec![local, queue], queued(deployment(v6e()).with("/spec/replicas", 40))),
    ] {
        let said = said(context, &workload);
        assert!(!said.contains("can never admit"), "{said}");
    }
}

#[test]
fn a_queue_that_the_job_names_forms_its_dynamic_slice() {
    let template = json!({"annotations": {SLICE_TOPOLOGY: "2x2x4"}});
    let set = jobset(v6e().with("/metadata", template))
        .with(&format!("{JOB}/template/spec/nodeSelector"), json!({ACCELERATOR: "tpu7x"}));
    assert!(said([], &set).contains("formed only for a workload that Kueue has queued"));
    assert_eq!(
        said(
            [],
            &set.with("/spec/replicatedJobs/0/template/metadata/labels", json!({KUEUE_QUEUE: "a"}))
        ),
        ""
    );
}

#[test]
fn a_flavors_labels_are_judged_as_the_selectors_that_they_become() {
    let flavor = |labels| said([], &objects("a")[0].clone().with("/spec/nodeLabels", labels));
    let wrong = flavor(json!({ACCELERATOR: "v6e-256", TOPOLOGY: "16X16"}));
    assert!(
        wrong.contains("spec.nodeLabels")
            && wrong.contains("Write 16x16")
            && wrong.contains("tpu-v6e-slice?"),
        "{wrong}"
    );
    for right in [
        json!({ACCELERATOR: "tpu-v6e-slice", TOPOLOGY: "16x16"}),
        json!({ACCELERATOR: "tpu7x"}),
        json!({TOPOLOGY: "2x4"}),
        json!({ACCELERATOR: "tpu-v6e-slice", TOPOLOGY: "2x2", "node.kubernetes.io/instance-type": "ct6e-standard-4t"}),
        json!({"pool": "cpus"}),
    ] {
        assert_eq!(flavor(right), "");
    }
}
