//! Other projects' controllers, on loopback. Each acts on every namespace, so give it a cluster of
//! its own, and each runs until the result is dropped.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{Cluster, unique};
use crate::{Authority, Process, documents, free_port, peer, tool};

const KUEUE_GROUP: &str = "kueue.x-k8s.io";
const KUEUE_NAMESPACE: &str = "kueue-system";

impl Cluster {
    /// Runs some controllers of kube-controller-manager, such as `job` and `garbagecollector`.
    #[must_use]
    pub fn start_controller_manager(&self, controllers: &[&str]) -> Process {
        let mut command = Command::new(tool("kube-controller-manager"));
        command.args(["--secure-port=0", "--leader-elect=false", "--kube-api-qps=500"]);
        command.arg(format!("--controllers={}", controllers.join(",")));
        command.arg("--flex-volume-plugin-dir").arg(self.files.path());
        Process::spawn(command.arg("--kubeconfig").arg(&self.kubeconfig))
    }

    /// Runs the JobSet controller, with the CRD and the webhooks of its source tree.
    #[must_use]
    pub fn start_jobset(&self) -> Process {
        let components = peer("JOBSET_SOURCE").join("config/components");
        let label = "jobset.sigs.k8s.io/jobset-name";
        self.start_for_pods(&peer("JOBSET"), &components, "config.jobset.x-k8s.io/v1alpha1", label)
    }

    /// The same for LeaderWorkerSet.
    #[must_use]
    pub fn start_lws(&self) -> Process {
        let components = peer("LWS_SOURCE").join("config");
        let label = "leaderworkerset.sigs.k8s.io/name";
        self.start_for_pods(&peer("LWS"), &components, "config.lws.x-k8s.io/v1alpha1", label)
    }

    /// Starts a controller whose webhook gets the pods that have `label`.
    fn start_for_pods(
        &self,
        program: &Path,
        components: &Path,
        config_version: &str,
        label: &str,
    ) -> Process {
        self.install_crd_file(components.join("crd/bases"));
        let config =
            json!({"apiVersion": config_version, "internalCertManagement": {"enable": false}});
        let (process, url) = self.start_manager(program, config);
        self.register_webhooks(components, &url, |mut webhook| {
            if webhook["rules"][0]["resources"][0] == "pods" {
                let is_its_own = json!({"key": label, "operator": "Exists"});
                webhook["objectSelector"] = json!({"matchExpressions": [is_its_own]});
            }
            Some(webhook)
        });
        process
    }

    /// Runs Kueue for `frameworks` such as `batch/job` and `jobset.x-k8s.io/jobset`, whose CRDs
    /// must be installed. Kueue's own kinds are served in their stored version only.
    #[must_use]
    pub fn start_kueue(&self, frameworks: &[&str]) -> Process {
        let components = peer("KUEUE_SOURCE").join("config/components");
        self.install_crd_file(components.join("crd/bases"));
        self.drop_older_kueue_versions();
        // Without its own certificate management, Kueue reads a fixed path under /etc. With it, it
        // fills this Secret, and still serves the certificate that it finds in its folder.
        let secret = json!({"namespace": KUEUE_NAMESPACE, "name": "kueue-webhook-server-cert"});
        for (kind, metadata) in
            [("Namespace", json!({"name": KUEUE_NAMESPACE})), ("Secret", secret)]
        {
            self.apply(&json!({"apiVersion": "v1", "kind": kind, "metadata": metadata}));
        }
        let config = json!({
            "apiVersion": "config.kueue.x-k8s.io/v1beta2",
            "namespace": KUEUE_NAMESPACE,
            "integrations": {"frameworks": frameworks},
            // It would listen on every interface.
            "featureGates": {"VisibilityOnDemand": false},
        });
        let (process, url) = self.start_manager(&peer("KUEUE"), config);
        self.register_webhooks(&components, &url, |webhook| {
            let rule = &webhook["rules"][0];
            let kind = rule["resources"][0].as_str()?.strip_suffix('s')?;
            let is_enabled = frameworks.iter().any(|name| name.rsplit('/').next() == Some(kind));
            (is_enabled || rule["apiGroups"][0] == KUEUE_GROUP).then_some(webhook)
        });
        process
    }

    /// Kueue does not start until it has put its CA into each CRD's conversion webhook. With one
    /// version, that webhook is never called.
    fn drop_older_kueue_versions(&self) {
        let crds = self.objects("apiextensions.k8s.io/v1", "CustomResourceDefinition", "");
        let unused = json!({"url": format!("https://127.0.0.1:{}", free_port())});
        let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": unused});
        for crd in crds.list().iter().filter(|crd| crd["spec"]["group"] == KUEUE_GROUP) {
            let versions = crd["spec"]["versions"].as_array().expect("versions").iter();
            let stored: Vec<_> = versions.filter(|version| version["storage"] == true).collect();
            let conversion = json!({"strategy": "Webhook", "webhook": webhook});
            let name = crd["metadata"]["name"].as_str().expect("a name");
            crds.patch(name, &json!({"spec": {"versions": stored, "conversion": conversion}}));
        }
    }

    /// Starts a controller-runtime manager. Gives it when it is ready, and its webhook server's URL.
    fn start_manager(&self, program: &Path, mut config: Value) -> (Process, String) {
        let (port, probes) = (free_port(), format!("127.0.0.1:{}", free_port()));
        config["kind"] = "Configuration".into();
        // The API server's own certificate is for this address too.
        config["webhook"] =
            json!({"host": "127.0.0.1", "port": port, "certDir": self.files.path()});
        config["health"] = json!({"healthProbeBindAddress": probes});
        config["metrics"] = json!({"bindAddress": "0"});
        config["leaderElection"] = json!({"leaderElect": false});
        let mut command = Command::new(program);
        command.env("KUBECONFIG", &self.kubeconfig).arg("--config");
        let process =
            Process::spawn(command.arg(self.files.write(&unique("manager"), config.to_string())));
        process.wait_until("it is ready", || self.http.probe(&format!("http://{probes}/readyz")));
        (process, format!("https://127.0.0.1:{port}"))
    }

    /// Registers those of a project's webhooks that `adapt` gives back.
    fn register_webhooks(
        &self,
        components: &Path,
        url: &str,
        adapt: impl Fn(Value) -> Option<Value>,
    ) {
        let path = components.join("webhook/manifests.yaml");
        let text = std::fs::read_to_string(&path)
            .unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
        for mut configuration in documents(&text) {
            let all = configuration["webhooks"].as_array().expect("webhooks").iter().cloned();
            let webhooks = all.filter_map(&adapt).map(|mut webhook| {
                let route = webhook["clientConfig"]["service"]["path"].as_str().expect("a path");
                webhook["clientConfig"] =
                    json!({"url": format!("{url}{route}"), "caBundle": Authority::shared().bundle()});
                webhook["timeoutSeconds"] = 30.into();
                webhook
            });
            configuration["webhooks"] = webhooks.collect();
            self.register_configuration(&configuration);
        }
    }
}
