use serde_json::{Value, json};
use slicegate_harness::ray::{Group, slot};
use slicegate_harness::{Scratch, repository};

use crate::support::{example, example_object, piped, slicegate, stream};

fn slots(entries: &[Value]) -> Vec<(usize, usize)> {
    entries.iter().map(|entry| slot(&entry["object"])).collect()
}

fn job_selector(entry: &Value) -> &Value {
    &entry["object"]["spec"]["template"]["spec"]["nodeSelector"]
}

#[test]
fn every_example_is_admitted_without_warnings_unless_it_is_broken() {
    let entries = slicegate(&["run", "examples", "-o", "json"]).exits(1).entries();
    assert!(entries.len() >= 8);
    for entry in entries {
        let source = entry["source"].as_str().unwrap();
        assert!(repository().join(source).is_file(), "{source}");
        assert_eq!(entry["allowed"], !source.contains("broken"), "{entry}");
        assert_eq!(entry["warnings"], json!([]), "{source}");
    }
}

#[test]
fn a_denial_shows_the_line_the_arithmetic_and_the_fix() {
    slicegate(&["run", "examples/broken/wrong-host-count.yaml"])
        .exits(1)
        .prints("denied RayCluster default/train")
        .prints("error[ray-topology]: Number of workers in worker group not equal to specified")
        .prints("topology 4x4 is 16 chips, at 4 chips per pod")
        .prints("--> examples/broken/wrong-host-count.yaml:23:19")
        .prints("23 |       numOfHosts: 2\n   |                   ^\n")
        .prints("help: Set numOfHosts: 4");
}

#[test]
fn it_says_why_an_object_was_left_alone() {
    let mut job = example_object("jobset-job.yaml");
    job["metadata"]["labels"].take();
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m"}});
    let output =
        piped(stream([&job, &map]), &["run", "--policy=job-key", "--policy=workload-topology"])
            .exits(0);
    let output = output
        .prints("No policy has a rule for it.")
        .prints("1 admitted (0 changed), 0 denied, 1 not checked.");
    let note = output.stdout.lines().find(|line| line.starts_with("  job-key: ")).unwrap();
    assert!(note.contains("JobSet"), "{note}");
}

#[test]
fn pods_with_only_a_generate_name_are_context_for_the_next() {
    let pods = vec![Group::new("ml", 4).pod(); 5];
    let files = Scratch::new();
    let unnamed = files.write("settings.yaml", "tpu-pod: {lookup: confirm}");
    let arguments = ["run", "-o", "json", "--settings", unnamed.to_str().unwrap()];
    let entries = piped(stream(&pods), &arguments).exits(0).entries();
    assert_eq!(slots(&entries), [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0)]);
    assert!(entries.iter().all(|entry| entry["object"]["metadata"]["name"].is_null()));
    assert_eq!(entries[0]["name"], "ray-tpu-worker-");
}

#[test]
fn context_files_hold_slots_and_a_broken_one_stops_the_run() {
    let (files, pod) = (Scratch::new(), Group::new("ml", 4).pod());
    let existing = piped(stream([&pod, &pod]), &["run", "-o", "yaml"]).exits(0).stdout;
    let run = |context: &str| {
        let path = files.write("context.yaml", context);
        piped(pod.to_string(), &["run", "-o", "json", "--context", path.to_str().unwrap()])
    };
    assert_eq!(slots(&run(&existing).exits(0).entries()), [(0, 2)]);
    assert_eq!(run("a: [").exits(2).complains("context.yaml:1:").stdout, "");
}

#[test]
fn reviews_are_answered_and_replay_creates_and_deletes() {
    let review = |operation: &str, name: &str, dry_run: bool| {
        let mut pod = Group::new("ml", 4).pod();
        pod["metadata"]["name"] = name.into();
        let field = if operation == "DELETE" { "oldObject" } else { "object" };
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
            "uid": name, "kind": {"group": "", "version": "v1", "kind": "Pod"}, "name": name,
            "namespace": "ml", "operation": operation, "dryRun": dry_run, field: pod,
        }})
    };
    let reviews = [
        review("CREATE", "a", false),
        review("CREATE", "dry", true),
        review("CREATE", "b", false),
        review("DELETE", "a", false),
        review("CREATE", "c", false),
    ];
    let mut entries = piped(stream(&reviews), &["run", "-o", "json"]).exits(0).entries();
    assert_eq!(entries.remove(3)["name"], "a");
    assert_eq!(slots(&entries), [(0, 0), (0, 1), (0, 1), (0, 0)]);

    let empty = r#"{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}"#;
    piped(empty, &["run"]).exits(2).complains("has no request");
}

#[test]
fn job_key_applies_only_where_it_is_named() {
    let files = Scratch::new();
    let flag = |name: &str, text| format!("--{name}={}", files.write(name, text).display());
    for (command, file) in [("run", "examples/jobset-job.yaml"), ("plan", "examples/jobset.yaml")] {
        let is_keyed = |flag: &str| {
            let entries = slicegate(&[command, file, flag, "-ojson"]).exits(0).entries();
            entries.iter().any(|entry| job_selector(entry)["job-key"].is_string())
        };
        assert!(!is_keyed("-nml") && !is_keyed(&flag("settings", "tpu-pod: {}")));
        assert!(is_keyed("--policy=job-key") && is_keyed(&flag("settings", "job-key:")));
        assert!(is_keyed(&flag("config", "policies: [{name: job-key}]")));
    }
}

#[test]
fn the_namespace_flag_decides_the_job_key() {
    let key = |flags: &[&str]| {
        let arguments =
            [&["run", "examples/jobset-job.yaml", "--policy=job-key", "-ojson"], flags].concat();
        let entry = slicegate(&arguments).exits(0).entries().remove(0);
        (entry["namespace"].clone(), job_selector(&entry)["job-key"].clone())
    };
    assert_eq!(key(&[]), (json!("default"), json!("bfcf5ebea76efcf5a9add9af4c26c7d637c630a1")));
    assert_eq!(
        key(&["-n", "team-a"]),
        (json!("team-a"), json!("a3f1c52992af8e7a3ea54dd7ed60494bfd07cd13"))
    );
    slicegate(&["run", "examples", "-n", "Team A"]).exits(2).complains("a namespace has");
}

#[test]
fn settings_reach_their_policy_and_mistakes_in_them_are_named() {
    let files = Scratch::new();
    let run = |settings: &str| {
        let path = files.write("settings.yaml", settings);
        let arguments = ["run", "-o", "json", "--settings", path.to_str().unwrap()];
        piped(example("jobset-job.yaml"), &arguments)
    };
    let entries = run("job-key: {forceOnDemand: true, locationHint: cell}").exits(0).entries();
    assert_eq!(job_selector(&entries[0])["cloud.google.com/gke-location-hint"], "cell");
    assert!(job_selector(&entries[0])["cloud.google.com/gke-spot"].is_null());
    run("job-key: {forceOnDemnad: true}").exits(2).complains("forceOnDemnad");
    run("jobkey: {}").exits(2).complains(r#"has settings for "jobkey", but the policies are"#);
    run("job-key: [").exits(2).complains("settings.yaml:1:");
}

#[test]
fn only_the_named_policies_run() {
    let broken = "examples/broken/wrong-host-count.yaml";
    slicegate(&["run", broken, "--policy", "job-key"]).exits(0);
    slicegate(&["run", broken, "--policy", "job-key", "--policy", "ray-topology"]).exits(1);
    slicegate(&["run", broken, "--policy", "topology"]).exits(2).complains("ray-topology");
    slicegate(&["run", broken, "--policy", broken]).exits(2).complains("not a WebAssembly");
}
