//! etcd and kube-apiserver. No kubelet or controller runs: pods never start, nothing is garbage
//! collected, and a pod that is bound to a node stays terminating until it is deleted by force.

mod access;
mod crds;
mod objects;
mod peers;
mod webhooks;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex};

use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

pub use self::objects::{ApiError, Objects};
pub use self::webhooks::{Registration, Webhook};
use crate::paths::peer_if_set;
use crate::{Authority, Http, Process, Scratch, block_on, free_port, tool};

pub struct Cluster {
    api_server: Mutex<Option<Process>>,
    _etcd: Process,
    etcd_url: String,
    port: u16,
    token: String,
    http: Http,
    kubeconfig: PathBuf,
    /// The plural of each (apiVersion, kind) seen so far, and whether it is namespaced.
    resources: Mutex<HashMap<(String, String), (String, bool)>>,
    files: Scratch,
}

impl Cluster {
    /// One cluster for all the tests of a binary. Each should keep to its own [`Self::namespace`].
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(Cluster::start);
        &SHARED
    }

    /// A cluster of one's own, for a test that restarts it or acts on all namespaces.
    pub fn start() -> Self {
        let files = Scratch::new();
        let [etcd_url, peer_url] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let mut etcd = Command::new(peer_if_set("ETCD").unwrap_or_else(|| tool("etcd")));
        etcd.args(["--unsafe-no-fsync", "--log-level=warn", "--name=test"]);
        etcd.args(["--listen-client-urls", &etcd_url, "--advertise-client-urls", &etcd_url]);
        etcd.args(["--listen-peer-urls", &peer_url, "--initial-advertise-peer-urls", &peer_url]);
        etcd.arg(format!("--initial-cluster=test={peer_url}"));
        let etcd = Process::spawn(etcd.arg("--data-dir").arg(files.path().join("etcd")));

        let signing_key = rcgen::KeyPair::generate().expect("a key");
        files.write("accounts.key", signing_key.serialize_pem());
        files.write("accounts.pub", signing_key.public_key_pem());
        let token = format!("{:032x}", rand::random::<u128>());
        files.write("tokens.csv", format!("{token},admin,admin,system:masters\n"));
        Authority::shared().issue().write(&files);
        write_admission_config(&files);

        let http = Http::new();
        etcd.wait_until("etcd is healthy", || http.probe(&format!("{etcd_url}/health")));
        let mut cluster = Self {
            api_server: Mutex::default(),
            _etcd: etcd,
            etcd_url,
            port: free_port(),
            token,
            http,
            kubeconfig: PathBuf::new(),
            resources: Mutex::default(),
            files,
        };
        cluster.kubeconfig = cluster.write_kubeconfig(&cluster.url(), &cluster.token);
        cluster.start_api_server();
        cluster
    }

    /// Kills the API server. etcd keeps the objects.
    pub fn stop_api_server(&self) {
        self.api_server.lock().expect("no panic while starting").take();
    }

    /// Starts the API server, after killing the one that runs, and waits until it is ready.
    pub fn start_api_server(&self) {
        self.stop_api_server();
        let mut command = Command::new(tool("kube-apiserver"));
        command.current_dir(self.files.path()).args([
            &format!("--etcd-servers={}", self.etcd_url),
            &format!("--secure-port={}", self.port),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--tls-cert-file=tls.crt",
            "--tls-private-key-file=tls.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--admission-control-config-file=admission.json",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=accounts.pub",
            "--service-account-signing-key-file=accounts.key",
            // Each of these waits for a controller.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            "--enable-priority-and-fairness=false",
            "--max-requests-inflight=0",
            "--max-mutating-requests-inflight=0",
        ]);
        // Collecting garbage less often makes it start sooner.
        let process = Process::spawn(command.env("GOGC", "400"));
        process.wait_until("the API server is ready", || {
            self.request("GET", "/readyz", &Value::Null)?;
            self.request("GET", "/api/v1/namespaces/default", &Value::Null)
        });
        *self.api_server.lock().expect("no panic while starting") = Some(process);
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// The administrator's kubeconfig file.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// The administrator's bearer token.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// A new client for the administrator.
    pub fn client(&self) -> kube::Client {
        let file = Kubeconfig::read_from(&self.kubeconfig).expect("our own kubeconfig");
        block_on(async move {
            let options = KubeConfigOptions::default();
            let config = kube::Config::from_custom_kubeconfig(file, &options).await;
            let mut config = config.expect("our own kubeconfig");
            config.proxy_url = None;
            kube::Client::try_from(config).expect("a client")
        })
    }

    /// kubectl as the administrator. [`crate::run`] runs it.
    pub fn kubectl(&self) -> Command {
        let mut command = Command::new(tool("kubectl"));
        command.env("KUBECONFIG", &self.kubeconfig);
        command.env("KUBECACHEDIR", self.files.path().join("kubectl"));
        command
    }

    /// Makes a namespace whose name starts with `prefix`, and returns the name.
    pub fn namespace(&self, prefix: &str) -> String {
        let name = unique(prefix);
        self.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
        name
    }

    /// Runs the real kube-scheduler until the result is dropped.
    #[must_use]
    pub fn start_scheduler(&self) -> Process {
        let config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": self.kubeconfig, "qps": 1000, "burst": 1000},
            "leaderElection": {"leaderElect": false},
            "podMaxBackoffSeconds": 1,
        });
        let mut command = Command::new(tool("kube-scheduler"));
        command.args(["--secure-port=0", "--config"]);
        Process::spawn(command.arg(self.files.write(&unique("scheduler"), config.to_string())))
    }

    /// Adds a Ready node with ample CPU and memory, and `resources` such as
    /// `{"google.com/tpu": "4"}` over those.
    pub fn add_node(&self, name: &str, labels: &Value, resources: &Value) -> Value {
        let mut capacity = json!({"cpu": "256", "memory": "1Ti", "pods": "1000"});
        for (resource, amount) in resources.as_object().into_iter().flatten() {
            capacity[resource] = amount.clone();
        }
        let mut node = json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": labels},
            "status": {
                "capacity": capacity,
                "allocatable": capacity,
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        });
        node["metadata"]["labels"]["kubernetes.io/hostname"] = name.into();
        self.create(&node)
    }
}

/// The API server shows its own certificate to a webhook that asks for one.
fn write_admission_config(files: &Scratch) {
    let [certificate, key] = ["tls.crt", "tls.key"].map(|name| files.path().join(name));
    let users =
        json!([{"name": "*", "user": {"client-certificate": certificate, "client-key": key}}]);
    let kubeconfig = json!({"apiVersion": "v1", "kind": "Config", "users": users});
    let version = "apiserver.config.k8s.io/v1";
    let configuration = json!({
        "apiVersion": version, "kind": "WebhookAdmissionConfiguration",
        "kubeConfigFile": files.write("webhooks.json", kubeconfig.to_string()),
    });
    let plugins = ["MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"]
        .map(|name| json!({"name": name, "configuration": configuration}));
    let all = json!({"apiVersion": version, "kind": "AdmissionConfiguration", "plugins": plugins});
    files.write("admission.json", all.to_string());
}

fn unique(prefix: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("{prefix}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
