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
    let again = subject(json!({})).create(&selecting(job(), "job-key", KEY));
    again.assert_skipped("already right");
    assert_eq!(again.findings[0].code, Some(slicegate_kit::code::ALREADY_RIGHT));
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
    subject(json!({})).create(&reserved(job())).assert_warned("a pool cannot be both");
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

/// `job` with these selectors, each under `cloud.google.com/`.
fn on_gke(job: Value, selectors: &[(&str, &str)]) -> Value {
    let add = |job, (key, value): &(&str, &str)| {
        selecting(job, &format!("cloud.google.com/{key}"), value)
    };
    selectors.iter().fold(job, add)
}

fn keyed() -> Value {
    selecting(on_gke(job(), &[("gke-tpu-accelerator", "tpu-v6e-slice")]), "job-key", KEY)
}

fn suspend(job: &Value, suspended: bool) -> Value {
    job.clone().with("/spec/suspend", suspended)
}

#[test]
fn force_on_demand_removes_every_way_to_select_spot_or_a_reservation() {
    let force = subject(json!({"forceOnDemand": true}));
    let selectors = [
        ("reservation-name", "r"),
        ("reservation-affinity", "specific"),
        ("reservation-blocks", "b"),
        ("reservation-subblocks", "s"),
        ("gke-provisioning", "spot"),
    ];
    assert_eq!(force.create(&on_gke(keyed(), &selectors)).admitted(), &keyed());
    assert!(!force.create(&on_gke(keyed(), &[("gke-provisioning", "standard")])).changed);
}

#[test]
fn a_resume_that_builds_the_selectors_anew_gets_the_key_again() {
    let suspended = keyed().with("/spec/suspend", true);
    let rebuilt = keyed().without("/spec/template/spec/nodeSelector/job-key");
    assert_eq!(subject(json!({})).update(&suspended, &rebuilt).admitted(), &keyed());
}

#[test]
fn a_job_that_gets_no_pool_gets_no_key_and_is_told_why() {
    let slice = "/spec/template/metadata/annotations/cloud.google.com~1gke-tpu-slice-topology";
    for (job, why) in [
        (job().with("/spec/completionMode", "NonIndexed"), "Set it to Indexed."),
        (on_gke(job(), &[("gke-flex-start", "true")]), "flex-start nodes"),
        (on_gke(job(), &[("gke-queued", "true")]), "queued provisioning"),
        (on_gke(job(), &[("compute-class", "tpus")]), "a compute class"),
        (on_gke(job(), &[("gke-tpu-slice", "s")]), "a Slice"),
        (job().with(slice, "2x4"), "controller of slices"),
        (selecting(job(), "node-role.kubernetes.io/tpu", "true"), "would lack that label"),
        (
            on_gke(job(), &[("gke-tpu-accelerator", "tpu-v5e")]),
            "Did you mean tpu-v5-lite-podslice?",
        ),
    ] {
        let answer = subject(json!({"locationHint": "cell"})).create(&job);
        answer.assert_warned("The Job gets no job-key and no node pool of its own. ");
        answer.assert_warned(why);
        assert!(!answer.changed, "{why}");
        let all = subject(json!({"scope": "all"})).create(&job);
        assert_eq!((all.admitted(), all.warnings.len()), (&selecting(job, "job-key", KEY), 0));
    }
}

#[test]
fn a_job_that_the_provisioners_settings_rule_out_gets_no_key() {
    let account = "/spec/template/metadata/annotations/tpu-provisioner.cloud.google.com~1node-service-account";
    let site = subject(json!({"zone": "us-east5-b", "nodeServiceAccounts": ["nodes@x"]}));
    let in_zone = |zone| selecting(job(), "topology.kubernetes.io/zone", zone);
    for (good, bad, why) in [
        (in_zone("us-east5-b"), in_zone("us-east5-a"), "pools are made in us-east5-b"),
        (job().with(account, "nodes@x"), job().with(account, "admin@x"), "which is not allowed"),
    ] {
        assert_eq!(site.create(&good).admitted(), &selecting(good, "job-key", KEY));
        let answer = site.create(&bad);
        answer.assert_warned(why);
        assert!(!answer.changed && subject(json!({})).create(&bad).changed, "{why}");
    }
}

#[test]
fn a_key_that_no_longer_applies_is_taken_off_on_resume_with_its_hint() {
    let old = suspend(&on_gke(keyed(), &[("gke-location-hint", "cell")]), true);
    for flavor in [("gke-nodepool", "static"), ("compute-class", "tpus")] {
        let resumed = suspend(&on_gke(old.clone(), &[flavor]), false);
        let answer = subject(json!({"locationHint": "cell"})).update(&old, &resumed);
        answer.assert_warned("The Job loses its job-key");
        let bare = keyed().without(&format!("{SELECTOR}/job-key"));
        assert_eq!(answer.admitted(), &suspend(&on_gke(bare, &[flavor]), false));
        assert!(!subject(json!({"scope": "all"})).update(&old, &resumed).changed);

        let theirs = selecting(resumed, "job-key", "set-by-hand");
        assert!(!subject(json!({})).update(&old, &theirs).changed);
    }
}

#[test]
fn a_job_that_moves_between_a_reservation_and_spot_keeps_only_the_newer() {
    let reservation = [("reservation-name", "r"), ("reservation-blocks", "b")];
    let spot = [("gke-spot", "true")];
    for (before, after) in [(&reservation[..], &spot[..]), (&spot, &reservation)] {
        let old = suspend(&on_gke(keyed(), before), true);
        let answer = subject(json!({})).update(&old, &suspend(&on_gke(old.clone(), after), false));
        assert_eq!(answer.admitted(), &suspend(&on_gke(keyed(), after), false));
    }
}

#[test]
fn a_job_that_kueue_admits_again_is_held_once_so_that_jobset_restores_its_template() {
    let admitted = keyed()
        .with("/metadata/ownerReferences", json!([{"kind": "JobSet", "name": "train"}]))
        .with("/metadata/annotations", json!({"other": "kept"}))
        .with("/spec/template/metadata/labels", json!({"kueue.x-k8s.io/podset": "workers"}));
    let policy = subject(json!({}));
    for stale in [("reservation-name", "r"), ("gke-nodepool", "static"), ("gke-queued", "true")] {
        // The new flavor has no label that contradicts the old one's.
        let old = suspend(&on_gke(admitted.clone(), &[stale]), true);
        let held = policy.update(&old, &suspend(&old, false)).admitted().clone();
        let marked =
            admitted.clone().with("/metadata/annotations/slicegate.io~1selectors-cleared", "true");
        assert_eq!(held, suspend(&marked, true));
        assert_eq!(
            policy.update(&held, &suspend(&held, false)).admitted(),
            &suspend(&admitted, false)
        );

        // Even if another webhook has put the selector back.
        let restored = on_gke(held, &[stale]);
        assert_eq!(
            policy.update(&restored, &suspend(&restored, false)).admitted()["spec"]["suspend"],
            false
        );
    }
    let unchanged = policy.update(&suspend(&admitted, true), &suspend(&admitted, false));
    unchanged.assert_skipped("already right");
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
