use std::process::Command;

use serde_json::Value;
use slicegate_harness::{Scratch, binary, documents, output_in_time, repository, tool};

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The binary, in the repository's root. It knows no cluster unless it is given one.
pub fn command() -> Command {
    let mut command = Command::new(binary("slicegate"));
    command.current_dir(repository()).env("KUBECONFIG", "/dev/null");
    for name in ["KUBERNETES_SERVICE_HOST", "NO_COLOR", "CLICOLOR_FORCE", "GITHUB_STEP_SUMMARY"] {
        command.env_remove(name);
    }
    command
}

pub fn slicegate(arguments: &[&str]) -> Output {
    piped("", arguments)
}

pub fn piped(stdin: impl Into<Vec<u8>>, arguments: &[&str]) -> Output {
    finish(command().args(arguments), stdin)
}

pub fn finish(command: &mut Command, stdin: impl Into<Vec<u8>>) -> Output {
    let command = std::mem::replace(command, Command::new(""));
    let (mut command, stdin) = (assert_cmd::Command::from_std(command), stdin.into());
    let output = output_in_time(|| command.write_stdin(stdin.clone()).output());
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    Output { status: output.status.code().expect("no signal"), stdout, stderr }
}

/// Runs in that folder, with `helm` and `kubectl` at hand.
pub fn inside(files: &Scratch, stdin: &str, arguments: &[&str]) -> Output {
    let tools = ["helm", "kubectl"].map(|name| tool(name).parent().unwrap().to_owned());
    let mut command = command();
    finish(
        command
            .current_dir(files.path())
            .env("PATH", std::env::join_paths(tools).unwrap())
            .args(arguments),
        stdin,
    )
}

impl Output {
    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(!all.contains(text), "{text:?} in:\n{all}");
        self
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stdout)
    }

    #[track_caller]
    pub fn entries(&self) -> Vec<Value> {
        self.json().as_array().expect("an array").clone()
    }
}

pub fn example(name: &str) -> String {
    std::fs::read_to_string(repository().join("examples").join(name)).unwrap()
}

pub fn example_object(name: &str) -> Value {
    documents(&example(name)).remove(0)
}

/// One JSON value to a line.
pub fn stream<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    objects.into_iter().map(|object| format!("{object}\n")).collect()
}

/// The admitted worker pods of a Ray resource.
pub fn planned_pods(manifest: impl Into<Vec<u8>>, flags: &[&str]) -> Vec<Value> {
    let entries = piped(manifest, &[&["plan", "-o", "json"], flags].concat()).exits(0).entries();
    entries.into_iter().skip(1).map(|mut entry| entry["object"].take()).collect()
}
