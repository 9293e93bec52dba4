//! The chart, installed by Helm, with the test in the place of the kubelet.

use std::path::PathBuf;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use slicegate_harness::{
    Http, Process, Scratch, Serve, documents, free_port, repository, run, tool,
};

use crate::support::cluster;

pub const ADMISSION: &str = "admissionregistration.k8s.io/v1";
pub const CONFIGURATIONS: [&str; 2] =
    ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

fn chart() -> PathBuf {
    repository().join("deploy/helm/slicegate")
}

pub fn helm(arguments: &[&str], values: &Value, scratch: &Scratch) -> Command {
    let mut helm = Command::new(tool("helm"));
    helm.env("KUBECONFIG", cluster().kubeconfig()).env("KUBECACHEDIR", scratch.path());
    helm.args(arguments).arg(chart()).arg("-f").arg(scratch.write("values", values.to_string()));
    helm
}

/// Values that turn every policy of the chart on, or off.
pub fn all_policies(enabled: bool) -> Value {
    let defaults = documents(&std::fs::read_to_string(chart().join("values.yaml")).unwrap());
    let names = defaults[0]["policies"].as_object().unwrap().keys();
    let mut policies: Value =
        names.map(|name| (name.clone(), json!({"enabled": enabled}))).collect();
    policies["tpu-limits"]["settings"] = json!({"rules": []});
    policies
}

/// It is in a namespace of its own name, and its policies apply only there.
pub struct Release {
    pub namespace: String,
    /// Of the webhook's objects.
    pub name: String,
    pub values: Value,
    pub files: Scratch,
}

impl Release {
    /// Nothing is installed yet.
    pub fn new(policies: Value) -> Self {
        let namespace = cluster().namespace("slicegate");
        let selector = json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
        let webhook = json!({"timeoutSeconds": 30, "namespaceSelector": selector});
        let values = json!({"policies": policies, "webhook": webhook});
        Self { name: format!("{namespace}-webhook"), namespace, values, files: Scratch::new() }
    }

    /// With every policy, and one replica that the API server calls.
    pub fn running(lookup: &str) -> (Self, Process) {
        let mut release = Self::new(all_policies(true));
        release.values["policies"]["tpu-pod"]["settings"] = json!({"lookup": lookup});
        release.values["policies"]["job-key"]["settings"] = json!({"forceOnDemand": true});
        release.upgrade();
        let (server, port) = release.start_replica();
        release.route_to(port);
        (release, server)
    }

    pub fn upgrade(&self) {
        let arguments = ["upgrade", "--install", "-n", &self.namespace, &self.namespace];
        run(&mut helm(&arguments, &self.values, &self.files));
    }

    pub fn get(&self, version: &str, kind: &str, name: &str) -> Value {
        cluster().objects(version, kind, &self.namespace).get(name).unwrap()
    }

    /// Runs the Deployment's container until it is ready, and gives its port.
    pub fn start_replica(&self) -> (Process, u16) {
        let Self { namespace, name, files, .. } = self;
        let deployment = self.get("apps/v1", "Deployment", name);
        let pod = &deployment["spec"]["template"]["spec"];
        let (port, metrics_port) = (free_port(), free_port());
        let secrets = pod["volumes"].as_array().unwrap().iter();
        for secret in secrets.filter_map(|volume| volume["secret"]["secretName"].as_str()) {
            for (file, data) in self.get("v1", "Secret", secret)["data"].as_object().unwrap() {
                let contents = BASE64_STANDARD.decode(data.as_str().unwrap()).unwrap();
                files.write(&format!("{port}/tls/{file}"), contents);
            }
        }
        for (file, text) in self.get("v1", "ConfigMap", name)["data"].as_object().unwrap() {
            files.write(&format!("{port}/config/{file}"), text.as_str().unwrap());
        }
        let container = &pod["containers"][0];
        let arguments = container["args"].as_array().unwrap().iter().map(|argument| {
            let argument = argument.as_str().unwrap();
            argument
                .replace("=:10250", &format!("=127.0.0.1:{port}"))
                .replace("=:8080", &format!("=127.0.0.1:{metrics_port}"))
                .replace("/etc/slicegate", &format!("{}/{port}", files.path().display()))
        });
        cluster().wait_for_right(namespace, name, "watch", "", "pods");
        let account = cluster().kubeconfig_for_account(namespace, name);
        let server =
            Process::spawn(Serve::command().args(arguments).arg("--kubeconfig").arg(account));
        for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
            let path = container[probe]["httpGet"]["path"].as_str().unwrap();
            let url = format!("http://127.0.0.1:{metrics_port}{path}");
            server.wait_until(probe, || Http::new().probe(&url));
        }
        (server, port)
    }

    /// With no pod network, the Service leads to loopback. The API server still checks the
    /// certificate against the Service's name.
    pub fn route_to(&self, port: u16) {
        let external = json!({"spec": {"type": "ExternalName", "externalName": "localhost"}});
        cluster().objects("v1", "Service", &self.namespace).patch(&self.name, &external);
        for kind in CONFIGURATIONS {
            let count = self.get(ADMISSION, kind, &self.name)["webhooks"].as_array().unwrap().len();
            let path = |index| format!("/webhooks/{index}/clientConfig/service/port");
            let edit = |index| json!({"op": "add", "path": path(index), "value": port});
            let edits = (0..count).map(edit).collect::<Value>().to_string();
            run(cluster().kubectl().args(["patch", kind, &self.name, "--type=json", "-p", &edits]));
        }
    }

    /// The `caBundle` of each webhook, as PEM.
    pub fn bundles(&self) -> Vec<String> {
        let configurations = CONFIGURATIONS.map(|kind| self.get(ADMISSION, kind, &self.name));
        let webhooks = configurations.iter().flat_map(|it| it["webhooks"].as_array().unwrap());
        webhooks.map(|webhook| decoded(&webhook["clientConfig"]["caBundle"])).collect()
    }
}

pub fn decoded(base64: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(base64.as_str().unwrap_or_default()).unwrap()).unwrap()
}
