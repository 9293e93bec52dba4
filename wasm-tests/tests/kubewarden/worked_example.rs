//! docs/writing-a-policy.md, done as it is written.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use slicegate::builtin;
use slicegate_harness::{Scratch, Serve, binary, output_in_time, repository, run};

/// The contents of the page's code blocks in one language.
fn blocks(language: &str) -> Vec<String> {
    let page = fs::read_to_string(repository().join("docs/writing-a-policy.md")).unwrap();
    let blocks = page.split("```").filter_map(|part| part.strip_prefix(&format!("{language}\n")));
    blocks.map(String::from).collect()
}

#[test]
fn the_page_quotes_the_crate() {
    let read = |file| fs::read_to_string(repository().join("docs/team-label").join(file)).unwrap();
    let sources =
        ["src/lib.rs", "src/settings.rs", "src/tests.rs", "metadata.yml"].map(read).concat();
    let quotes = [blocks("rust"), blocks("yaml")].concat();
    assert!(quotes.len() >= 3);
    for quote in quotes {
        assert!(sources.contains(&quote), "docs/team-label has no:\n{quote}");
    }
}

#[test]
fn the_pages_commands_build_a_policy_that_works() {
    let files = Scratch::new();
    let target = binary("slicegate").ancestors().nth(2).unwrap().to_owned();
    std::os::unix::fs::symlink(&target, files.path().join("target")).unwrap();
    std::os::unix::fs::symlink(repository().join("docs"), files.path().join("docs")).unwrap();
    let commands = blocks("sh").concat().replace("\\\n", "");
    let words = |start: &str| {
        let line = commands.lines().find(|line| line.starts_with(start)).expect(start);
        line.split_whitespace().skip(1)
    };
    let mut cargo = Command::new(env!("CARGO"));
    run(cargo.current_dir(repository()).env("CARGO_TARGET_DIR", target).args(words("cargo rustc")));
    run(Serve::command().current_dir(files.path()).args(words("slicegate annotate")));

    let mut admit = Serve::command();
    admit.current_dir(files.path()).args(words("slicegate run")).arg("-ojson");
    let results: Value = serde_json::from_slice(&output_in_time(|| admit.output()).stdout).unwrap();
    assert_eq!(results[1]["object"]["metadata"]["labels"], json!({"team": "perception"}));
    assert_eq!(results[2]["message"], blocks("text")[0].trim_end());
}

#[test]
fn annotating_replaces_the_metadata_and_refuses_slips() {
    let files = Scratch::new();
    files.write("a.wasm", builtin::find("job-key").unwrap().wasm);
    let annotate = |metadata: &str| {
        files.write("metadata.yml", metadata);
        let mut command = Serve::command();
        command.current_dir(files.path()).args(["annotate", "a.wasm", "--metadata=metadata.yml"]);
        String::from_utf8(command.arg("-ob.wasm").output().unwrap().stderr).unwrap()
    };
    let good = fs::read_to_string(repository().join("docs/team-label/metadata.yml")).unwrap();
    for (from, to, message) in [
        ("contextAwareResources", "contextAwareResource", "unknown key \"contextAwareResource\""),
        ("CREATE", "create", "the operation \"create\""),
        ("mutating: true", "", "missing field `mutating`"),
        ("title: team-label", "version: 1.0", "io.kubewarden.policy.version"),
    ] {
        let said = annotate(&good.replace(from, to));
        assert!(said.contains(message), "{said}");
        assert!(!files.path().join("b.wasm").exists());
    }
    assert_eq!(annotate(&good), "");
    let module =
        wasm_tests::engine().load(&fs::read(files.path().join("b.wasm")).unwrap()).unwrap();
    assert_eq!(module.metadata().about("title"), Some("team-label"));
    assert_eq!(module.metadata().other["protocolVersion"], "v1");
}
