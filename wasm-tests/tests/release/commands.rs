//! Exit codes and machine-readable output.

use std::fs;

use serde_json::{Value, json};
use slicegate_harness::{Scratch, documents, output_in_time};

use crate::record::{assert_as_recorded, program};

const RAY: [&str; 7] = [
    "ray-cluster",
    "ray-job",
    "ray-service",
    "multislice",
    "tpu7x",
    "broken/misspelled-topology",
    "broken/wrong-host-count",
];

/// The exit code of a command line, and its output if `-o` names a format for programs.
pub fn answer(line: &str) -> Value {
    let output = output_in_time(|| program("slicegate").args(line.split(' ')).output());
    let text = String::from_utf8(output.stdout).unwrap();
    let mut answer = json!({"exit": output.status.code()});
    match line.split_once(" -o ").map(|(_, format)| format) {
        Some("json" | "sarif" | "report") => {
            answer["output"] = serde_json::from_str(&text).expect(line)
        }
        Some("yaml") => answer["output"] = documents(&text).into(),
        Some("review") => {
            let reviews = text.lines().map(|review| serde_json::from_str::<Value>(review).unwrap());
            answer["output"] = reviews.collect();
        }
        _ => {}
    }
    answer
}

pub fn answers(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    lines.into_iter().map(|line| (line.as_ref().to_owned(), answer(line.as_ref()))).collect()
}

#[test]
fn run_judges_the_examples_alike() {
    let examples = RAY.iter().chain(&["katib-trial"]);
    let mut lines: Vec<_> =
        examples.map(|name| format!("run examples/{name}.yaml -o json")).collect();
    lines.extend(
        [
            "run examples/jobset-job.yaml --settings job-key.yaml -o json",
            "run examples/jobset-job.yaml --settings job-key.yaml -n ml -o yaml",
            "run examples/jobset-job.yaml --settings job-key.yaml -o review",
            "run examples/broken/wrong-host-count.yaml -o review",
            "run task-group.yaml -o json",
        ]
        .map(String::from),
    );
    assert_as_recorded("run", &answers(lines));
}

/// The pods carry the names, labels and variables that live pods have.
#[test]
fn plan_makes_the_same_pods() {
    let mut lines = RAY.map(|name| format!("plan examples/{name}.yaml -o json")).to_vec();
    lines.push("plan examples/multislice.yaml --no-index-labels -o json".into());
    let all = answers(lines);
    assert_as_recorded("plan", &all);

    let denied = &all["plan examples/broken/wrong-host-count.yaml -o json"]["output"][0]["message"];
    let as_in_go = "Number of workers in worker group not equal to specified topology";
    assert!(denied.as_str().unwrap().contains(as_in_go), "{denied}");
}

#[test]
fn a_sarif_log_points_at_the_same_place() {
    let mut all = answers(["run examples/broken/wrong-host-count.yaml -o sarif"]);
    // How findings are grouped into rules, and the tool's version, may change.
    for answer in all.as_object_mut().unwrap().values_mut() {
        let run = &mut answer["output"]["runs"][0];
        run["tool"] = json!({"driver": {"name": run["tool"]["driver"]["name"]}});
        assert!(run["results"][0]["ruleId"].take().is_string());
    }
    assert_as_recorded("sarif", &all);
}

#[test]
fn exit_codes_keep_their_meaning() {
    let lines = [
        "--version",
        "completions bash",
        "run examples/ray-cluster.yaml",
        "run examples/jobset-job.yaml -o diff",
        "run examples",
        "run examples/broken --policy job-key",
        "run examples/broken absent.yaml",
        "run settings.yaml",
        "run settings.yaml --skip-other-yaml",
        "run examples/ray-cluster.yaml --policy absent",
        "run examples/ray-cluster.yaml --settings absent.yaml",
        "run --absent",
        "plan examples/ray-cluster.yaml",
        "plan examples/broken/wrong-host-count.yaml",
        "doctor examples/ray-cluster.yaml",
        "doctor absent.yaml",
        "inspect absent",
    ];
    assert_as_recorded("exit-codes", &answers(lines));
}

#[test]
fn a_settings_file_has_the_same_effect() {
    let lines = [
        "run examples/jobset-job.yaml examples/katib-trial.yaml --settings settings.yaml -o json",
        "plan examples/ray-cluster.yaml --no-index-labels --settings settings.yaml -o json",
    ];
    assert_as_recorded("settings", &answers(lines));
}

#[test]
fn a_built_module_still_runs() {
    let lines = [
        "inspect tpu-pod.wasm -o json",
        "plan examples/ray-cluster.yaml --policy ./tpu-pod.wasm -o json",
        "plan examples/multislice.yaml --policy ./tpu-pod.wasm --no-index-labels -o json",
    ];
    assert_as_recorded("module", &answers(lines));
}

#[test]
fn every_built_in_is_exported() {
    let folder = Scratch::new();
    assert_eq!(answer(&format!("export {}", folder.path().display()))["exit"], 0);
    let files = fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().file_name());
    assert_as_recorded("export", &files.map(|name| (name.into_string().unwrap(), true)).collect());
}

/// `live-pods.json` holds hosts 0, 1 and 3 of a slice, as the release admitted them.
#[test]
fn a_slice_that_the_release_began_is_understood() {
    let mut all = answers([
        "run next-pod.json --context live-pods.json -o json",
        "doctor live-pods.json -o json",
    ]);
    // Whether a command is safe to advise depends on more than these pods.
    assert!(all["doctor live-pods.json -o json"]["output"][0]["command"].is_string());
    all["doctor live-pods.json -o json"]["output"][0]["command"].take();
    assert_as_recorded("live-pods", &all);
}
