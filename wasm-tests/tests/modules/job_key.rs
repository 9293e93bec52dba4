use serde_json::{Value, json};
use wasm_tests::Subject;

use crate::fixtures::*;

const KEY: &str = "bfcf5ebea76efcf5a9add9af4c26c7d637c630a1";
const SELECTOR: &str = "/spec/template/spec/nodeSelector";
const OPT_OUT: &str = "tpu-provisioner.cloud.google.com~1disable-autoprovisioning";

fn subject(settings: Value) -> Subject {
    Subject::new("job-key").settings(settings)
}

fn selecting(job: Value, key: &str, value: &str) -> Value {
    job.with(&format!("{SELECTOR}/{}", key.replace('/', "~1")), value)
}

#[test]
fn the_key_is_the_hash_of_namespace_and_name_and_nothing_else_changes() {
    for (job, key) in [
        (job(), KEY),
        (selecting(job(), "job-key", "old"), KEY),
        (
            job().with("/metadata/name", "train-workers-1"),
            "f7cd59a344a70b9510e91bf1b6f8a70533d949ef",
        ),
        (job().with("/metadata/namespace", "team-a"), "a3f1c52992af8e7a3ea54dd7ed60494bfd07cd13"),
    ] {
        assert_eq!(subject(json!({})).create(&job).admitted(), &selecting(job, "job-key", key));
    }
    subject(json!({})).create(&selecting(job(), "job-key", KEY)).assert_skipped("already right");
}

fn reserved(job: Value) -> Value {
    let selectors = [("gke-spot", "true"), ("reservation-name", "r"), ("reservation-project", "p")];
    selectors
        .iter()
        .fold(job, |job, (key, value)| selecting(job, &format!("cloud.google.com/{key}"), value))
}

#[test]
fn force_on_demand_removes_spot_and_reservation_and_keeps_the_hint() {
    let hint = "cloud.google.com/gke-location-hint";
    let answer = subject(json!({"forceOnDemand": true, "locationHint": "cell"}))
        .create(&reserved(selecting(job(), hint, "old")));
    assert_eq!(answer.admitted(), &selecting(selecting(job(), "job-key", KEY), hint, "cell"));
    assert_eq!(
        subject(json!({})).create(&reserved(job())).admitted(),
        &reserved(selecting(job(), "job-key", KEY))
    );
}

#[test]
fn only_scope_all_edits_jobs_that_the_provisioner_does_not_serve() {
    for (job, reason) in [
        (job().without("/metadata/labels"), "not part of a JobSet"),
        (job().with(&format!("/metadata/labels/{OPT_OUT}"), "true"), "opts out"),
        (job().with(&format!("/spec/template/metadata/labels/{OPT_OUT}"), "true"), "opts out"),
        (job().with(&format!("/spec/template/metadata/annotations/{OPT_OUT}"), "true"), "opts out"),
        (
            job().without("/spec/template/spec/containers/0/resources"),
            "No container of the Job asks for",
        ),
        (job().without(SELECTOR), "has no selector cloud.google.com/gke-tpu-topology"),
        (selecting(job(), "cloud.google.com/gke-nodepool", "mine"), "picks its own node pool"),
    ] {
        subject(json!({})).create(&job).assert_skipped(reason);
        assert_eq!(
            subject(json!({"scope": "all"})).create(&job).admitted(),
            &selecting(job, "job-key", KEY)
        );
    }
}

#[test]
fn an_empty_name_is_never_hashed() {
    let job = job().with("/metadata/name", "").with("/metadata/generateName", "train-");
    for scope in ["provisioned", "all"] {
        let answer = subject(json!({"scope": scope})).create(&job);
        answer.assert_warned("Use name in place of generateName.");
        assert!(!answer.changed);
    }
}

#[test]
fn a_resumed_job_loses_the_selectors_that_jobset_put_back() {
    let force = subject(json!({"forceOnDemand": true}));
    let keyed = selecting(job(), "job-key", KEY);
    let suspended = keyed.clone().with("/spec/suspend", true);
    let resumed = reserved(keyed.clone()).with("/spec/suspend", false);
    assert_eq!(
        force.update(&suspended, &resumed).admitted(),
        &keyed.clone().with("/spec/suspend", false)
    );

    let started =
        force.update(&suspended.with("/status/startTime", "2026-01-01T00:00:00Z"), &resumed);
    started.assert_warned("Kubernetes refuses that once a Job has started");
    assert!(!started.changed);
    force.update(&keyed, &resumed).assert_skipped("created or resumed");
}

#[test]
fn another_kind_is_left_alone() {
    subject(json!({"scope": "all"}))
        .create(&job().with("/kind", "CronJob"))
        .assert_skipped("Only a Job");
}

#[test]
fn wrong_settings_are_refused_by_name() {
    for (settings, expected) in [
        (
            json!({"locationHint": "us east"}),
            "locationHint is \"us east\", which is not a label value",
        ),
        (
            json!({"forceOnDemand": "true"}),
            "forceOnDemand: invalid type: string \"true\", expected a boolean",
        ),
        (json!({"force": true}), "unknown field `force`"),
    ] {
        let error = subject(settings).settings_error();
        assert!(error.contains(expected), "{error}");
    }
}
