use serde_json::{Value, json};
use slicegate_tpu::keys::{ACCELERATOR, DISABLE_PROVISIONING, TOPOLOGY, TPU_RESOURCE};

use super::keys::*;
use super::*;

fn template(topology: &str) -> Value {
    json!({
        "metadata": {"labels": {INJECT_SELECTOR: "true"}, "annotations": {TOPOLOGY: topology}},
        "spec": {
            "nodeSelector": {ACCELERATOR: "tpu7x"},
            "containers": [{"resources": {"limits": {TPU_RESOURCE: 4}}}],
        },
    })
}

fn workload(kind: &WorkloadType, selection: &str, spec: Value) -> Value {
    let metadata = json!({
        "name": "train", "uid": "01234567-89ab",
        "labels": {SLICE_PROVISIONING: "sync"}, "annotations": {SELECTION: selection},
    });
    json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata, "spec": spec})
}

/// Each replicated job has two replicas.
fn jobset(jobs: &[&str], topology: &str, selection: &str) -> Value {
    let job = json!({"metadata": {"labels": {INJECT_SELECTOR: "true"}}, "spec": {"template": template(topology)}});
    let jobs: Vec<_> =
        jobs.iter().map(|name| json!({"name": name, "replicas": 2, "template": job})).collect();
    workload(JOBSET, selection, json!({"replicatedJobs": jobs}))
}

/// Two groups, on slices of two hosts.
fn lws(size: u32, selection: &str) -> Value {
    let group = json!({"size": size, "workerTemplate": template("2x2x2")});
    workload(LEADER_WORKER_SET, selection, json!({"replicas": 2, "leaderWorkerTemplate": group}))
}

fn request(workload: &Value) -> SliceRequest {
    SliceRequest::of(workload, "default").unwrap()
}

fn names(workload: &Value) -> Vec<String> {
    request(workload).slices().into_iter().map(|slice| slice.name).collect()
}

#[track_caller]
fn assert_finds(workload: &Value, severity: Severity, text: &str) {
    let findings = request(workload).findings();
    assert!(
        findings.iter().any(|it| it.severity == severity && it.text().contains(text)),
        "{findings:?}"
    );
}

#[test]
fn each_replica_gets_a_slice_with_its_partitions_in_order() {
    let set = jobset(&["w"], "4x4x8", r#"{"w": [["b", "a"], ["c", "d"], ["spare"]]}"#);
    assert_eq!(request(&set).findings(), []);
    assert_eq!(names(&set), ["js-train-01234567-w-0", "js-train-01234567-w-1"]);
    let spec = SliceSpec { topology: "4x4x8".into(), partitions: vec!["b".into(), "a".into()] };
    assert_eq!(request(&set).slices()[0].spec, Some(spec));
}

#[test]
fn names_are_cut_as_googles_are_today_or_were_before() {
    let mut set = jobset(&["coordinators"], "2x2x1", "");
    set["metadata"]["name"] = "abcdefghijklmnopqrstuvwxyz".into();
    assert_eq!(names(&set)[1], "js-abcdefghijklmnopqrstuvwx-01234567-coordina-1");
    set["metadata"]["annotations"][LONG_NAMES] =
        "js-abcdefghijklmnopqrstuvwxyz-01234567-coordinato-1".into();
    assert_eq!(names(&set)[0], "js-abcdefghijklmnopqrstuvwx-01234567-coordina-0");
    assert_eq!(names(&set)[1], "js-abcdefghijklmnopqrstuvwxyz-01234567-coordinato-1");
}

#[test]
fn replicated_jobs_that_share_eight_characters_get_different_names() {
    for jobs in [["trainers-a", "trainers-b"], ["trainers-b", "trainers"]] {
        let mut all = names(&jobset(&jobs, "2x2x1", ""));
        assert!(all.contains(&"js-train-01234567-trainers-0".into()));
        all.sort();
        all.dedup();
        assert_eq!(all.len(), 4);
    }
    let alone =
        request(&jobset(&["trainers-b", "trainers"], "2x2x1", "")).name_for_job("trainers", 1);
    assert_eq!((alone.unwrap(), true), name_by_labels("train", "01234567-89ab", "trainers", 1));
}

#[test]
fn a_bad_selection_is_an_error_and_keeps_the_names() {
    for (topology, selection, why) in [
        ("4x4x4", "{w: 1}", "is not JSON: key must be a string at line 1 column 2"),
        ("4x4x4", r#"[["a"]]"#, "is not a JSON object"),
        ("4x4x4", r#"{"w": ["a"]}"#, r#"has the wrong form under "w""#),
        ("4x4x4", r#"{"w": [["a"], ["a"]]}"#, r#"gives the partition "a" twice"#),
        ("4x4x4", r#"{"w": [[""], ["a"]]}"#, "which is no partition's ID"),
        (
            "4x4x4",
            r#"{"w": [["a"], []]}"#,
            r#"Slice 1 of "w" 0 partitions, but the 64 chips of 4x4x4 take 1"#,
        ),
        ("4x8x8", r#"{"w": [["a"]]}"#, "1 partition, but the 256 chips of 4x8x8 take 4"),
        ("2x2x2", r#"{"w": [["a", "b"]]}"#, "2 partitions, but the 8 chips of 2x2x2 take 1"),
        ("8x4x4", "", "no Slice has that shape"),
    ] {
        let set = jobset(&["w"], topology, selection);
        assert_finds(&set, Severity::Error, why);
        assert_eq!(request(&set).slices().iter().filter(|slice| slice.spec.is_none()).count(), 2);
    }
}

#[test]
fn what_a_scheduler_may_yet_write_is_no_error() {
    assert_eq!(request(&jobset(&["w"], "4x4x4", "")).findings(), []);
    assert_finds(
        &jobset(&["w"], "4x4x4", r#"{"w": [["a"]]}"#),
        Severity::Warning,
        "1 Slice of \"w\", but there are 2",
    );
    assert_finds(
        &jobset(&["w"], "4x4x4", r#"{"v": [["a"]]}"#),
        Severity::Warning,
        "has the key \"v\"",
    );
}

#[test]
fn a_workload_or_a_template_can_opt_out() {
    let mut set = jobset(&["w"], "4x4x4", "");
    set["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["metadata"]["labels"]
        [DISABLE_PROVISIONING] = "true".into();
    assert!(request(&set).is_empty());
    set["metadata"]["annotations"][DISABLE_PROVISIONING] = "true".into();
    assert!(SliceRequest::of(&set, "default").is_none());
}

#[test]
fn a_leader_without_a_template_lands_with_its_workers_in_either_form_of_selection() {
    for selection in [r#"{"workers": [["a"], ["b"]]}"#, r#"[["a"], ["b"]]"#] {
        let request = request(&lws(2, selection));
        assert_eq!((request.findings(), request.is_sync), (vec![], false));
        for worker in 0..2 {
            assert_eq!(request.name_for_pod(1, worker).unwrap(), "lws-train-01234567-worker-1");
        }
    }
    assert_finds(&lws(2, r#"[["a"], ["a"]]"#), Severity::Error, "twice");
}

#[test]
fn leaders_get_a_slice_of_their_own_only_if_they_are_no_hosts_of_their_workers() {
    let with_leader = |size| {
        let mut set = lws(size, r#"{"leader": ["l"], "workers": [["a"], ["b"]]}"#);
        set["spec"]["leaderWorkerTemplate"]["leaderTemplate"] = template("2x2x2");
        set
    };
    assert_finds(&with_leader(2), Severity::Error, "each is a host of its workers' slice");
    let apart = request(&with_leader(3));
    assert_eq!(apart.name_for_pod(1, 0).unwrap(), "lws-train-01234567-leader");
    assert_eq!(apart.name_for_pod(1, 2).unwrap(), "lws-train-01234567-worker-1");
    assert_eq!(apart.slices().iter().filter(|slice| slice.spec.is_some()).count(), 3);
}

#[test]
fn each_subgroup_gets_a_slice() {
    let mut set = lws(4, r#"[["a"], ["b"], ["c"], ["d"]]"#);
    set["spec"]["leaderWorkerTemplate"]["subGroupPolicy"] = json!({"subGroupSize": 2});
    let of_group = (0..4).map(|worker| request(&set).name_for_pod(1, worker).unwrap());
    assert_eq!(Vec::from_iter(of_group), [2, 2, 3, 3].map(|index| names(&set)[index].clone()));
}

#[test]
fn a_surge_group_gets_a_spare_list_while_it_exists() {
    let surging = |selection| {
        let mut set = lws(2, selection);
        set["spec"]["rolloutStrategy"] = json!({"rollingUpdateConfiguration": {"maxSurge": "10%"}});
        set
    };
    assert_finds(
        &surging(r#"[["a"], ["b"]]"#),
        Severity::Warning,
        "a rolling update adds 1 to the 2",
    );
    let mut set = surging(r#"[["a"], ["b"], ["c"]]"#);
    assert_eq!((request(&set).findings(), names(&set).len()), (vec![], 2));
    set["status"] = json!({"replicas": 3});
    assert_eq!(request(&set).slices()[2].spec.as_ref().unwrap().partitions, ["c"]);
}

#[test]
fn groups_without_numbers_and_endless_replicas_are_refused() {
    let mut set = lws(2, "");
    (set["spec"]["groupIdentity"], set["spec"]["replicas"]) = ("Hash".into(), i32::MAX.into());
    assert_finds(&set, Severity::Error, "spec.groupIdentity is Hash");
    assert_finds(&set, Severity::Error, "past the limit of 10000");
}
