//! The real cosign, with a key of its own, kept from Sigstore's services.

use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::{Scratch, free_port, run, tool};

/// Without these, cosign asks the public Sigstore for its config, and uploads to its log.
const OFFLINE: [&str; 4] =
    ["--yes", "--key=cosign.key", "--use-signing-config=false", "--tlog-upload=false"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Old,
    Bundle,
}

pub const FORMATS: [Format; 2] = [Format::Old, Format::Bundle];

impl Format {
    /// The tag that leads to the signatures of a URI by digest, in a registry without referrers.
    pub fn tag(self, pinned: &str) -> String {
        let digest = pinned.rsplit_once('@').unwrap().1.replace(':', "-");
        if self == Self::Old { digest + ".sig" } else { digest }
    }
}

pub struct Cosign(Scratch);

impl Cosign {
    pub fn new() -> Self {
        let cosign = Self(Scratch::new());
        run(cosign.command().arg("generate-key-pair"));
        cosign
    }

    pub fn with_key(pem: &str) -> Self {
        let cosign = Self(Scratch::new());
        cosign.0.write("key.pem", pem);
        run(cosign.command().args([
            "import-key-pair",
            "--key=key.pem",
            "--output-key-prefix=cosign",
        ]));
        cosign
    }

    fn command(&self) -> Command {
        let mut command = Command::new(tool("cosign"));
        command.current_dir(self.0.path()).env_clear().env("HOME", self.0.path());
        // Go sends all but loopback to the proxy, and nothing listens there.
        let nowhere = format!("http://127.0.0.1:{}", free_port());
        command.env("HTTPS_PROXY", &nowhere).env("HTTP_PROXY", &nowhere).env("COSIGN_PASSWORD", "");
        command
    }

    fn upload(&self, verb: &str, uri: &str, format: Format, flags: &[&str]) {
        let mut command = self.command();
        command.arg(verb).args(OFFLINE).args(flags);
        command.arg(format!("--new-bundle-format={}", format == Format::Bundle));
        run(command.arg(uri.trim_start_matches("registry://")));
    }

    /// Signs with the annotation `env: prod`.
    pub fn sign(&self, uri: &str, format: Format) {
        self.upload("sign", uri, format, &["-a", "env=prod"]);
    }

    pub fn attest(&self, uri: &str, format: Format) {
        self.0.write("scan.json", "{}");
        self.upload(
            "attest",
            uri,
            format,
            &["--predicate=scan.json", "--type=https://a.example/scan"],
        );
    }

    pub fn public_key(&self) -> String {
        std::fs::read_to_string(self.0.path().join("cosign.pub")).unwrap()
    }

    /// An entry of a verification config.
    pub fn requirement(&self) -> Value {
        json!({"kind": "pubKey", "key": self.public_key()})
    }
}

pub fn all_of(requirement: &Value) -> String {
    json!({"apiVersion": "v1", "allOf": [requirement]}).to_string()
}
