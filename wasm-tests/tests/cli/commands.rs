//! `inspect`, `export`, help, completions and the pre-commit hook.

use slicegate_harness::{Scratch, repository};

use crate::support::slicegate;

#[test]
fn exported_modules_are_small_and_run_by_path() {
    let files = Scratch::new();
    let folder = files.path().join("new/modules");
    let written = slicegate(&["export", folder.to_str().unwrap()]).exits(0).prints("tpu-pod.wasm");
    for path in written.stdout.lines() {
        let about = slicegate(&["inspect", path, "-o", "json"]).exits(0).json();
        assert!(path.ends_with(&format!("/{}.wasm", about["name"].as_str().unwrap())));
        assert!(about["bytes"].as_u64().unwrap() <= 1 << 20, "{path}");
        assert_eq!(about["settingsSchema"]["additionalProperties"], false, "{path}");
    }
    let module = folder.join("ray-topology.wasm");
    slicegate(&["run", "examples/broken", "--policy", module.to_str().unwrap()])
        .exits(1)
        .prints("error[ray-topology]");
    slicegate(&["export", module.to_str().unwrap()]).exits(2).complains("cannot create the folder");
}

#[test]
fn inspect_shows_rules_context_and_settings() {
    slicegate(&["inspect", "tpu-pod"])
        .exits(0)
        .prints("mutates    CREATE of pods (core v1)")
        .prints("reads      v1/Pod")
        .prints("lookup: auto | confirm | fence (default \"auto\")\n")
        .prints(r#"headlessService: auto | current | legacy (default "auto")"#);
    slicegate(&["inspect", "Cargo.toml"]).exits(2).complains("not a WebAssembly");
}

#[test]
fn help_has_examples_and_bad_usage_is_status_2() {
    for verb in ["run", "plan", "doctor", "inspect", "export", "completions"] {
        slicegate(&[verb, "--help"])
            .exits(0)
            .prints("Example")
            .prints(&format!("slicegate {verb} "));
    }
    slicegate(&[]).exits(2).complains("Exit status");
    slicegate(&["run", "-o", "xml"]).exits(2).complains("possible values");
}

#[test]
fn a_slip_on_the_command_line_gets_the_right_form_in_answer() {
    let file = "examples/ray-cluster.yaml";
    for (arguments, advice) in [
        (&[file][..], "name a command first"),
        (&["--live"], "name a command first"),
        (&["run", file, "--context", "prod"], "kubectl config use-context"),
        (&["run", file, "--plain-http-host", "http://a:1"], "only the host and port"),
        (&["run", file, "--kubeconfig", "nope"], "the kubeconfig nope: No such file"),
    ] {
        slicegate(arguments).exits(2).complains(advice);
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        slicegate(&["completions", shell]).exits(0).prints("no-index-labels");
    }
}

#[test]
fn the_manual_shows_real_output() {
    let manual = std::fs::read_to_string(repository().join("docs/cli.md")).unwrap();
    let sessions: Vec<_> = manual.split("```console\n$ slicegate ").skip(1).collect();
    assert!(!sessions.is_empty());
    for session in sessions {
        let (command, shown) = session.split("```").next().unwrap().split_once('\n').unwrap();
        assert_eq!(slicegate(&command.split(' ').collect::<Vec<_>>()).stdout.trim(), shown.trim());
    }
}
