//! `run` and `plan` on the kinds that are not Ray's.

use serde_json::{Value, json};
use slicegate_harness::Scratch;
use slicegate_harness::ray::env;
use wasm_tests::Edit;
use wasm_tests::workloads::*;

use crate::support::{Output, piped, slicegate, stream};

fn plan(objects: &[Value], flags: &[&str]) -> Output {
    piped(stream(objects), &[&["plan"], flags].concat())
}

fn codes(entry: &Value) -> Vec<&str> {
    let findings = entry["findings"].as_array().unwrap().iter();
    findings.map(|finding| finding["code"].as_str().unwrap()).collect()
}

#[test]
fn a_jobsets_jobs_go_through_job_key_and_gkes_values_are_only_expected() {
    slicegate(&["plan", "examples/jobset.yaml"]).exits(0).prints(
        "slice train-workers-1: 4 hosts, 16 chips, tpu-v6e-slice 4x4, multislice ID 1
  WORKER ID  CHIPS  HOSTNAME
  0          4      train-workers-1-0.train
  1          4      train-workers-1-1.train
  2          4      train-workers-1-2.train
  3          4      train-workers-1-3.train
  The IDs are expected from GKE's own webhook.
",
    );
    let entries = slicegate(&[
        "plan",
        "examples/jobset.yaml",
        "--policy=workload-topology",
        "--policy=job-key",
        "-ojson",
    ])
    .exits(0)
    .entries();
    let kinds: Vec<_> = entries.iter().map(|entry| entry["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, [&["JobSet", "Job"][..], &["Pod"; 4], &["Job"], &["Pod"; 4]].concat());
    assert_eq!(
        [&entries[0]["checkedBy"], &entries[1]["checkedBy"]],
        [&json!(["workload-topology"]), &json!(["job-key"])]
    );

    let (pod, expected) = (&entries[3]["object"], &entries[3]["expected"]);
    assert_eq!(pod["spec"]["nodeSelector"]["job-key"], "bfcf5ebea76efcf5a9add9af4c26c7d637c630a1");
    assert_eq!((env(pod, "TPU_WORKER_ID"), &expected["TPU_WORKER_ID"]), (None, &json!(["1"])));
    assert!(
        expected["TPU_WORKER_HOSTNAMES"].as_str().unwrap().ends_with(",train-workers-0-3.train")
    );
}

#[test]
fn every_kind_shows_its_slices() {
    let field = json!({"fieldPath": "metadata.labels['apps.kubernetes.io/pod-index']"});
    let id = json!([{"name": "TPU_WORKER_ID", "valueFrom": {"fieldRef": field}}]);
    let single = || template("tpu-v6e-slice", "2x2");
    let subgroups = lws(v6e())
        .with(&format!("{GROUP}/size"), 8)
        .with(&format!("{GROUP}/subGroupPolicy/subGroupSize"), 4);
    for (objects, slices, line) in [
        (vec![job(v6e())], 1, "  3          4      train-3.peers"),
        (vec![job(single())], 4, "slice train-3: 1 host, 4 chips"),
        (vec![cron_job(v6e())], 1, "  3          4      train-30000000-3.peers"),
        (
            vec![lws(v6e())],
            1,
            "  0          4      train-0.train\n  1          4      train-0-1.train",
        ),
        (
            vec![subgroups],
            2,
            "slice train-0/1: 4 hosts, 16 chips, tpu-v6e-slice 4x4\n  WORKER ID  CHIPS  HOSTNAME\n  0          4      train-0-4.train",
        ),
        (
            vec![stateful_set(v6e().with("/spec/containers/0/env", id))],
            1,
            "  3          4      train-3.peers",
        ),
        (vec![deployment(single())], 4, ": 1 host, 4 chips, tpu-v6e-slice 2x2"),
        (vec![pod(single())], 1, "slice train: 1 host"),
        (vec![pathways_job().with("/spec/workers/0/numSlices", 2)], 2, "train-worker-1-3.train"),
        (vec![runtime(v6e()), train_job()], 1, "  3          4      train-node-0-3.train"),
    ] {
        let output = plan(&objects, &[]).exits(0).prints(line);
        assert_eq!(output.stdout.matches("\nslice ").count(), slices, "{}", output.stdout);
    }
}

#[test]
fn it_says_why_a_workload_has_no_pods() {
    plan(&[jobset(v6e()).with("/spec/suspend", true)], &[])
        .exits(0)
        .prints("once it is resumed")
        .prints("slice train-workers-0");
    plan(&[lws(v6e()).with("/spec/replicas", 0)], &[]).exits(0).prints("paused at 0 pods");
    plan(&[train_job()], &[])
        .exits(0)
        .prints("not checked TrainJob")
        .prints("give it with --context");
    plan(&[lws(v6e()).with("/spec/replicas", 40_000)], &[]).exits(2).complains("limit of 150000");
    plan(&[deployment(cpu_template())], &[]).exits(2).complains("workload that asks for TPUs");
    let odd = job(v6e().with("/spec/containers/0/env", "A=b"));
    plan(&[odd], &[]).exits(2).complains("spec.containers[0].env is a string, but must be a list");
}

#[test]
fn what_nothing_looked_at_is_counted_apart() {
    let wrapper = object(
        "workload.codeflare.dev/v1beta2",
        "AppWrapper",
        json!({"components": [{"template": job(v6e())}]}),
    );
    let objects = [
        jobset(v6e()),
        deployment(cpu_template()),
        deployment(v6e()).with("/kind", "DaemonSet"),
        wrapper,
    ];
    piped(stream(&objects), &["run"])
        .exits(0)
        .prints("not checked Deployment default/train")
        .prints("cannot judge the kind \"AppWrapper\"")
        .prints("4 objects: 1 admitted (0 changed), 0 denied, 3 not checked.");
    let entries = piped(stream(&objects), &["run", "-o", "json"]).entries();
    let checked: Vec<_> = entries.iter().map(|entry| entry["checkedBy"].clone()).collect();
    assert_eq!(checked, [json!(["workload-topology"]), json!([]), json!([]), json!([])]);
    assert_eq!(entries.iter().flat_map(codes).collect::<Vec<_>>(), ["unchecked-workload"]);

    let old = jobset(v6e()).with("/apiVersion", "jobset.x-k8s.io/v1alpha1");
    plan(&[old], &[]).exits(0).prints("Use apiVersion: jobset.x-k8s.io/v1alpha2.");
}

#[test]
fn kustomize_files_get_a_hint_and_no_denial() {
    let kustomization =
        json!({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"});
    let patch = lws(v6e().without("/spec/containers/0/image")).without(&format!("{GROUP}/size"));
    for command in ["run", "plan"] {
        let entries =
            piped(stream([&kustomization, &patch]), &[command, "-o", "json"]).exits(0).entries();
        assert_eq!(entries.iter().map(codes).collect::<Vec<_>>(), [["unrendered"]; 2]);
        assert!(entries[1]["warnings"][0].as_str().unwrap().contains("kubectl kustomize"));
    }
}

#[test]
fn a_patch_that_looks_whole_is_known_by_its_kustomization() {
    let files = Scratch::new();
    let patch = files.write("patch.json", lws(v6e()).without(&format!("{GROUP}/size")).to_string());
    let run = |file: &std::path::Path| slicegate(&["run", file.to_str().unwrap()]);
    run(&patch).exits(1).prints("size is not set");
    let kustomization = files.write("kustomization.yaml", "patches: [{path: ./patch.json}]");
    run(&patch).exits(0).prints("A Kustomization lists this as a patch").prints("not checked");
    run(&kustomization).exits(2).complains("kubectl kustomize");
}
