//! The server with the chart's config, role and registration, in the place of its pods.

use serde_json::{Value, json};
use slicegate_harness::{Authority, Registration, Serve, ServeBuilder, render_chart};

use crate::support::cluster;

pub struct Charted {
    pub server: Serve,
    registrations: Vec<Registration<'static>>,
}

impl Charted {
    /// `policies` are the chart's values of that name. They apply only in these namespaces.
    pub fn start(namespaces: &[&str], policies: Value) -> Self {
        Self::start_with(namespaces, policies, |builder| builder)
    }

    pub fn start_with(
        namespaces: &[&str],
        policies: Value,
        edit: impl FnOnce(ServeBuilder) -> ServeBuilder,
    ) -> Self {
        let names =
            json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces});
        let webhook =
            json!({"timeoutSeconds": 30, "namespaceSelector": {"matchExpressions": [names]}});
        let objects =
            render_chart(namespaces[0], &json!({"policies": policies, "webhook": webhook}));
        let of_kind = |kind: &str| objects.iter().find(|object| object["kind"] == kind).unwrap();
        let builder = Serve::builder()
            .config(of_kind("ConfigMap")["data"]["config.yaml"].as_str().unwrap())
            .kubeconfig(cluster().kubeconfig_with_rules(&of_kind("ClusterRole")["rules"]));
        let server = edit(builder).start();
        let configurations = objects.iter().filter(|object| object["webhooks"].is_array());
        let registrations = configurations.cloned().map(|mut configuration| {
            for webhook in configuration["webhooks"].as_array_mut().unwrap() {
                let url = server.url(webhook["clientConfig"]["service"]["path"].as_str().unwrap());
                webhook["clientConfig"] =
                    json!({"url": url, "caBundle": Authority::shared().bundle()});
            }
            cluster().register_configuration(&configuration)
        });
        Self { registrations: registrations.collect(), server }
    }

    pub fn remove(self) {
        self.registrations.into_iter().for_each(Registration::remove);
    }
}

/// What kubectl wrote to standard error, which has the warnings too. An error if it failed.
pub fn kubectl(namespace: &str, line: &str, input: Option<&Value>) -> Result<String, String> {
    let files = slicegate_harness::Scratch::new();
    let mut command = cluster().kubectl();
    command.args(["-n", namespace]).args(line.split(' '));
    if let Some(object) = input {
        command.arg("-f").arg(files.write("object.json", object.to_string()));
    }
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    if output.status.success() { Ok(said) } else { Err(said) }
}
