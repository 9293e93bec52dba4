//! Kubewarden's programs, kept to loopback.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::{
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

    pub fn command(&self, name: &str, verb: &[&str], kubeconfig: &Path) -> Command {
        let mut command = Command::new(peer(name));
        command.env_clear().env("HOME", self.files.path()).env("KUBECONFIG", kubeconfig);
        command.current_dir(self.files.path()).args(verb).arg("--sigstore-trust-config=trust.json");
        command
    }

    pub fn module(&self, policy: &str) -> String {
        format!("file://{}/{policy}.wasm", self.files.path().display())
    }

    /// The policy's entry in the `policies.yml` that we ship, with the local module.
    pub fn entry(&self, policy: &str, settings: &Value) -> Value {
        let path = repository().join("deploy/kubewarden/standalone/policies.yml");
        let mut entry = documents(&std::fs::read_to_string(path).unwrap())[0][policy].take();
        entry["module"] = json!(self.module(policy));
        entry["settings"] = settings.clone();
        // The machine's speed is not under test.
        entry["timeoutEvalSeconds"] = json!(30);
        entry
    }

    pub fn start_server(&self, policies: &Value, kubeconfig: &Path) -> PolicyServer {
        let (files, port, probe_port) = (Scratch::new(), free_port(), free_port());
        let (certificate, key) = Authority::shared().issue().write(&files);
        let mut command = self.command("POLICY_SERVER", &[], kubeconfig);
        command.args(["--addr=127.0.0.1", "--workers=4", "--log-level=warn"]);
        command.args([format!("--port={port}"), format!("--readiness-probe-port={probe_port}")]);
        command.arg("--cert-file").arg(certificate).arg("--key-file").arg(key);
        command.arg("--policies").arg(files.write("policies.yml", policies.to_string()));
        let (process, http) = (Process::spawn(&mut command), Http::new());
        let readiness = format!("http://127.0.0.1:{probe_port}/readiness");
        process.wait_until("policy-server is ready", || http.probe(&readiness));
        let server = PolicyServer { process, http, port, _files: files };
        server.process.wait_until("policy-server listens", || server.http.get(&server.url("")));
        server
    }
}

pub struct PolicyServer {
    process: Process,
    pub http: Http,
    port: u16,
    _files: Scratch,
}

impl PolicyServer {
    pub fn url(&self, policy: &str) -> String {
        format!("https://127.0.0.1:{}/validate/{policy}", self.port)
    }
}
