//! Kubewarden's programs, kept to loopback.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::{
    Authority, Http, Process, Scratch, Serve, documents, free_port, peer, repository, run,
};

/// A folder with the built-in modules.
pub struct Kubewarden {
    pub files: Scratch,
}

impl Kubewarden {
    pub fn new() -> Self {
        let files = Scratch::new();
        run(Serve::command().arg("export").arg(files.path()));
        // Given no trust config, both programs fetch Sigstore's. Given an empty one, they warn.
        files.write("trust.json", "{}");
        Self { files }
    }

    /// One of the programs, such as `KWCTL`, with nothing of the user's environment.
    pub fn command(&self, name: &str, verb: &[&str], kubeconfig: &Path) -> Command {
        let mut command = self.isolated(name, kubeconfig);
        self.keep_offline(command.args(verb));
        command
    }

    fn isolated(&self, name: &str, kubeconfig: &Path) -> Command {
        let mut command = Command::new(peer(name));
        command.env_clear().env("HOME", self.files.path()).env("KUBECONFIG", kubeconfig);
        command
    }

    fn keep_offline(&self, command: &mut Command) {
        command.current_dir(self.files.path()).arg("--sigstore-trust-config=trust.json");
    }

    pub fn module(&self, policy: &str) -> String {
        format!("file://{}/{policy}.wasm", self.files.path().display())
    }

    /// The policy's entry in the `policies.yml` that we ship, with the local module, enforced.
    pub fn entry(&self, policy: &str, settings: &Value) -> Value {
        let path = repository().join("deploy/kubewarden/standalone/policies.yml");
        let shipped = std::fs::read_to_string(path).expect("the shipped policies.yml");
        let mut entry = documents(&shipped)[0][policy].take();
        entry["module"] = json!(self.module(policy));
        entry["policyMode"] = json!("protect");
        entry["settings"] = settings.clone();
        entry
    }

    /// Gives a `policy-server` command what it needs to serve `policies`. Returns the URL of its
    /// readiness probe.
    pub fn configure_server(&self, command: &mut Command, policies: &Value, port: u16) -> String {
        let (identity, probe_port) = (Authority::shared().issue(), free_port());
        self.keep_offline(command);
        command.args(["--addr=127.0.0.1", &format!("--port={port}")]);
        command.arg(format!("--readiness-probe-port={probe_port}"));
        for (flag, name, contents) in [
            ("--cert-file", "tls.crt", identity.certificate),
            ("--key-file", "tls.key", identity.key),
            ("--policies", "policies.yml", policies.to_string()),
        ] {
            command.arg(flag).arg(self.files.write(&format!("{port}/{name}"), contents));
        }
        format!("http://127.0.0.1:{probe_port}/readiness")
    }

    /// Starts a server for a test, and waits until it answers.
    pub fn start_server(&self, policies: &Value, kubeconfig: &Path) -> PolicyServer {
        let mut policies = policies.clone();
        for entry in policies.as_object_mut().expect("policies by name").values_mut() {
            // The machine's speed is not under test.
            entry["timeoutEvalSeconds"] = json!(30);
        }
        let (mut command, port) = (self.isolated("POLICY_SERVER", kubeconfig), free_port());
        let readiness = self.configure_server(&mut command, &policies, port);
        command.args(["--workers=4", "--log-level=warn"]);
        let (process, http) = (Process::spawn(&mut command), Http::new());
        process.wait_until("policy-server is ready", || http.probe(&readiness));
        let server = PolicyServer { process, http, port };
        server.process.wait_until("policy-server listens", || server.http.get(&server.url("")));
        server
    }
}

impl Default for Kubewarden {
    fn default() -> Self {
        Self::new()
    }
}

pub struct PolicyServer {
    process: Process,
    pub http: Http,
    port: u16,
}

impl PolicyServer {
    pub fn url(&self, policy: &str) -> String {
        format!("https://127.0.0.1:{}/validate/{policy}", self.port)
    }
}
