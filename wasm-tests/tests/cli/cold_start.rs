//! What a run compiles when its cache is empty. Each compiled module leaves one file there.

use std::path::Path;
use std::process::Command;

use slicegate_harness::{Scratch, binary, repository};

use crate::support::*;

fn run_cold(program: &Path, arguments: &[&str]) -> (Output, usize) {
    let cache = Scratch::new();
    let mut command = Command::new(program);
    command.current_dir(repository()).env("SLICEGATE_CACHE_DIR", cache.path());
    let output = finish(command.args(arguments), "");
    (output, std::fs::read_dir(cache.path().join("compiled")).map_or(0, Iterator::count))
}

#[test]
fn a_plain_build_compiles_only_what_the_input_needs() {
    let (output, compiled) = run_cold(&binary("slicegate"), &["run", "examples/ray-cluster.yaml"]);
    output.exits(0);
    assert_eq!(compiled, 1);
}

#[test]
fn bad_settings_are_an_error_for_a_policy_that_the_input_does_not_need() {
    let files = Scratch::new();
    let settings = files.write("settings.yaml", "job-key: {forceOnDemand: 7}");
    slicegate(&["run", "--settings", settings.to_str().unwrap(), "examples/ray-cluster.yaml"])
        .exits(2)
        .complains("the settings of policy job-key are not valid: forceOnDemand");
}

#[test]
#[cfg(target_os = "linux")]
fn a_precompiled_program_compiles_nothing_and_answers_the_same() {
    let files = Scratch::new();
    let program = files.path().join("slicegate");
    slicegate(&["precompile", "--output", program.to_str().unwrap()]).exits(0);
    for arguments in [
        ["plan", "-ojson", "examples/ray-cluster.yaml"],
        ["run", "-ojson", "examples/jobset-job.yaml"],
    ] {
        let (output, compiled) = run_cold(&program, &arguments);
        assert_eq!((output.exits(0).stdout, compiled), (slicegate(&arguments).stdout, 0));
    }
    slicegate(&["precompile", "--output", "examples"]).exits(2).complains("must name a file");
}
