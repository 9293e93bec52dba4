//! The order of files and documents does not matter, and overlays do not mix.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};
use slicegate_harness::{Scratch, repository};
use wasm_tests::Edit;
use wasm_tests::workloads::{job, jobset, runtime, train_job, v6e};

use crate::support::{example, inside, piped, slicegate, stream};

/// The Service of the Job's subdomain, for the pods of the Job of that name.
fn service(job: &str) -> Value {
    let spec = json!({"clusterIP": "None", "publishNotReadyAddresses": true, "selector": {"job-name": job}});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "peers"}, "spec": spec})
}

/// Each finding's kind of object and words.
fn findings(entries: &[Value]) -> BTreeSet<String> {
    let of_entry = |entry: &Value| {
        let all = entry["findings"].as_array().unwrap().iter();
        all.map(|it| format!("{} {} {}", entry["kind"], it["code"], it["problem"]))
            .collect::<Vec<_>>()
    };
    entries.iter().flat_map(of_entry).collect()
}

#[test]
fn shuffled_files_and_documents_give_the_same_findings() {
    let wrong =
        train_job().with("/spec/trainer/numNodes", 3).without("/spec/trainer/resourcesPerNode");
    let mut objects = [
        runtime(v6e()),
        service("other"),
        wrong,
        job(v6e()),
        jobset(v6e()).with("/metadata/name", "set"),
    ];
    for verb in ["run", "plan"] {
        let expected = findings(&piped(stream(&objects), &[verb, "-o", "json"]).entries());
        assert!(
            expected.iter().any(|it| it.starts_with(r#""TrainJob" "host-count""#)),
            "{expected:?}"
        );
        assert!(
            expected.iter().any(|it| it.starts_with(r#""Job""#) && it.contains("other")),
            "{expected:?}"
        );
        for seed in 0..8 {
            objects.shuffle(&mut StdRng::seed_from_u64(seed));
            let files = Scratch::new();
            for (number, part) in objects.chunks(1 + seed as usize % 5).enumerate() {
                files.write(&format!("{}/{number}.yaml", number % 2), stream(part));
            }
            assert_eq!(
                findings(&inside(&files, "", &[verb, ".", "-o", "json"]).entries()),
                expected,
                "{verb} {seed}"
            );
            inside(&files, "", &[verb, "."]).exits(1).prints("denied TrainJob");
        }
    }
}

#[test]
fn a_file_sees_the_nearest_object_of_a_name_and_none_of_another_overlay() {
    let [right, wrong, job] =
        [service("train"), service("other"), job(v6e())].map(|it| it.to_string());
    let faulted = |layout: &[(&str, &str)]| {
        let files = Scratch::new();
        layout.iter().for_each(|(name, text)| _ = files.write(name, text));
        let entries = inside(&files, "", &["run", ".", "-o", "json"]).entries();
        let faulted =
            entries.iter().filter(|entry| entry["findings"].to_string().contains("other"));
        faulted.map(|entry| entry["source"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(
        faulted(&[
            ("a/job.yaml", &job),
            ("a/s.yaml", &right),
            ("b/job.yaml", &job),
            ("b/s.yaml", &wrong)
        ]),
        ["./b/job.yaml"]
    );
    assert_eq!(
        faulted(&[("a/job.yaml", &job), ("a/s.yaml", &wrong), ("b/job.yaml", &job)]),
        ["./a/job.yaml"]
    );
    assert!(faulted(&[("job.yaml", &job), ("a/s.yaml", &right), ("b/s.yaml", &wrong)]).is_empty());
    for (resources, faults) in [("resources: [job.yaml]", 0), ("resources: [job.yaml, ../a]", 1)] {
        let layout = [
            ("a/kustomization.yaml", "resources: [s.yaml]"),
            ("a/s.yaml", &wrong),
            ("b/kustomization.yaml", resources),
            ("b/job.yaml", &job),
        ];
        assert_eq!(faulted(&layout).len(), faults, "{resources}");
    }
}

#[test]
fn plan_takes_a_dump_for_the_cluster_and_not_for_new_work() {
    for dump in
        ["playground/examples/half-taken-pool.yaml", "wasm-tests/tests/release/given/dump.json"]
    {
        slicegate(&["plan", dump])
            .exits(2)
            .complains("slicegate doctor DUMP")
            .complains("--context DUMP")
            .omits("admitted");
        let new = "examples/leaderworkerset.yaml";
        let expected =
            slicegate(&["plan", new, "--context", dump]).exits(0).prints("pool-taken").stdout;
        assert_eq!(
            slicegate(&["plan", new, dump]).exits(0).complains("taken as context").stdout,
            expected
        );
    }
    let dump =
        std::fs::read_to_string(repository().join("playground/examples/half-taken-pool.yaml"));
    piped(dump.unwrap() + "---\n" + &example("jobset.yaml"), &["plan"])
        .prints("admitted JobSet")
        .omits("admitted Job ml/");
    let exported = jobset(v6e()).with("/metadata/uid", "1");
    piped(stream([&exported]), &["plan"]).exits(0).prints("admitted JobSet");
}
