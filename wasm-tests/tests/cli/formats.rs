use std::process::Stdio;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use slicegate_harness::{Scratch, documents, run, tool};

use crate::support::{command, example, example_object, finish, piped, slicegate};

const JOB: &str = "examples/jobset-job.yaml";
const KEYED: &str = "--settings=wasm-tests/tests/release/given/job-key.yaml";
const BROKEN: &str = "examples/broken/wrong-host-count.yaml";

fn admitted_job() -> Value {
    let mut job = example_object("jobset-job.yaml");
    job["spec"]["template"]["spec"]["nodeSelector"]["job-key"] =
        json!("bfcf5ebea76efcf5a9add9af4c26c7d637c630a1");
    job
}

#[test]
fn json_has_an_entry_for_each_object() {
    let entries = slicegate(&["run", KEYED, JOB, BROKEN, "-o", "json"]).exits(1).entries();
    let expected = json!({
        "source": JOB, "kind": "Job", "namespace": "default", "name": "train-workers-0",
        "allowed": true, "message": null, "warnings": [], "object": admitted_job(),
        "checkedBy": ["job-key"], "findings": [],
    });
    assert_eq!(entries[0], expected);
    assert!(entries[1]["message"].as_str().unwrap().contains("Set numOfHosts: 4"));
    assert_eq!(entries[1]["object"], example_object("broken/wrong-host-count.yaml"));
}

#[test]
fn yaml_holds_only_admitted_objects() {
    let output =
        slicegate(&["run", KEYED, JOB, BROKEN, "-o", "yaml"]).exits(1).complains("numOfHosts: 4");
    assert_eq!(documents(&output.stdout), [admitted_job()]);
    slicegate(&["run", KEYED, JOB, "-o", "yaml", "-n", "team-a"]).prints("  namespace: team-a\n");
}

#[test]
fn kubectl_reads_our_yaml_as_it_reads_the_original() {
    let words = r#"[yes, "yes", "on", 0644, "0644", "0o17", "1_000", "1e3", "1:30", "2001-01-01", "~", "<<", "=", 4.0, 0x1F, " a\n\tb \n", "\e\N\L\u00a0"]"#;
    let text = format!(
        "apiVersion: x/v1\nkind: X\nmetadata: {{name: a}}\nwords: {words}\nkeys: {{on: 1, \"no\": 2, '<<': 3, a: 1, a: 2}}\n"
    );
    let files = Scratch::new();
    let as_kubectl_reads = |text: &str| {
        let mut kubectl = std::process::Command::new(tool("kubectl"));
        kubectl.args(["--kubeconfig=/dev/null", "label", "--local", "a=b", "-o=json", "-f"]);
        run(kubectl.arg(files.write("object.yaml", text)))
    };
    let ours = piped(text.clone(), &["run", "-o", "yaml"]).exits(0).stdout;
    assert_eq!(as_kubectl_reads(&ours), as_kubectl_reads(&text));
}

#[test]
fn a_reviews_patch_gives_the_admitted_object() {
    let review = slicegate(&["run", KEYED, JOB, "-o", "review"]).exits(0).json();
    let patch = BASE64_STANDARD.decode(review["response"]["patch"].as_str().unwrap()).unwrap();
    let mut job = example_object("jobset-job.yaml");
    json_patch::patch(&mut job, &serde_json::from_slice::<json_patch::Patch>(&patch).unwrap())
        .unwrap();
    assert_eq!((&review["kind"], job), (&json!("AdmissionReview"), admitted_job()));
}

#[test]
fn a_diff_shows_only_what_was_added_and_has_colour_only_when_asked() {
    let plain = slicegate(&["run", KEYED, JOB, "-o", "diff"]).exits(0).stdout;
    let changes: Vec<_> =
        plain.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(changes, ["+        job-key: bfcf5ebea76efcf5a9add9af4c26c7d637c630a1"]);
    finish(command().args(["run", KEYED, JOB, "-o", "diff"]).env("CLICOLOR_FORCE", "1"), "")
        .prints("\x1b[32m+        job-key: ");
}

#[test]
fn sarif_places_denials_and_unreadable_files() {
    let files = Scratch::new();
    files.write("a b.yaml", example("broken/wrong-host-count.yaml"));
    files.write("b.yaml", "a: 1\n google.com/tpu: 2\n");
    let log = finish(command().current_dir(files.path()).args(["run", ".", "-o", "sarif"]), "");
    let log = log.exits(2).json();
    let (run, results) = (&log["runs"][0], &log["runs"][0]["results"]);
    assert_eq!((&log["version"], results.as_array().unwrap().len()), (&json!("2.1.0"), 2));
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "a%20b.yaml"},
            "region": {"startLine": 23, "startColumn": 19, "endLine": 23, "endColumn": 20},
        })
    );
    assert!(results[0]["message"]["text"].as_str().unwrap().contains("Set numOfHosts: 4"));
    for (result, rule, id) in [(0, 0, "host-count"), (1, 1, "syntax")] {
        assert_eq!(
            [&results[result]["ruleId"], &run["tool"]["driver"]["rules"][rule]["id"]],
            [id; 2]
        );
        assert_eq!(results[result]["level"], "error");
    }
    assert_eq!(
        slicegate(&["run", KEYED, JOB, "-o", "sarif"]).exits(0).json()["runs"][0]["results"],
        json!([])
    );
}

#[test]
fn no_control_character_of_the_input_reaches_the_terminal() {
    let name = r#""a\e]0;x\a\u009b2J\u202e\r""#;
    let files = Scratch::new();
    for (index, text) in [
        example("ray-cluster.yaml").replace("train", name),
        example("ray-cluster.yaml")
            .replace("groupName: tpu", &format!("groupName: {name} # \u{9b}")),
        example("jobset-job.yaml").replace("train-workers-0", name),
        "a: \x1b[2J".into(),
    ]
    .into_iter()
    .enumerate()
    {
        files.write(&format!("\x1b[2J{index}.yaml"), text);
    }
    for (verb, format) in
        [("plan", "text"), ("plan", "diff"), ("run", "text"), ("run", "json"), ("run", "yaml")]
    {
        // With colour forced, nothing is stripped on the way out.
        let mut command = command();
        command.args([verb, "-o", format]).arg(files.path()).env("CLICOLOR_FORCE", "1");
        let output = finish(&mut command, "").exits(2);
        let all = output.stdout + &output.stderr;
        assert!(!all.contains(['\x07', '\u{9b}', '\r']), "{format}: {all:?}");
        assert!(!all.contains("\x1b]") && !all.contains("\x1b[2J"), "{format}: {all:?}");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status() {
    for (arguments, status) in [
        (&["plan", "examples", "-o", "json"][..], 1),
        (&["run", JOB], 0),
        (&["completions", "bash"], 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            command().args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(
            (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
            (Some(status), "")
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = command().args(["run", KEYED, JOB, "-o", "yaml"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}
