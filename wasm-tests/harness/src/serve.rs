//! The built `slicegate serve`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{
    Authority, Http, Process, Scratch, binary, creation_review, eventually, free_port, in_time,
};

/// A webhook server on loopback.
pub struct Serve {
    pub process: Process,
    /// Holds `tls.crt`, `tls.key` and, if one was given, `config.yaml`.
    pub files: Scratch,
    pub port: u16,
    pub metrics_port: u16,
    pub http: Http,
}

#[derive(Clone, Default)]
pub struct ServeBuilder {
    config: Option<String>,
    tls: Option<(PathBuf, PathBuf)>,
    port: Option<u16>,
    max_files: Option<u32>,
    arguments: Vec<OsString>,
    environment: Vec<(String, String)>,
}

impl ServeBuilder {
    pub fn kubeconfig(self, path: impl AsRef<Path>) -> Self {
        self.arg("--kubeconfig").arg(path.as_ref())
    }

    /// The contents of the `--config` file: YAML text, or a JSON value.
    pub fn config(mut self, contents: impl ToString) -> Self {
        self.config = Some(contents.to_string());
        self
    }

    /// Uses these files in place of a fresh identity.
    pub fn tls(mut self, certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        self.tls = Some((certificate.into(), key.into()));
        self
    }

    /// Takes the place of a server that has ended.
    pub fn port(mut self, port: u16) -> Self {
        self.port = Some(port);
        self
    }

    /// Sets both the soft and the hard limit of open files.
    pub fn max_files(mut self, files: u32) -> Self {
        self.max_files = Some(files);
        self
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Starts a server and waits for `/readyz`.
    pub fn start(&self) -> Serve {
        let serve = self.spawn();
        serve.process.wait_until("/readyz answers", || serve.http.probe(&serve.url("/readyz")));
        serve
    }

    /// Starts a server and does not wait.
    pub fn spawn(&self) -> Serve {
        let files = Scratch::new();
        let (port, metrics_port) = (self.port.unwrap_or_else(free_port), free_port());
        let fresh = || Authority::shared().issue().write(&files);
        let (certificate, key) = self.tls.clone().unwrap_or_else(fresh);
        let mut command = Serve::command();
        if let Some(files) = self.max_files {
            command = cut_off(Command::new("sh"));
            command
                .args(["-c", &format!(r#"ulimit -n {files} && exec "$0" "$@""#)])
                .arg(binary("slicegate"));
        }
        command.args(["serve", "--bind-address", &format!("127.0.0.1:{port}")]);
        command.args(["--metrics-address", &format!("127.0.0.1:{metrics_port}")]);
        command.arg("--tls-cert-file").arg(certificate).arg("--tls-private-key-file").arg(key);
        if let Some(config) = &self.config {
            command.arg("--config").arg(files.write("config.yaml", config));
        }
        command.args(&self.arguments).envs(self.environment.iter().cloned());
        Serve {
            process: Process::spawn(&mut command),
            files,
            port,
            metrics_port,
            http: Http::new(),
        }
    }
}

fn cut_off(mut command: Command) -> Command {
    command.env("KUBECONFIG", "/dev/null").env_remove("KUBERNETES_SERVICE_HOST");
    command
}

impl Serve {
    pub fn builder() -> ServeBuilder {
        ServeBuilder::default()
    }

    /// The `slicegate` binary, cut off from any cluster that the person testing has access to.
    pub fn command() -> Command {
        cut_off(Command::new(binary("slicegate")))
    }

    pub fn url(&self, path: &str) -> String {
        format!("https://127.0.0.1:{}{path}", self.port)
    }

    /// Waits until `path` answers 200.
    pub fn wait_for(&self, path: &str) {
        self.process.wait_until(&format!("{path} answers"), || self.http.probe(&self.url(path)));
    }

    /// Posts an AdmissionReview and returns the `response` of the answer. Like the API server, it asks
    /// again after a 429.
    #[track_caller]
    pub fn review(&self, path: &str, review: &Value) -> Value {
        let reply = eventually("the server has room", || {
            let reply = self.http.post_json(&self.url(path), review).expect("an answer");
            if reply.status == 429 { Err(reply.body) } else { Ok(reply) }
        });
        assert_eq!(reply.status, 200, "{}", reply.body);
        reply.json()["response"].take()
    }

    /// The `response` to the creation of `object`, once one comes [`in_time`].
    #[track_caller]
    pub fn admit(&self, path: &str, object: &Value) -> Value {
        in_time(|| self.review(path, &creation_review(object)))
    }

    pub fn metrics(&self) -> String {
        let url = format!("http://127.0.0.1:{}/metrics", self.metrics_port);
        self.http.get(&url).expect("metrics").body
    }

    /// The sum of the series called `name` that have all these labels; 0 if there is none.
    pub fn metric(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        let text = self.metrics();
        let samples = text.lines().filter_map(|line| line.strip_prefix(name)?.rsplit_once(' '));
        samples
            .filter(|(set, _)| set.is_empty() || set.starts_with('{'))
            .filter(|(set, _)| labels.iter().all(|(k, v)| set.contains(&format!("{k}=\"{v}\""))))
            .map(|(_, value)| value.parse::<f64>().expect("a number"))
            .sum()
    }
}
