use serde_json::{Value, json};
use wasm_tests::{Answer, Subject};

use crate::fixtures::*;

const GROUP: &str = "/spec/workerGroupSpecs/0";

pub fn check(resource: &Value) -> Answer {
    Subject::new("ray-topology").create(resource)
}

/// One slice of v5e 4x4, with these changes to its group. A pointer into `/spec` or `/metadata`
/// is the pod template's.
pub fn cluster<const N: usize>(changes: [(&str, Value); N]) -> Value {
    changes.into_iter().fold(group(4).resource("RayCluster", 1), |cluster, (pointer, value)| {
        let in_template = pointer.starts_with("/spec") || pointer.starts_with("/metadata");
        cluster
            .with(&format!("{GROUP}{}{pointer}", if in_template { "/template" } else { "" }), value)
    })
}

pub fn hosts(count: impl Into<Value>) -> (&'static str, Value) {
    ("/numOfHosts", count.into())
}

pub fn topology(text: &str) -> (&'static str, Value) {
    (TOPOLOGY, text.into())
}

pub fn accelerator(name: &str) -> (&'static str, Value) {
    (ACCELERATOR, name.into())
}

fn chips(amount: impl Into<Value>) -> (&'static str, Value) {
    ("/spec/containers", json!([tpu_container("worker", amount)]))
}

pub fn env(name: &str, value: &str) -> (&'static str, Value) {
    ("/spec/containers/0/env", variables(&[(name, value)]))
}

#[test]
fn the_host_count_denial_gives_the_arithmetic_and_both_fixes() {
    let answer = check(&cluster([hosts(2)]));
    assert_eq!(
        answer.denial(),
        "Number of workers in worker group not equal to specified topology: \
         spec.workerGroupSpecs[0].numOfHosts is 2, but group \"tpu\" needs 4: topology 4x4 is 16 chips, \
         at 4 chips per pod. Set numOfHosts: 4, or use topology 2x4."
    );
    assert_eq!(answer.findings[0].path.pointer(), "/spec/workerGroupSpecs/0/numOfHosts");
}

#[test]
fn an_unknown_shape_is_doubted_before_the_host_count() {
    check(&cluster([topology("4x4x4")]))
        .assert_denied("Use topology 4x4, or set numOfHosts: 16 if GKE offers 4x4x4.");
}

#[test]
fn tpu_nodes_without_a_request_for_chips_are_warned_of() {
    let misspelled = || ("/spec/containers/0/resources", json!({"limits": {"google.com/tpus": 4}}));
    check(&cluster([misspelled()])).assert_warned("containers asks for no google.com/tpu, though");
    for excuse in
        [("/spec/resourceClaims", json!([{"name": "a"}])), ("/spec/nodeSelector", json!({}))]
    {
        check(&cluster([misspelled(), excuse])).assert_skipped("No worker group asks");
    }
}

#[test]
fn jobs_and_services_are_checked_at_their_own_paths() {
    for (kind, field) in [("RayJob", "rayClusterSpec"), ("RayService", "rayClusterConfig")] {
        let resource = group(4).resource(kind, 1);
        assert!(check(&resource).allowed);
        let broken = resource.with(&format!("/spec/{field}/workerGroupSpecs/0/numOfHosts"), 3);
        check(&broken).assert_denied(&format!("spec.{field}.workerGroupSpecs[0].numOfHosts is 3"));
    }
    let borrows_a_cluster = group(4).resource("RayJob", 1).without("/spec/rayClusterSpec");
    check(&borrows_a_cluster).assert_skipped("No worker group asks for google.com/tpu");
}

#[test]
fn every_generation_passes_with_no_warning() {
    for (name, shape, per_pod, count) in [
        ("tpu-v3-device", "2x2", 4, 1),
        ("tpu-v3-slice", "32x32", 4, 256),
        ("tpu-v4-podslice", "2x2x2", 4, 2),
        ("tpu-v5-lite-device", "2x4", 8, 1),
        ("tpu-v5-lite-podslice", "1x1", 1, 1),
        ("tpu-v5p-slice", "16x20x28", 4, 2240),
        ("tpu-v6e-slice", "2x4", 8, 1),
        ("tpu-v6e-slice", "2x4", 4, 2),
        ("tpu7x", "16x24x24", 4, 2304),
    ] {
        let answer =
            check(&cluster([accelerator(name), topology(shape), chips(per_pod), hosts(count)]));
        assert!(
            answer.allowed && answer.findings.is_empty(),
            "{name} {shape}: {:?}",
            answer.findings
        );
    }
    assert!(check(&cluster([topology("2x2"), hosts(Value::Null)])).allowed);
    assert!(check(&cluster([topology("16x16"), (STATED_HOSTS, "4".into())])).allowed);
}

#[test]
fn what_cannot_work_is_denied() {
    let limit = "/spec/containers/0/resources/limits/google.com~1tpu";
    let long_name = ("/groupName", json!("g".repeat(50)));
    for (cluster, message) in [
        (
            cluster([hosts(Value::Null)]),
            "numOfHosts is not set, which means 1, but group \"tpu\" needs 4",
        ),
        (cluster([hosts(0)]), "numOfHosts is 0, but group \"tpu\" needs 4"),
        (cluster([hosts("4")]), "numOfHosts is a string, but must be a whole number"),
        (cluster([("/replicas", "2".into())]), "replicas is a string, but must be a whole number"),
        (
            cluster([(STATED_HOSTS, "2".into())]),
            "needs 2: its annotation slicegate.io/hosts says so",
        ),
        (cluster([env("TPU_WORKER_ID", "1")]), "one fixed TPU_WORKER_ID, which all 4 hosts"),
        (cluster([(PART, "2x4".into())]), "needs 2: topology 2x4 is 8 chips"),
        (cluster([(PART, "2x8".into())]), "is 2x8, which does not fit in the 4x4 of"),
        (cluster([topology("<TOPOLOGY>")]), "looks like a placeholder that was never filled in"),
        (cluster([accelerator("$TYPE")]), "looks like a placeholder that was never filled in"),
        (cluster([]).with("/metadata/name", "Train"), "\"Train\", which Kubernetes refuses"),
        (cluster([topology("4X4")]), "Write 4x4."),
        (cluster([topology("0x4")]), "is not positive whole numbers"),
        (cluster([topology("4294967296x4294967296")]), "overflows"),
        (cluster([topology("2x2"), chips(8), hosts(1)]), "fewer than the 8 that one pod asks for"),
        (cluster([chips(3), hosts(5)]), "which 3 chips per pod do not divide"),
        (cluster([chips(0.5)]), "is 0.5, which is not a whole number of chips"),
        (cluster([chips("four")]), "is \"four\", which is not a quantity"),
        (
            cluster([(limit, 8.into())]),
            "is 4, but the limit is 8, so Kubernetes will refuse every pod",
        ),
        (cluster([(limit, Value::Null)]), "is 4, but there is no limit"),
        (cluster([(TOPOLOGY, Value::Null)]), "gke-tpu-topology\"] is not set"),
        (
            cluster([("/groupName", "g".repeat(60).into())]),
            "which is not a DNS label of at most 63",
        ),
        (cluster([("/groupName", Value::Null)]), "groupName is empty, but must be a string"),
        (
            cluster([("/spec/containers", json!([]))]),
            "containers is empty, so group \"tpu\" can make no pod",
        ),
        (
            cluster([accelerator("tpu7x"), topology("16x24x24"), hosts(2304), long_name]),
            "makes TPU_PROCESS_ADDRESSES",
        ),
    ] {
        check(&cluster).assert_denied(message);
    }
}

#[test]
fn what_rests_on_the_catalog_is_only_a_warning() {
    let no_topology = || (TOPOLOGY, Value::Null);
    let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{}]}}});
    for (cluster, warning) in [
        (
            cluster([
                no_topology(),
                ("/spec/nodeSelector/cloud.google.com~1compute-class", "c".into()),
            ]),
            "the compute class",
        ),
        (cluster([no_topology()]).labelled("kueue.x-k8s.io/queue-name", "q"), "the Kueue queue"),
        (cluster([no_topology(), ("/spec/affinity", affinity)]), "the node affinity"),
        (cluster([(ACCELERATOR, Value::Null)]), "Ray's autoscaler needs it"),
        (cluster([accelerator("tpu-v6e")]), "not a known accelerator. Did you mean tpu-v6e-slice?"),
        (cluster([accelerator("tpu-v9-superslice")]), "If it is new hardware, ignore this."),
        (cluster([topology("2x8")]), "not a known shape of tpu-v5-lite-podslice"),
        (cluster([topology("2x2x4")]), "its topologies have 2 dimensions"),
        (
            cluster([chips(8), hosts(2)]),
            "makes 8 chips per pod, but tpu-v5-lite-podslice 4x4 has 4 per host",
        ),
        (
            cluster([(STATED_HOSTS, "8".into()), hosts(8)]),
            "is 32 chips, but topology 4x4 has only 16",
        ),
        (cluster([env("TPU_NAME", "mine")]), "one fixed TPU_NAME, which all slices"),
        (cluster([env("MEGASCALE_NUM_SLICES", "2")]), "to \"2\", but the group has 1 slice"),
        (
            cluster([("/groupName", "g".repeat(57).into()), ("/maxReplicas", 9999.into())]),
            "At maxReplicas, ",
        ),
        (cluster([]).with("/metadata/name", "c".repeat(55)), "Only KubeRay up to 1.3 shortens it"),
    ] {
        check(&cluster).assert_warned(warning);
    }
    check(&cluster([accelerator("tpu-v9-superslice"), hosts(2)])).assert_denied("needs 4");
}

fn with_groups(groups: [Value; 2]) -> Value {
    let groups = groups.map(|cluster| cluster.pointer(GROUP).unwrap().clone());
    cluster([]).with("/spec/workerGroupSpecs", groups.to_vec())
}

#[test]
fn every_finding_is_reported_at_once() {
    let answer = check(&with_groups([cluster([hosts(2)]), cluster([topology("4 x 4")])]));
    let lines: Vec<&str> = answer.denial().lines().collect();
    assert_eq!(lines.len(), 3, "{lines:?}");
    assert!(lines[1].starts_with(
        "spec.workerGroupSpecs[1].groupName is \"tpu\", as is spec.workerGroupSpecs[0]"
    ));
}

#[test]
fn an_update_is_denied_only_for_a_fault_that_it_brings() {
    let update = |old: &Value, new: &Value| Subject::new("ray-topology").update(old, new);
    let old = cluster([hosts(2)]);
    let other = cluster([("/groupName", "other".into())]);
    for new in [
        cluster([hosts(2), ("/replicas", 9.into())]),
        old.clone().with("/spec/suspend", true),
        old.clone().with("/metadata/finalizers", json!([])),
        with_groups([other, old.clone()]),
    ] {
        update(&old, &new).assert_warned("numOfHosts is 2");
    }
    let bad_name =
        |replicas: u32| cluster([("/groupName", "TPU".into()), ("/replicas", replicas.into())]);
    update(&bad_name(1), &bad_name(20)).assert_warned("not a DNS label");

    update(&cluster([]), &old).assert_denied("numOfHosts is 2");
    update(&old, &cluster([hosts(3)])).assert_denied("numOfHosts is 3");
    update(&old, &cluster([hosts(2), topology("4X4")])).assert_denied("Write 4x4.");
}

#[test]
fn there_are_no_settings() {
    let error = Subject::new("ray-topology").settings(json!({"strict": true})).settings_error();
    assert!(error.contains("unknown field `strict`"), "{error}");
}
