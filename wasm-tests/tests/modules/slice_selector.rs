//! The built `slice-selector` module, and what the other modules make of Slices.

use serde_json::{Value, json};
use wasm_tests::workloads::{JOB, jobset, lws, pod, template};
use wasm_tests::{Edit, Subject};

const INJECT: &str = "tpu-provisioner.cloud.google.com/inject-slice-selector";
const MODE: &str = "tpu-provisioner.cloud.google.com/slice-autoprovisioning";
const SELECTION: &str = "tpu-provisioner.cloud.google.com/slice-selection";
const SLICE: &str = "cloud.google.com/gke-tpu-slice";
const TOPOLOGY: &str = "cloud.google.com/gke-tpu-topology";
const TOPOLOGY_SELECTOR: &str = "/spec/nodeSelector/cloud.google.com~1gke-tpu-topology";
const UID: &str = "01234567-89ab";

fn on_slice(topology: &str) -> Value {
    template("tpu7x", "")
        .without(TOPOLOGY_SELECTOR)
        .annotated(TOPOLOGY, topology)
        .labelled(INJECT, "true")
}

fn asking(workload: Value) -> Value {
    let metadata =
        json!({"name": "train", "namespace": "default", "uid": UID, "labels": {MODE: "sync"}});
    workload.with("/metadata", metadata)
}

fn job(replicated_job: &str) -> Value {
    let marks =
        [("jobset-name", "train"), ("jobset-uid", UID), ("job-index", "1"), ("job-key", "k")];
    let marks = marks.into_iter().chain([("replicatedjob-name", replicated_job)]);
    let job = wasm_tests::workloads::job(on_slice("2x2x4")).labelled(INJECT, "true");
    marks.fold(job, |job, (key, value)| job.labelled(&format!("jobset.sigs.k8s.io/{key}"), value))
}

fn selected(job: &Value) -> &Value {
    &job["spec"]["template"]["spec"]["nodeSelector"][SLICE]
}

fn policy() -> Subject {
    Subject::new("slice-selector")
}

#[test]
fn a_job_gets_its_selector_once_under_either_host_and_again_if_a_resume_drops_it() {
    let admitted = policy().create(&job("w")).admitted().clone();
    assert_eq!(selected(&admitted), "js-train-01234567-w-1");
    assert_eq!(policy().create_as_kubewarden(&job("w")).admitted(), &admitted);
    assert!(!policy().create(&admitted).changed);
    let suspended = admitted.clone().with("/spec/suspend", true);
    assert_eq!(policy().update(&suspended, &job("w")).admitted(), &admitted);
    policy().create(&job("w").labelled(INJECT, "false")).assert_skipped("is not \"true\"");
}

#[test]
fn a_job_selects_the_older_name_if_its_jobset_has_kept_those() {
    let set = asking(jobset(on_slice("2x2x4"))).with("/spec/replicatedJobs/0/name", "coordinators");
    let name =
        |set| selected(policy().context([set]).create(&job("coordinators")).admitted()).clone();
    assert_eq!(name(set.clone()), "js-train-01234567-coordina-1");
    let older = "js-train-01234567-coordinato-1";
    assert_eq!(name(set.annotated("slicegate.io/long-slice-names", older)), older);
}

#[test]
fn a_leader_and_its_workers_get_one_slice_before_their_own_webhook_has_labelled_them() {
    let member = |name: &str, key: &str, value: &str| {
        pod(on_slice("2x2x4"))
            .with("/metadata/name", name)
            .labelled(INJECT, "true")
            .labelled("leaderworkerset.sigs.k8s.io/name", "train")
            .labelled(&format!("leaderworkerset.sigs.k8s.io/{key}"), value)
    };
    let subject = policy().context([asking(lws(on_slice("2x2x4")))]);
    for pod in [member("train-2", "worker-index", "0"), member("train-2-3", "group-index", "2")] {
        assert_eq!(
            subject.create(&pod).admitted()["spec"]["nodeSelector"][SLICE],
            "lws-train-01234567-worker-2"
        );
    }
    subject
        .create(&member("train-x", "group-index", "f00"))
        .assert_denied("its group has no number");
    let leader = member("train-2", "worker-index", "0");
    policy().create(&leader).assert_warned("no LeaderWorkerSet asks for a Slice for it");
    policy().may_read(&[]).create(&leader).assert_denied("its LeaderWorkerSet cannot be read");
}

#[test]
fn a_sync_jobset_is_suspended_from_the_start_unless_another_decides_that() {
    let set = asking(jobset(on_slice("2x2x4")));
    let held =
        set.clone().with("/spec/suspend", true).annotated("slicegate.io/suspended-for-slices", "1");
    assert_eq!(policy().create(&set).admitted(), &held);
    for other in [
        held,
        set.clone().with("/spec/suspend", true),
        set.clone().labelled("kueue.x-k8s.io/queue-name", "q"),
        set.labelled(MODE, "async"),
    ] {
        assert!(!policy().create(&other).changed, "{other}");
    }
}

#[test]
fn job_key_leaves_the_jobs_of_slices_alone() {
    let selecting = job("w").with(&format!("/spec/template{TOPOLOGY_SELECTOR}"), "2x2x4");
    Subject::new("job-key").create(&selecting).assert_skipped("runs on a Slice");
    let plain = selecting.labelled(INJECT, "false");
    assert!(Subject::new("job-key").create(&plain).changed);
    for of_scheduler in [
        plain.clone().with("/spec/template/spec/schedulerName", "slice-scheduler"),
        plain.clone().with("/spec/template/metadata/labels", json!({SLICE: "s"})),
        plain.clone().labelled("cloud.google.com/slice-prefix", "p"),
        plain.labelled("cloud.google.com/gke-tpu-accelerator", "tpu7x").labelled(TOPOLOGY, "2x2x4"),
    ] {
        let answer = Subject::new("job-key").create(&of_scheduler);
        assert!(!answer.changed, "{of_scheduler}");
    }
}

#[test]
fn the_selection_and_the_count_are_checked_against_the_annotated_topology() {
    let check = |set: Value| Subject::new("workload-topology").create(&set);
    let set = |topology, selection: &str| {
        let set = asking(jobset(on_slice(topology))).with("/spec/replicatedJobs/0/name", "w");
        set.annotated(SELECTION, selection)
    };
    check(set("2x2x4", r#"{"w": [["a"]]}"#)).admitted();
    check(set("2x2x4", r#"{"w": [["a"]"#)).assert_denied("is not JSON");
    check(set("4x4x8", r#"{"w": [["a", "b"]]}"#)).assert_denied("needs 32 pods");
    check(asking(lws(on_slice("2x2x4"))).annotated(SELECTION, r#"[["a"], ["a"]]"#))
        .assert_denied("twice");
    check(jobset(on_slice("2x2x4"))).assert_warned("gke-tpu-topology\"] is not set");
}

#[test]
fn the_counts_of_the_slice_schedulers_workloads_are_checked_by_their_labels() {
    let set = |topology: &str| {
        let labels = json!({"cloud.google.com/gke-tpu-accelerator": "tpu7x", TOPOLOGY: topology});
        jobset(template("", "").without("/spec/nodeSelector"))
            .with(
                "/metadata",
                json!({"name": "train", "labels": {"cloud.google.com/slice-prefix": "p"}}),
            )
            .with("/spec/replicatedJobs/0/template/metadata", json!({"labels": labels}))
            .with("/spec/replicatedJobs/0/replicas", 2)
            .with(&format!("{JOB}/backoffLimit"), 0)
    };
    Subject::new("workload-topology").create(&set("4x4x8")).assert_denied("needs 32 pods");
    assert_eq!(Subject::new("workload-topology").create(&set("2x2x4")).warnings, [""; 0]);
}
