//! A cluster with the real scheduler, controller manager and webhook, and a stand-in for the kubelet.

use std::collections::HashSet;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use slicegate_harness::{
    Cluster, Process, Scratch, Serve, Webhook, eventually, peer, ray, run, tool,
};

use crate::site::{Site, api_version};
use crate::stand_ins;
use crate::support::{Output, slicegate};

pub const KINDS: [&str; 2] = ["RayCluster", "JobSet"];

pub struct Lab {
    pub cluster: Cluster,
    pub files: Scratch,
    /// For the other [`KINDS`], the lab creates what `plan` says that their operators would.
    pub operators: &'static [&'static str],
    _webhook: Serve,
    _processes: Vec<Process>,
}

impl Lab {
    /// `operators` are the kinds whose real operators run.
    pub fn start(operators: &'static [&'static str]) -> Self {
        let cluster = Cluster::start();
        let mut processes = vec![cluster.start_scheduler()];
        if operators.contains(&"RayCluster") {
            ray::install_crds(&cluster);
            let mut kuberay = Command::new(peer("KUBERAY"));
            kuberay.env("KUBECONFIG", cluster.kubeconfig());
            let flags = [
                "--enable-leader-election=false",
                "--metrics-addr=0",
                "--health-probe-bind-address=0",
            ];
            processes.push(Process::spawn(kuberay.args(flags)));
        }
        processes.extend(operators.contains(&"JobSet").then(|| cluster.start_jobset()));
        processes.extend(operators.contains(&"LeaderWorkerSet").then(|| cluster.start_lws()));
        for kind in KINDS.iter().filter(|kind| !operators.contains(kind)) {
            cluster.install_minimal_crd(api_version(kind), kind);
        }
        let controllers =
            ["job", "statefulset", "deployment", "replicaset", "garbagecollector", "resourcequota"];
        processes.push(cluster.start_controller_manager(&controllers));
        let webhook = Serve::builder().kubeconfig(cluster.kubeconfig()).start();
        let of_ray = json!({"matchExpressions": [{"key": "ray.io/cluster", "operator": "Exists"}]});
        let mutator = Webhook::mutating(&webhook.url("/mutate")).rule(&["CREATE"], "", &["pods"]);
        cluster.register(mutator.set("objectSelector", of_ray));
        Self { cluster, files: Scratch::new(), operators, _webhook: webhook, _processes: processes }
    }

    pub fn site(&self, kind: &'static str) -> Site<'_> {
        Site {
            cluster: &self.cluster,
            kind,
            namespace: self.cluster.namespace(&kind.to_lowercase()),
        }
    }

    /// Runs `test` while the stand-ins do their work.
    pub fn run(&self, test: impl FnOnce()) {
        struct Stop<'a>(&'a AtomicBool);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        let (is_over, mut served) = (AtomicBool::new(false), HashSet::new());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    let pods = self.cluster.pods("").list();
                    pods.iter().for_each(|pod| stand_ins::kubelet(&self.cluster, pod));
                    for kind in KINDS.iter().filter(|kind| !self.operators.contains(kind)) {
                        stand_ins::operator(&self.cluster, kind, &pods, &mut served);
                    }
                    std::thread::sleep(Duration::from_millis(500));
                }
            });
            let _stop = Stop(&is_over);
            test();
        });
    }

    pub fn doctor(&self, flags: &[&str]) -> Output {
        let kubeconfig = self.cluster.kubeconfig().to_str().unwrap();
        slicegate(
            &[&["doctor", "--no-logs", "-o", "report", "--kubeconfig", kubeconfig], flags].concat(),
        )
    }

    /// Waits for a report that `check` has nothing against, and sees that the dump gives the same.
    #[track_caller]
    pub fn report_when(&self, what: &str, check: impl Fn(&Value) -> Result<(), String>) -> Value {
        let dump = self.files.path().join("dump.json");
        let live = eventually(what, || {
            let report = self.doctor(&["--dump", dump.to_str().unwrap()]).json();
            check(&report).map(|()| report)
        });
        let flag = format!(" --kubeconfig={}", self.cluster.kubeconfig().display());
        let from_dump = slicegate(&["doctor", "-o", "report", dump.to_str().unwrap()]).json();
        assert_eq!(from_dump.to_string(), live.to_string().replace(&flag, ""));
        live
    }

    /// Runs a finding's command as it is printed.
    pub fn follow(&self, finding: &Value) {
        let tools = tool("kubectl").parent().unwrap().display().to_string();
        let mut shell = Command::new("sh");
        shell.env("PATH", format!("{tools}:{}", std::env::var("PATH").unwrap()));
        run(shell
            .env("KUBECACHEDIR", self.files.path())
            .args(["-c", finding["command"].as_str().unwrap()]));
    }
}
