//! Kubewarden without containers: its real controller and policy-server, and a stand-in for the
//! kubelet. The controller listens on every address, so this needs a network namespace.

use std::process::Command;
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use slicegate_harness::{
    Authority, Cluster, Http, Objects, Process, Scratch, Webhook, eventually, peer, run, tool,
    upstream,
};
use slicegate_kit::object::items;

pub const NAMESPACE: &str = "kubewarden";
const VERSION: &str = "policies.kubewarden.io/v1";
const SERVER: &str = "policy-server-default";

/// Runs `body` in a network namespace that has only loopback, by running this test again there.
pub fn in_own_network(body: impl FnOnce()) {
    const MARK: &str = "SLICEGATE_IN_OWN_NETWORK";
    if env::var_os(MARK).is_some() {
        run(Command::new(tool("ip")).args(["link", "set", "lo", "up"]));
        return body();
    }
    let mut again = Command::new(tool("unshare"));
    again.env(MARK, "1").arg("-rn").arg(env::current_exe().unwrap());
    let said = run(again.args(["--ignored", "--exact", std::thread::current().name().unwrap()]));
    assert!(said.contains(" 1 passed"), "{said}");
}

pub struct Install<'a> {
    cluster: &'a Cluster,
    files: Scratch,
    controller: Process,
    _pod_makers: Process,
}

impl<'a> Install<'a> {
    /// What Kubewarden's charts would make, with a PolicyServer that may pull from `registry`.
    pub fn start(cluster: &'a Cluster, registry: &str) -> Self {
        let files = Scratch::new();
        cluster.install_crd_file(upstream().join("kubewarden"));
        let own = |name: &str| json!({"name": name, "namespace": NAMESPACE});
        cluster.apply(
            &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}),
        );

        // The controller reads only SEC 1 keys, which rcgen does not write.
        for arguments in [
            "ecparam -genkey -name prime256v1 -noout -out ca.key",
            "req -x509 -key ca.key -subj /CN=kubewarden -days 3650 -out ca.crt",
        ] {
            run(Command::new(tool("openssl")).current_dir(files.path()).args(arguments.split(' ')));
        }
        let read = |name| fs::read_to_string(files.path().join(name)).unwrap();
        cluster.create(&json!({
            "apiVersion": "v1", "kind": "Secret", "metadata": own("kubewarden-ca"),
            "stringData": {"ca.crt": read("ca.crt"), "ca.key": read("ca.key")},
        }));
        // Given no trust config, policy-server fetches Sigstore's.
        cluster.create(&json!({
            "apiVersion": "v1", "kind": "ConfigMap", "metadata": own("trust"),
            "data": {"sigstore-trust-config": "{}"},
        }));
        cluster.create(&json!({
            "apiVersion": VERSION, "kind": "PolicyServer", "metadata": {"name": "default"},
            "spec": {
                "image": "policy-server", "replicas": 1, "serviceAccountName": "policy-server",
                "insecureSources": [registry], "sigstoreTrustConfig": "trust",
            },
        }));

        let identity = Authority::shared().issue();
        files.write("k8s-webhook-server/serving-certs/tls.crt", identity.certificate);
        files.write("k8s-webhook-server/serving-certs/tls.key", identity.key);
        let mut command = Command::new(peer("KUBEWARDEN_CONTROLLER"));
        command.env_clear().env("KUBECONFIG", cluster.kubeconfig()).env("TMPDIR", files.path());
        // The pod has the default port.
        command.arg("--health-probe-bind-address=0");
        let controller = Process::spawn(command.args(["--deployments-namespace", NAMESPACE]));
        let (http, url) = (Http::new(), "https://127.0.0.1:9443");
        controller.wait_until("its webhook listens", || http.get(url));
        for (verb, webhook) in
            [("mutate", Webhook::mutating as fn(&str) -> _), ("validate", Webhook::validating)]
        {
            let route = format!("{url}/{verb}-policies-kubewarden-io-v1-clusteradmissionpolicy");
            let (operations, resources) = (["CREATE", "UPDATE"], ["clusteradmissionpolicies"]);
            cluster.register(webhook(&route).rule(
                &operations,
                "policies.kubewarden.io",
                &resources,
            ));
        }
        let _pod_makers = cluster.start_controller_manager(&["deployment", "replicaset"]);
        Self { cluster, files, controller, _pod_makers }
    }

    pub fn policies(&self) -> Objects<'_> {
        self.cluster.objects(VERSION, "ClusterAdmissionPolicy", "")
    }

    /// Runs the pod of the PolicyServer at its Service's address, until the result is dropped.
    /// Returns when every policy is active, with the server's URL.
    pub fn run_policy_server(&self) -> (Process, String) {
        let get = |version, kind| self.cluster.objects(version, kind, NAMESPACE).get(SERVER);
        let wanted = self.policies().list().len();
        let (deployment, service) =
            self.controller.wait_until("the server has every policy", || {
                let config: Value =
                    get("v1", "ConfigMap")?["data"]["policies.yml"].as_str()?.parse().ok()?;
                let both = get("apps/v1", "Deployment").zip(get("v1", "Service"));
                both.filter(|_| config.as_object().is_some_and(|policies| policies.len() == wanted))
            });
        let (address, port) =
            (service["spec"]["clusterIP"].as_str().unwrap(), &service["spec"]["ports"][0]["port"]);
        run(Command::new(tool("ip")).args(["address", "add", address, "dev", "lo"]));

        let pod = &deployment["spec"]["template"]["spec"];
        let mut command = self.container(pod);
        let server = Process::spawn(command.env("KUBEWARDEN_PORT", port.to_string()));
        let http = Http::new();
        server.wait_until("it is ready", || http.probe("http://127.0.0.1:8081/readiness"));

        let pods = self.cluster.pods(NAMESPACE);
        eventually("every policy is active", || {
            for pod in pods.list() {
                let path =
                    format!("{}/{}/status", pods.path(), pod["metadata"]["name"].as_str().unwrap());
                let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
                // The pod of an older ReplicaSet may be gone by now.
                let _ = self.cluster.request("PATCH", &path, &json!({"status": status}));
            }
            self.policies().list().iter().all(|policy| policy["status"]["policyStatus"] == "active")
        });
        (server, format!("https://{address}:{port}"))
    }

    /// policy-server with the pod's variables, volumes and account.
    fn container(&self, pod: &Value) -> Command {
        let (container, text) =
            (&pod["containers"][0], |value: &Value| value.as_str().unwrap().to_owned());
        for mount in items(&container["volumeMounts"]) {
            let volume = items(&pod["volumes"]).iter().find(|it| it["name"] == mount["name"]);
            self.mount(volume.unwrap(), &format!("root{}", text(&mount["mountPath"])));
        }
        let account =
            self.cluster.kubeconfig_for_account(NAMESPACE, &text(&pod["serviceAccountName"]));
        let mut command = Command::new(peer("POLICY_SERVER"));
        command.env_clear().env("KUBECONFIG", account).env("HOME", self.files.path());
        for variable in items(&container["env"]) {
            let value = text(&variable["value"]);
            let root =
                if value.starts_with('/') { self.files.path().join("root") } else { "".into() };
            command.env(text(&variable["name"]), format!("{}{value}", root.display()));
        }
        command
    }

    fn mount(&self, volume: &Value, folder: &str) {
        fs::create_dir_all(self.files.path().join(folder)).unwrap();
        for (kind, source, name) in
            [("ConfigMap", "configMap", "name"), ("Secret", "secret", "secretName")]
        {
            let Some(name) = volume[source][name].as_str() else { continue };
            let object = eventually(name, || self.cluster.objects("v1", kind, NAMESPACE).get(name));
            for (key, value) in object["data"].as_object().unwrap() {
                let renamed =
                    items(&volume[source]["items"]).iter().find(|item| item["key"] == *key);
                let file = renamed.and_then(|item| item["path"].as_str()).unwrap_or(key);
                let value = value.as_str().unwrap();
                let bytes = if kind == "Secret" {
                    BASE64_STANDARD.decode(value).unwrap()
                } else {
                    value.into()
                };
                self.files.write(&format!("{folder}/{file}"), bytes);
            }
        }
    }
}
