//! `slicegate test`.

use slicegate_harness::Scratch;

use crate::support::{Output, example, inside};

const LIMITS: &str = "settings: limits.yaml\ncases:\n";

fn test(suite: &str) -> Output {
    let files = Scratch::new();
    files.write("rules/limits.yaml", "tpu-limits: {rules: [{namespaces: [dev], maxChips: 8}]}");
    files.write("rules/big.yaml", example("jobset.yaml"));
    files.write("rules/job.yaml", example("jobset-job.yaml"));
    files.write("rules/a.slicegate-test.yaml", suite);
    inside(&files, "", &["test"])
}

#[test]
fn a_suite_passes_when_each_case_gives_what_it_expects() {
    let cases = "
  - {name: too large, object: big.yaml, namespace: dev, expect: denied, codes: [too-many-chips]}
  - {name: elsewhere, object: big.yaml, expect: admitted, codes: []}
  - {name: no larger, object: big.yaml, oldObject: big.yaml, namespace: dev, expect: admitted}
  - {name: inline, object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}, expect: not-checked}";
    test(&format!("{LIMITS}{cases}")).exits(0).prints("4 cases: 4 passed, 0 failed.");
}

#[test]
fn a_failure_shows_what_was_expected_and_what_came() {
    let cases = "
  - {name: a, object: big.yaml, namespace: dev, expect: admitted}
  - {name: b, object: big.yaml, namespace: dev, expect: denied, codes: [host-count]}
  - {name: c, object: big.yaml, expect: admitted, contains: {spec: {failurePolicy: {maxRestarts: 4}}}}
  - {name: d, object: big.yaml, expect: admitted, contains: {spec: {replicatedJobs: [{replicas: 2}]}}}";
    test(&format!("{LIMITS}{cases}"))
        .exits(1)
        .prints("expected admitted, got denied\n          tpu-limits: At its largest")
        .prints("expected the codes [host-count], got [too-many-chips]")
        .prints("expected spec.failurePolicy.maxRestarts to be 4, got 3")
        .prints("1 passed, 3 failed");
}

#[test]
fn a_case_has_its_own_context_and_sees_the_change() {
    let service =
        "{apiVersion: v1, kind: Service, metadata: {name: train}, spec: {clusterIP: 10.0.0.1}}";
    let job = include_str!("../../../libs/codes/bases/job.yaml").rsplit("---\n").next().unwrap();
    let job = slicegate_harness::documents(job).remove(0);
    let selector = "{spec: {template: {spec: {nodeSelector: {absent: null}}}}}";
    let suite = format!(
        "policies: [workload-topology, job-key]\ncases:
  - {{name: with, object: {job}, context: [{service}], expect: admitted, codes: []}}
  - {{name: without, object: {job}, expect: admitted, codes: []}}
  - {{name: keyed, object: job.yaml, expect: admitted, contains: {selector}}}"
    );
    test(&suite)
        .exits(1)
        .prints("FAILED  with\n")
        .prints("ok      without")
        .prints("ok      keyed");
    test(&suite.replace("absent", "job-key")).prints("to be null, got \"bfcf5");
}

#[test]
fn a_suite_that_shows_nothing_is_no_success() {
    let case = "  - {name: a, object: big.yaml, expect: denied}";
    for (suite, words) in [
        (LIMITS.replace("cases:", "cases: []"), "has no cases"),
        (format!("{LIMITS}{}", case.replace("expect", "code: [], expect")), "Did you mean codes?"),
        (format!("{LIMITS}{}", case.replace("big", "absent")), "absent.yaml"),
        (format!("policies: [absent.wasm]\ncases:\n{case}"), "rules/absent.wasm"),
    ] {
        test(&suite).exits(2).complains(words);
    }
    inside(&Scratch::new(), "", &["test"]).exits(2).complains("found no file called");
}

#[test]
fn a_crash_is_not_the_denial_that_was_expected() {
    // It answers its settings, whose operation has the longer name, and crashes on a request.
    let module = r#"(module
        (import "wapc" "__guest_response" (func $respond (param i32 i32)))
        (memory (export "memory") 1)
        (data (i32.const 0) "{\"valid\":true}")
        (func (export "__guest_call") (param $name i32) (param i32) (result i32)
          (if (i32.eq (local.get $name) (i32.const 8)) (then unreachable))
          (call $respond (i32.const 0) (i32.const 14))
          (i32.const 1)))"#;
    let files = Scratch::new();
    files.write("bare.wasm", wat::parse_str(module).unwrap());
    files.write(
        "metadata.yml",
        "{mutating: false, rules: [{apiGroups: ['*'], apiVersions: ['*'], \
         resources: ['*'], operations: [CREATE]}]}",
    );
    files.write("big.yaml", example("jobset.yaml"));
    files.write(
        "a.slicegate-test.yaml",
        "{policies: [crash.wasm], cases: [{name: a, object: big.yaml, expect: denied}]}",
    );
    inside(
        &files,
        "",
        &["annotate", "bare.wasm", "--metadata", "metadata.yml", "-o", "crash.wasm"],
    )
    .exits(0);
    inside(&files, "", &["test"]).exits(1).prints("expected denied, but the policy crash failed");
}
