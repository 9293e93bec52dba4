//! The commands for those who write a workload and check it in CI.

use serde_json::{Value, json};
use slicegate_harness::{Scratch, documents, output_in_time, run};

use crate::commands::{answer, answers};
use crate::record::{assert_as_recorded, program, read_given};

/// The answers without the objects, which other records hold.
fn verdicts<const N: usize>(lines: [&str; N]) -> Value {
    let mut all = answers(lines);
    for answer in all.as_object_mut().unwrap().values_mut() {
        let entries = answer.get_mut("output").and_then(Value::as_array_mut).into_iter().flatten();
        entries.for_each(|entry| entry["object"] = entry["object"].is_object().into());
    }
    all
}

#[test]
fn findings_keep_their_codes_and_places() {
    let lines = [
        "run examples/jobset.yaml examples/leaderworkerset.yaml -o json",
        "run slips/too-few-pods.yaml -o json",
        "run slips/misspelled-field.yaml -o json",
        "run examples/broken -o json",
        "run examples/jobset.yaml --settings limits.yaml -n dev-a -o json",
        "run examples/jobset.yaml --settings limits.yaml -n prod -o json",
        "run examples/broken/wrong-host-count.yaml --config config.yaml -o json",
    ];
    assert_as_recorded("findings", &verdicts(lines));
}

#[test]
fn a_plan_has_the_same_objects_and_expected_ids() {
    let plan = |name: &str| {
        let mut entries = answer(&format!("plan examples/{name}.yaml -o json"))["output"].take();
        let brief = |entry: &mut Value| {
            let (spec, expected) = (&entry["object"]["spec"], &entry["expected"]);
            json!([entry["kind"], entry["allowed"], spec["hostname"], spec["subdomain"], expected])
        };
        entries.as_array_mut().unwrap().iter_mut().map(brief).collect::<Value>()
    };
    let all = ["jobset", "leaderworkerset"].into_iter().map(|name| (name, plan(name)));
    assert_as_recorded("workload-plans", &all.collect());
}

#[test]
fn the_gates_of_ci_give_the_same_exit_codes() {
    let lines = [
        "run slips/misspelled-field.yaml",
        "run slips/misspelled-field.yaml --deny-warnings",
        "run slips/too-few-pods.yaml --ignore host-count",
        "run slips/too-few-pods.yaml --ignore absent",
        "run slips --exclude too-*",
        "run slips -o github",
        "fix examples/ray-cluster.yaml --dry-run",
        "fix examples/broken/misspelled-topology.yaml --dry-run",
        "fix examples/broken/wrong-host-count.yaml --dry-run",
        "fix absent.yaml",
        "explain host-count --full",
        "explain absent",
        "shapes --accelerator tpu7x --chips 7",
        "new jobset --accelerator absent --chips 16",
    ];
    assert_as_recorded("gates", &answers(lines));
}

#[test]
fn the_annotation_still_waives_a_denial() {
    let mut object = documents(&read_given("slips/too-few-pods.yaml")).remove(0);
    object["metadata"]["annotations"]["slicegate.io/ignore"] = "host-count".into();
    let folder = Scratch::new();
    let path = folder.write("waived.json", object.to_string());
    let entry = answer(&format!("run {} -o json", path.display()))["output"][0].take();
    assert_eq!(entry["allowed"], true, "{entry}");
    let findings = entry["findings"].as_array().unwrap();
    assert!(findings.iter().any(|it| it["code"] == "host-count" && it["severity"] == "warning"));
}

#[test]
fn github_gets_the_same_annotation() {
    let arguments = ["run", "examples/broken/wrong-host-count.yaml", "-o", "github"];
    let output = output_in_time(|| program("slicegate").args(arguments).output());
    let text = String::from_utf8(output.stdout).unwrap();
    let commands: Value = text.lines().filter_map(|line| line.split("::").nth(1)).collect();
    assert_as_recorded("github", &json!({"commands": commands}));
}

#[test]
fn fix_writes_the_same_bytes() {
    let (folder, broken) = (Scratch::new(), read_given("examples/broken/misspelled-topology.yaml"));
    let path = folder.write("a.yaml", &broken);
    assert_eq!(answer(&format!("fix {}", path.display()))["exit"], 0);
    let mended = std::fs::read_to_string(path).unwrap();
    assert_eq!(mended, broken.replace("topology: 4X4", "topology: 4x4"));
}

#[test]
fn shapes_and_new_give_the_same_sizes() {
    let mut all = answers(["shapes --accelerator tpu7x --chips 256 -o json"]);
    let folder = Scratch::new();
    for kind in ["jobset", "job", "leaderworkerset", "raycluster", "rayjob"] {
        let line = format!("new {kind} --accelerator tpu-v6e-slice --chips 8 --name fit");
        let path = folder.write("new.yaml", run(program("slicegate").args(line.split(' '))));
        let plan = answer(&format!("plan {} -o json", path.display()));
        let entries = plan["output"].as_array().unwrap();
        let pods = entries.iter().filter(|entry| entry["kind"] == "Pod").count();
        all[line] = json!([plan["exit"], entries[0]["kind"], entries[0]["name"], pods]);
    }
    assert_as_recorded("scaffold", &all);
}
