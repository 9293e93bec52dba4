//! Starts each contender with the same certificate, kubeconfig and log level.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use slicegate_harness::{
    Authority, Http, Kubewarden, PATIENCE, Process, Scratch, binary, free_port,
};

use crate::workload::Exchange;
use crate::{programs, usage};

/// The validating policy that is measured.
pub const VALIDATOR: &str = "workload-topology";
const POLICIES: [&str; 3] = ["tpu-pod", "ray-topology", "job-key"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contender {
    /// Our server on a route where no policy matches: it parses the review and allows it.
    Floor,
    /// Our server with a module that only replays a patch, made for slices of this many hosts.
    StoredPatch(usize),
    /// As an image has it.
    Slicegate,
    /// As `cargo build` leaves it.
    PlainBuild,
    Baseline,
    /// Our server with `lookup: fence`.
    Fence,
    PolicyServer,
    Go,
    Python,
}

fn variable(peer: &str) -> Option<OsString> {
    std::env::var_os(format!("SLICEGATE_PEER_{peer}")).filter(|path| !path.is_empty())
}

impl Contender {
    pub fn name(self) -> &'static str {
        match self {
            Self::Floor => "floor",
            Self::StoredPatch(_) => "stored patch",
            Self::Slicegate => "slicegate",
            Self::PlainBuild => "slicegate, plain build",
            Self::Baseline => "baseline",
            Self::Fence => "slicegate, `fence`",
            Self::PolicyServer => "policy-server",
            Self::Go => "Go webhook",
            Self::Python => "Python webhook",
        }
    }

    pub fn program(self) -> Option<OsString> {
        match self {
            Self::PolicyServer => variable("POLICY_SERVER"),
            Self::Go => variable("GO_WEBHOOK"),
            Self::Python => variable("PYTHON_WEBHOOK").and(variable("UVICORN")),
            Self::PlainBuild => Some(binary("slicegate").into()),
            Self::Baseline => programs::baseline().map(Into::into),
            _ => Some(programs::shipped().into()),
        }
    }

    pub fn is_present(self) -> bool {
        let is_present = self.program().is_some();
        if !is_present {
            eprintln!("left out: the {}, whose path was not given", self.name());
        }
        is_present
    }

    pub fn route(self, policy: &str) -> String {
        match self {
            Self::Floor => "/validate".into(),
            Self::PolicyServer => format!("/validate/{policy}"),
            _ if policy == VALIDATOR => "/validate".into(),
            _ => "/mutate".into(),
        }
    }

    /// On every CPU, at a port that a webhook is registered for.
    pub fn start(self, kubeconfig: &Path, port: u16) -> Server {
        self.launch(&[], &[], kubeconfig, port)
    }

    /// On one CPU, which the load keeps off.
    pub fn start_pinned(self, kubeconfig: &Path, policy: &str) -> Server {
        let policies = Vec::from_iter((policy == VALIDATOR).then(|| json!({"name": policy})));
        self.launch(&["taskset", "-c", &usage::two_cpus()[0]], &policies, kubeconfig, free_port())
    }

    /// What our server runs in place of its defaults.
    fn only_policy(self, files: &Scratch) -> Option<Value> {
        match self {
            Self::StoredPatch(hosts) => {
                Some(json!({"name": "stored", "module": crate::stored_patch::module(files, hosts)}))
            }
            // It reads no context, so it costs the API server no watch.
            Self::Floor => Some(json!({"name": "ray-topology"})),
            Self::Fence => Some(json!({"name": "tpu-pod", "settings": {"lookup": "fence"}})),
            _ => None,
        }
    }

    /// Starts it as a new pod would, with an empty cache, through the command `wrapper`. `policies`
    /// are entries of a config; none means the default three.
    pub fn launch(
        self,
        wrapper: &[&str],
        policies: &[Value],
        kubeconfig: &Path,
        port: u16,
    ) -> Server {
        let mut words = wrapper.iter().map(OsString::from).chain(self.program());
        let mut command = Command::new(words.next().expect("a peer that is present"));
        let mut files = Scratch::new();
        command.args(words).env("SLICEGATE_CACHE_DIR", files.path().join("cache"));
        let (certificate, key) = Authority::shared().issue().write(&files);
        command.env("KUBECONFIG", kubeconfig).env_remove("RUST_LOG").current_dir(files.path());
        let mut probes = vec![format!("https://127.0.0.1:{port}/readyz")];
        match self {
            Self::Floor
            | Self::StoredPatch(_)
            | Self::Slicegate
            | Self::PlainBuild
            | Self::Baseline
            | Self::Fence
            | Self::Go => {
                let policies =
                    self.only_policy(&files).map_or(policies.to_vec(), |only| vec![only]);
                if !policies.is_empty() {
                    let config = json!({"policies": policies}).to_string();
                    command.arg("--config").arg(files.write("config.yaml", config));
                }
                command.arg(format!("--bind-address=127.0.0.1:{port}"));
                command.arg("--kube-config-path").arg(kubeconfig);
                command.arg("--tls-cert-file").arg(certificate);
                command.arg("--tls-private-key-file").arg(key);
            }
            Self::PolicyServer => {
                let kubewarden = Kubewarden::new();
                let named: Vec<&str> =
                    policies.iter().filter_map(|entry| entry["name"].as_str()).collect();
                let names = if named.is_empty() { &POLICIES[..] } else { &named };
                let entry = |name| {
                    let mut entry = kubewarden.entry(name, &json!({}));
                    entry["policyMode"] = "protect".into();
                    (name, entry)
                };
                let policies = names.iter().copied().map(entry).collect();
                probes.insert(0, kubewarden.configure_server(&mut command, &policies, port));
                files = kubewarden.files;
            }
            Self::Python => {
                let file = PathBuf::from(variable("PYTHON_WEBHOOK").expect("its file"));
                command.arg(format!("{}:app", file.file_stem().expect("a file").display()));
                command
                    .args(["--host=127.0.0.1", &format!("--port={port}"), "--app-dir"])
                    .args(file.parent());
                command.arg("--ssl-certfile").arg(certificate).arg("--ssl-keyfile").arg(key);
            }
        }

        let (http, started) = (Http::new(), Instant::now());
        let process = Process::spawn(&mut command);
        // A peer that has no such route is ready once it answers at all.
        while !probes.iter().all(|url| http.get(url).is_ok_and(|reply| reply.status < 500)) {
            assert!(
                process.status().is_none() && started.elapsed() < PATIENCE,
                "{} did not start",
                self.name()
            );
            std::thread::sleep(Duration::from_millis(2));
        }
        Server { time_to_ready: started.elapsed(), contender: self, process, port, http, files }
    }
}

pub struct Server {
    pub contender: Contender,
    pub process: Process,
    pub port: u16,
    pub time_to_ready: Duration,
    pub files: Scratch,
    http: Http,
}

impl Server {
    pub fn url(&self, policy: &str) -> String {
        format!("https://127.0.0.1:{}{}", self.port, self.contender.route(policy))
    }

    /// Sends the review once, checks the answer, and gives it.
    pub fn ask(&self, policy: &str, exchange: &Exchange) -> String {
        let reply = self.http.post_json(&self.url(policy), &exchange.review).expect("an answer");
        exchange.check(&reply.body);
        reply.body
    }

    pub fn cpu_seconds(&self) -> f64 {
        usage::cpu_seconds(self.process.id())
    }

    /// `None` if it has crashed.
    pub fn resident_mib(&self) -> Option<f64> {
        usage::memory_mib(self.process.id(), "VmRSS")
    }
}
