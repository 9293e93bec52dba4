//! The wheel, and the GitHub Action that installs it.

use std::fs;
use std::process::Command;

use serde_json::Value;
use slicegate_harness::{Scratch, binary, documents, repository, run};

use crate::support::{example, finish};

#[test]
fn the_action_installs_the_wheel_in_a_fresh_environment_and_checks_a_folder() {
    let files = Scratch::new();
    let mut pack = Command::new(repository().join("scripts/wheel"));
    pack.env("SLICEGATE_XTASK", binary("xtask")).arg("--binary").arg(binary("slicegate"));
    let wheel = run(pack.arg("--out").arg(files.path()));

    files.write(".git/HEAD", "");
    files.write("ml/train.yaml", example("broken/wrong-host-count.yaml"));
    let action = documents(&fs::read_to_string(repository().join("action.yml")).unwrap()).remove(0);
    let step = &action["runs"]["steps"][0];
    let mut shell = Command::new("bash");
    shell.current_dir(files.path()).args(["-c", step["run"].as_str().unwrap()]);
    shell
        .env("GITHUB_ACTION_PATH", repository())
        .env("GITHUB_STEP_SUMMARY", files.path().join("summary"));
    for (input, value) in [("path", "ml"), ("sarif", "out.sarif"), ("wheel", wheel.trim())] {
        let mut variables = step["env"].as_object().unwrap().iter();
        let (name, _) = variables
            .find(|(_, given)| **given == format!("${{{{ inputs.{input} }}}}"))
            .expect(input);
        shell.env(name, value);
    }
    finish(&mut shell, "").exits(1).prints("::error file=ml/train.yaml,line=23,");
    let read = |name| fs::read_to_string(files.path().join(name)).unwrap();
    assert_eq!(read("summary").matches("| host-count |").count(), 1);
    let log: Value = serde_json::from_str(&read("out.sarif")).unwrap();
    assert_eq!(log["runs"][0]["results"][0]["ruleId"], "host-count");
}

#[test]
fn the_hook_asks_for_the_wheel_of_this_version() {
    let project = fs::read_to_string(repository().join("pyproject.toml")).unwrap();
    assert!(
        project.contains(concat!("\"slicegate==", env!("CARGO_PKG_VERSION"), "\"")),
        "{project}"
    );
}
