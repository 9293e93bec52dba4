//! Someone with a home of their own, and the built-in modules as files in it.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use slicegate_harness::{Authority, Scratch, binary, output_in_time, run};

use crate::registry::USER;

pub struct User {
    pub home: Scratch,
}

impl User {
    pub fn new() -> Self {
        let user = Self { home: Scratch::new() };
        user.home.write("ca.pem", Authority::shared().pem());
        user.succeed(&["export", "."]);
        user
    }

    pub fn log_in(&self, host: &str, password: &str) {
        let auth = BASE64_STANDARD.encode(format!("{USER}:{password}"));
        self.home
            .write(".docker/config.json", json!({"auths": {host: {"auth": auth}}}).to_string());
    }

    pub fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.home.path().join(file)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.home.path()).env_clear().env("HOME", self.home.path());
        command
    }

    pub fn slicegate(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(binary("slicegate"));
        command.args(arguments);
        command
    }

    /// Standard output, without its last newline.
    #[track_caller]
    pub fn succeed(&self, arguments: &[&str]) -> String {
        run(&mut self.slicegate(arguments)).trim_end().into()
    }

    /// The entries that `run -o json` prints.
    pub fn entries(&self, arguments: &[&str]) -> Value {
        serde_json::from_slice(&output_in_time(|| self.slicegate(arguments).output()).stdout)
            .unwrap()
    }

    /// The exit status, and all that was printed.
    pub fn attempt(&self, arguments: &[&str]) -> (Option<i32>, String) {
        let output = output_in_time(|| self.slicegate(arguments).output());
        (output.status.code(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
    }

    #[track_caller]
    pub fn fail(&self, arguments: &[&str], message: &str) -> String {
        let (status, said) = self.attempt(arguments);
        assert!(status == Some(2) && said.contains(message), "{arguments:?}: {status:?}: {said}");
        said
    }

    /// Pushes a built-in module over plain HTTP, and returns its URI by digest.
    #[track_caller]
    pub fn push(&self, policy: &str, uri: &str) -> String {
        self.succeed(&["push", &format!("{policy}.wasm"), uri, "--plain-http"])
    }

    /// Pulls over plain HTTP, and fails unless that gives the built-in module.
    #[track_caller]
    pub fn expect_pull(&self, uri: &str, policy: &str) {
        self.succeed(&["pull", uri, "-o", "pulled", "--plain-http"]);
        assert!(self.read("pulled") == self.read(&format!("{policy}.wasm")), "not {policy}");
    }
}
