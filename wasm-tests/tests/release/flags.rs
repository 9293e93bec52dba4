//! The flags and variables of each program.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use slicegate_harness::run;

use crate::record::{assert_as_recorded, program, read_given};

const COMMANDS: [&str; 15] = [
    "annotate",
    "completions",
    "doctor",
    "explain",
    "export",
    "fix",
    "inspect",
    "new",
    "plan",
    "precompile",
    "pull",
    "push",
    "run",
    "serve",
    "shapes",
];

/// Each flag in a short help, with the facts that scripts rely on.
fn flags(help: &str) -> Value {
    let mut entries: Vec<String> = Vec::new();
    for line in help.lines() {
        match (line.starts_with("  "), line.trim_start(), entries.last_mut()) {
            (true, text, _) if text.starts_with('-') => entries.push(text.into()),
            (true, text, Some(last)) => *last += &format!("  {text}"),
            _ => entries.push(String::new()),
        }
    }
    let flag = |entry: &str| {
        let usage = entry.split("  ").next()?;
        let name = usage.split([' ', '[']).find(|word| word.starts_with("--"))?;
        let note = |key: &str| Some(entry.split_once(&format!("[{key}: "))?.1.split_once(']')?.0);
        let facts = [
            ("short", usage.split_once(", ").map(|(short, _)| short)),
            // A default of several words is a description.
            ("default", note("default").filter(|text| !text.contains(' '))),
            ("alias", note("alias").or(note("aliases")).and_then(|all| all.split(',').next())),
            ("variable", note("env").and_then(|text| text.split('=').next())),
        ];
        let known = facts.into_iter().filter_map(|(key, fact)| Some((key, json!(fact?))));
        let mut facts: BTreeMap<&str, Value> = known.collect();
        facts.insert("takesValue", usage.contains(" <").into());
        if let Some(values) = note("possible values") {
            facts.insert("values", values.split(", ").map(|value| (value, true)).collect());
        }
        Some((name.to_owned(), json!(facts)))
    };
    entries.iter().filter(|entry| entry.starts_with('-')).filter_map(|entry| flag(entry)).collect()
}

#[test]
fn every_flag_remains() {
    let lines = COMMANDS.map(|command| format!("slicegate {command}"));
    let others = ["slicegate", "slicegate-provisioner", "slicegate-task-groups"];
    let help = |line: &str| {
        let mut words = line.split(' ');
        flags(&run(program(words.next().unwrap()).args(words).arg("-h")))
    };
    let all = lines.iter().map(String::as_str).chain(others).map(|line| (line, help(line)));
    assert_as_recorded("flags", &all.collect());
}

#[cfg(unix)]
#[test]
fn the_provisioner_reads_every_variable() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    // No variable takes bytes that are not text, so each one that is read is named in the error.
    let settings = read_given("provisioner.env");
    let names: Vec<&str> = settings.lines().map(|line| line.split('=').next().unwrap()).collect();
    let mut provisioner = program("slicegate-provisioner");
    provisioner.envs(names.iter().map(|name| (name, OsStr::from_bytes(b"\xff"))));
    let output = provisioner.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{errors}");
    for name in names {
        assert!(errors.contains(&format!(" {name} is ")), "{name} is not read: {errors}");
    }
}
