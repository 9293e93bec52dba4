//! A module that we did not build with the kit, for `wasm32-wasip1`.

use std::process::Command;
use std::sync::LazyLock;
use std::time::SystemTime;

use serde_json::{Value, json};
use slicegate_harness::{Scratch, Serve, output_in_time, repository, run};

static FILES: LazyLock<Scratch> = LazyLock::new(|| {
    let files = Scratch::new();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--target=wasm32-wasip1", "-Copt-level=1", "-Cstrip=symbols"]);
    rustc.arg("-o").arg(files.path().join("module.wasm"));
    run(rustc.arg(repository().join("wasm-tests/tests/kubewarden/wasi_guest.rs")));
    let metadata = repository().join("docs/team-label/metadata.yml");
    let annotate = ["annotate", "module.wasm", "-o", "module.wasm", "--metadata"];
    run(Serve::command().current_dir(files.path()).args(annotate).arg(metadata));
    files
});

fn pod(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}})
}

fn denial(name: &str) -> String {
    let input = FILES.write(name, pod(name).to_string());
    let mut command = Serve::command();
    command.current_dir(FILES.path()).args(["run", "-o", "json", "--policy", "module.wasm"]);
    command.arg(input);
    let output = output_in_time(|| command.output());
    assert_eq!(output.status.code(), Some(1), "{}", String::from_utf8_lossy(&output.stderr));
    let results: Value = serde_json::from_slice(&output.stdout).unwrap();
    results[0]["message"].as_str().unwrap().into()
}

#[test]
fn it_gets_clocks_and_random_bytes_but_no_files_or_environment() {
    let seconds = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let before = seconds();
    let [mut first, second] = ["a", "b"].map(|name| denial(name).parse::<Value>().unwrap());
    assert!((before..=seconds()).contains(&first["now"].take().as_u64().unwrap()));
    assert_ne!(first["random"].take(), second["random"]);
    let expected = json!({
        "arguments": 0, "variables": 0, "reads": false, "lists": false, "writes": false,
        "now": null, "ticks": true, "random": null,
    });
    assert_eq!(first, expected);
    assert!(!FILES.path().join("written").exists());
}

#[test]
fn an_exit_is_a_denial_that_gives_the_status() {
    assert_eq!(denial("quitter"), "policy team-label crashed: it exited with status 3");
}

#[test]
fn what_it_prints_is_one_bounded_line_of_the_log() {
    let module = FILES.path().join("module.wasm");
    let config =
        json!({"policies": [{"name": "a", "module": module, "contextAwareResources": []}]});
    let server = Serve::builder().config(config).start();
    server.admit("/validate/a", &pod("a"));
    let line = server.process.wait_for_log(r"to stdout\nto stderrstderr");
    assert!(line.contains("a policy printed") && line.len() < 17_000, "{line:.200}");
}

#[test]
fn another_execution_mode_is_refused_by_name() {
    let metadata = json!({"rules": [], "mutating": false, "executionMode": "opa"});
    let empty = wat::parse_str("(module)").unwrap();
    let module = slicegate::engine::annotate(&empty, metadata.as_object().unwrap().clone(), None);
    let error = wasm_tests::engine().load(&module.unwrap()).err().unwrap().to_string();
    assert!(error.contains("executionMode is \"opa\""), "{error}");
}

/// The linker checks each signature, and this list is the one in Rust's own copy of wasi-libc.
#[test]
fn every_call_of_preview_1_links() {
    let files = Scratch::new();
    let source = files.write("all.rs", "");
    let mut rustc = Command::new("rustc");
    rustc.args(["--target=wasm32-wasip1", "--crate-type=cdylib", "--out-dir"]).arg(files.path());
    let exports =
        ["fd_write", "path_open"].map(|name| format!("-Clink-arg=--export=__wasi_{name}"));
    run(rustc.args(exports).args(["-Clink-arg=--no-gc-sections", "-Cstrip=symbols"]).arg(source));
    let module = std::fs::read(files.path().join("all.wasm")).unwrap();
    assert!(String::from_utf8_lossy(&module).matches("wasi_snapshot_preview1").count() >= 45);
    let metadata = json!({"rules": [], "mutating": false});
    let module = slicegate::engine::annotate(&module, metadata.as_object().unwrap().clone(), None);
    // Loading gets past the imports, to the exports.
    let error = wasm_tests::engine().load(&module.unwrap()).err().unwrap();
    assert_eq!(format!("{error:#}"), "the module is no waPC policy: it lacks __guest_call");
}
