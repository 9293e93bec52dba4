//! The two modules that share one rulebook.

use serde_json::{Value, json};
use slicegate_kit::{Mend, Severity};
use wasm_tests::workloads::*;
use wasm_tests::{Edit, Subject};

use crate::fixtures::{TOPOLOGY, variables};

const WORKERS: &str = "/spec/workerGroupSpecs/0";

fn judge(object: &Value) -> Vec<slicegate_kit::Finding> {
    let module = if object["kind"] == "RayCluster" { "ray-topology" } else { "workload-topology" };
    Subject::new(module).create(object).findings
}

fn codes(object: &Value) -> Vec<(String, Severity)> {
    judge(object).into_iter().map(|it| (it.code.unwrap().to_string(), it.severity)).collect()
}

/// Two slices of each.
fn ray_and_jobset(template: &Value, pods: u32) -> [Value; 2] {
    let ray = ray_cluster(template.clone()).with(&format!("{WORKERS}/replicas"), 2);
    let set = jobset(template.clone())
        .with("/spec/replicatedJobs/0/replicas", 2)
        .annotated(JOBSET_EXCLUSIVE, "a/b");
    let sized = |set: Value, key| set.with(&format!("{JOB}/{key}"), pods);
    [
        ray.with(&format!("{WORKERS}/numOfHosts"), pods),
        ["parallelism", "completions"].into_iter().fold(set, sized),
    ]
}

fn env(template: Value, name: &str, value: &str) -> Value {
    template.with("/spec/containers/0/env", variables(&[(name, value)]))
}

/// Each with its pods in a slice, its code, and the code that Ray's had.
fn shared_faults() -> [(Value, u32, &'static str, &'static str); 6] {
    let terms = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";
    let choice = json!({"key": "cloud.google.com/gke-tpu-topology", "operator": "In", "values": ["4x4", "4x8"]});
    let chosen = v6e().without(TOPOLOGY).with(terms, json!([{"matchExpressions": [choice]}]));
    let dynamic = template("tpu7x", "")
        .without(TOPOLOGY)
        .annotated("cloud.google.com/gke-tpu-slice-topology", "2x2x4");
    let single = env(template("tpu-v6e-slice", "2x2"), "MEGASCALE_NUM_SLICES", "2");
    [
        (env(v6e(), "MEGASCALE_SLICE_ID", "0"), 4, "multislice-variables", "copied-from-pod"),
        (dynamic, 4, "no-queue", "sub-slice"),
        (chosen, 4, "topology-choice", "topology-missing"),
        (single, 1, "multislice-unsupported", "coordinator-unreachable"),
        (v6e().without("/spec/containers/0/resources"), 4, "no-chips", "no-chips"),
        (v6e().with("/spec/hostNetwork", true), 4, "dns-policy", "dns-policy"),
    ]
}

#[test]
fn one_fault_has_one_code_and_its_old_code_still_waives_it() {
    for (template, pods, code, old) in shared_faults() {
        for object in ray_and_jobset(&template, pods) {
            assert_eq!(codes(&object), [(code.into(), Severity::Warning)], "{}", object["kind"]);
            let waived = judge(&object.annotated("slicegate.io/ignore", old));
            assert!(waived.iter().all(|it| it.severity == Severity::Note), "{old}: {waived:?}");
        }
    }
}

#[test]
fn where_kinds_truly_differ_so_do_their_findings() {
    let [ray, set] = ray_and_jobset(&env(v6e(), "TPU_NAME", "mine"), 4);
    assert_eq!(
        (codes(&ray), codes(&set)),
        (vec![("fixed-slice-name".into(), Severity::Warning)], vec![])
    );
    let severities = ray_and_jobset(&v6e().without(TOPOLOGY), 4).map(|object| codes(&object));
    let missing = |severity| vec![("topology-missing".to_owned(), severity)];
    assert_eq!(severities, [missing(Severity::Error), missing(Severity::Warning)]);
}

#[test]
fn a_module_links_only_the_rules_that_it_uses() {
    let has = |module: &str, code: &str| {
        let wasm = slicegate::builtin::find(module).unwrap().wasm;
        wasm.windows(code.len()).any(|bytes| bytes == code.as_bytes())
    };
    for (code, user) in [
        ("kuberay-refuses", "ray-topology"),
        ("fixed-slice-name", "ray-topology"),
        ("leader-mismatch", "workload-topology"),
        ("pathways-arguments", "workload-topology"),
    ] {
        let users = slicegate::builtin::all()
            .iter()
            .map(|builtin| builtin.name)
            .filter(|module| has(module, code));
        assert_eq!(users.collect::<Vec<_>>(), [user], "{code}");
    }
}

/// The fields that the mend of its `host-count` sets, or why there is none.
fn mend(object: &Value) -> Result<Value, String> {
    let finding =
        judge(object).into_iter().find(|it| it.code.as_ref().unwrap().as_str() == "host-count");
    match *finding.unwrap().mend.unwrap() {
        Mend::Set { values, .. } => Ok(values
            .into_iter()
            .map(|(path, value)| (path.segments().last().unwrap().into_owned(), value))
            .collect()),
        Mend::Ambiguous(why) => Err(why),
    }
}

#[test]
fn hosts_written_as_replicas_become_one_slice() {
    let large = || template("tpu-v6e-slice", "16x16");
    let ray = ray_cluster(large()).without(&format!("{WORKERS}/numOfHosts"));
    let ray = [("replicas", 64), ("minReplicas", 0), ("maxReplicas", 64)]
        .into_iter()
        .fold(ray, |ray, (key, value)| ray.with(&format!("{WORKERS}/{key}"), value));
    assert_eq!(mend(&ray), Ok(json!({"numOfHosts": 64, "replicas": 1, "maxReplicas": 1})));
    let set = lws(large()).without(&format!("{GROUP}/size")).with("/spec/replicas", 64);
    assert_eq!(mend(&set), Ok(json!({"size": 64, "replicas": 1})));
    assert_eq!(
        mend(&set.with("/spec/replicas", 128)),
        Err("replicas could mean 128 slices or 128 hosts.".into())
    );
}

#[test]
fn a_sweep_keeps_its_completions() {
    let sweep = job(v6e()).with("/spec/parallelism", 3).with("/spec/completions", 100);
    assert_eq!(mend(&sweep), Ok(json!({"parallelism": 4})));
}

#[test]
fn a_count_that_fills_another_topology_has_two_answers() {
    let why = mend(&jobset(template("tpu-v6e-slice", "16x16"))).unwrap_err();
    assert!(
        why.contains("completions: 64 makes 256 chips in all, and topology 4x4 keeps 16."),
        "{why}"
    );
}
