//! The built provisioner, installed as the chart would, between a real API server and a fake GKE.

pub mod gke;
pub mod pools;
pub mod schema;
pub mod slices;
pub mod workload;

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Http, Process, eventually, render_chart};

use self::gke::FakeGke;
use self::workload::JobSet;

pub type Env<'a> = &'a [(&'a str, &'a str)];

const QUICK: Env = &[
    ("POLL_INTERVAL", "100ms"),
    ("GC_INTERVAL", "100ms"),
    ("NODEPOOL_DELETION_DELAY", "200ms"),
    ("NODE_MIN_LIFESPAN", "1ms"),
    ("BACKOFF_BASE_DELAY", "100ms"),
    ("BACKOFF_MAX_DELAY", "400ms"),
];

pub struct Rig {
    pub cluster: &'static Cluster,
    pub namespace: String,
    pub gke: FakeGke,
    /// What this rig's pods request, and so what keeps its provisioner from other tests' pods.
    pub resource: String,
    /// The container of the chart's Deployment.
    container: Value,
}

pub fn install_jobset_crd(cluster: &Cluster) {
    cluster.install_crd(workload::API_VERSION, "JobSet", "jobset/jobset.x-k8s.io_jobsets.yaml");
}

/// The provisioner with no credentials and every address on loopback, whatever else is set.
pub fn command(gke: &FakeGke) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_slicegate-provisioner"));
    command.env_clear().envs([
        ("GKE_CREDENTIALS", "anonymous"),
        ("GKE_ENDPOINT", &gke.url),
        ("GCP_PROJECT_ID", "project"),
        ("GCP_CLUSTER_LOCATION", "us-east5"),
        ("GCP_CLUSTER", "cluster"),
        ("GCP_ZONE", "us-east5-b"),
    ]);
    command.args(["--metrics-bind-address=127.0.0.1:0", "--health-probe-bind-address=127.0.0.1:0"]);
    command
}

/// The body of `path` on the server that the provisioner logged as `probes` or `metrics`.
pub fn fetch(provisioner: &Process, server: &str, path: &str) -> String {
    let line = provisioner.wait_for_log(&format!("serving {server} on "));
    let url = format!("{}{path}", line.rsplit(' ').next().unwrap());
    provisioner.wait_until(&url, || Http::new().get(&url).ok().filter(|it| it.status == 200)).body
}

impl Rig {
    /// On a cluster that tests share. It has no scheduler.
    pub fn new() -> Self {
        static CLUSTER: LazyLock<&Cluster> = LazyLock::new(|| {
            install_jobset_crd(Cluster::shared());
            Cluster::shared()
        });
        let mut rig = Self::on(*CLUSTER, json!({}));
        rig.resource = format!("test.slicegate.io/{}", rig.namespace);
        rig
    }

    /// Installs the chart, with `values` as its block `provisioner`.
    pub fn on(cluster: &'static Cluster, mut values: Value) -> Self {
        let namespace = cluster.namespace("rig");
        values["enabled"] = true.into();
        let values = json!({"fullnameOverride": namespace, "provisioner": values});
        let mut container = Value::Null;
        for object in render_chart(&namespace, &values) {
            if object["metadata"]["labels"]["app.kubernetes.io/component"] == "provisioner" {
                let stored = cluster.apply(&object);
                if let Some(found) = stored.pointer("/spec/template/spec/containers/0") {
                    container = found.clone();
                }
            }
        }
        let gke = FakeGke::start(Some(cluster));
        let rig = Self { cluster, gke, namespace, resource: "google.com/tpu".into(), container };
        eventually("the roles are in force", || {
            rig.may("list", "", "nodes") && rig.may("create", "coordination.k8s.io", "leases")
        });
        rig
    }

    pub fn account(&self) -> String {
        format!("{}-provisioner", self.namespace)
    }

    pub fn may(&self, verb: &str, group: &str, resource: &str) -> bool {
        self.cluster.allows(&self.namespace, &self.account(), verb, group, resource)
    }

    /// The provisioner with the chart's account and variables, and short intervals.
    pub fn command(&self, env: Env) -> Command {
        self.command_via(
            &self.cluster.kubeconfig_for_account(&self.namespace, &self.account()),
            env,
        )
    }

    pub fn command_via(&self, kubeconfig: &Path, env: Env) -> Command {
        let mut command = command(&self.gke);
        for variable in self.container["env"].as_array().into_iter().flatten() {
            command.env(variable["name"].as_str().unwrap(), variable["value"].as_str().unwrap());
        }
        command.env("POD_RESOURCE_TYPE", &self.resource).envs(QUICK.iter().chain(env).copied());
        command.arg("--kubeconfig").arg(kubeconfig);
        command
    }

    pub fn start(&self, env: Env) -> Process {
        Process::spawn(&mut self.command(env))
    }

    /// Also with the chart's arguments, and so with leader election.
    pub fn start_replica(&self, arguments: &[&str]) -> Process {
        let of_chart = self.container["args"].as_array().unwrap().iter().filter_map(Value::as_str);
        let mut command = self.command(&[]);
        command.args(of_chart);
        Process::spawn(command.arg("--leader-elect-retry-period=200ms").args(arguments))
    }

    /// A JobSet of one Job on two v6e hosts. Nothing is created yet.
    pub fn jobset(&self, name: &str) -> JobSet {
        JobSet::new(self.cluster, &self.namespace, name, &self.resource)
    }

    /// Submits the JobSet, and waits until its first Job's pool runs. Gives the pool's name.
    pub fn provision(&self, jobset: &JobSet) -> String {
        jobset.submit();
        self.event("NodePoolCreationSucceeded", &jobset.pool(0));
        jobset.pool(0)
    }

    pub fn events(&self, reason: &str, text: &str) -> Vec<Value> {
        let fields = format!("source=slicegate-provisioner,reason={reason}");
        let list = |namespace: &str| {
            let path = format!("/api/v1/namespaces/{namespace}/events?fieldSelector={fields}");
            let list = self.cluster.request("GET", &path, &Value::Null).unwrap();
            list["items"].as_array().unwrap().clone()
        };
        let all = [&self.namespace, "default"].into_iter().flat_map(list);
        all.filter(|event| event["message"].as_str().unwrap().contains(text)).collect()
    }

    /// Waits for an event with that reason whose message has `text`.
    #[track_caller]
    pub fn event(&self, reason: &str, text: &str) -> Value {
        eventually(&format!("{reason} says {text:?}"), || self.events(reason, text).pop())
    }

    /// Waits for enough passes that anything the provisioner meant to do is done.
    pub fn settle(&self) {
        let until = self.gke.state().lists + 10;
        eventually("ten more passes are made", || self.gke.state().lists >= until);
    }

    #[track_caller]
    pub fn wait_until_gone(&self, pool: &str) {
        eventually(&format!("{pool} is gone"), || self.gke.pool(pool).is_none());
    }

    #[track_caller]
    pub fn assert_nothing_is_deleted(&self) {
        self.settle();
        assert_eq!(self.gke.calls("DELETE"), [""; 0]);
    }
}
