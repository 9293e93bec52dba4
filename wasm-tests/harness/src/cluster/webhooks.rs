//! Registering webhooks by URL.

use serde_json::{Value, json};

use super::{Cluster, unique};
use crate::{Authority, eventually, free_port};

const VERSION: &str = "admissionregistration.k8s.io/v1";

/// One webhook. It fails closed, and has the longest timeout that the API server allows.
#[derive(Clone)]
pub struct Webhook {
    kind: &'static str,
    spec: Value,
}

impl Webhook {
    pub fn mutating(url: &str) -> Self {
        Self::new("MutatingWebhookConfiguration", url)
    }

    pub fn validating(url: &str) -> Self {
        Self::new("ValidatingWebhookConfiguration", url)
    }

    fn new(kind: &'static str, url: &str) -> Self {
        let spec = json!({
            "name": "test.slicegate.io",
            "clientConfig": {"url": url, "caBundle": Authority::shared().bundle()},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Fail",
            "timeoutSeconds": 30,
            "rules": [],
        });
        Self { kind, spec }
    }

    /// Adds a rule, such as `rule(&["CREATE"], "", &["pods"])`.
    pub fn rule(mut self, operations: &[&str], group: &str, resources: &[&str]) -> Self {
        self.spec["rules"].as_array_mut().expect("a list").push(json!({
            "operations": operations, "apiGroups": [group], "apiVersions": ["*"],
            "resources": resources,
        }));
        self
    }

    /// Keeps it to one namespace, as a test on a shared cluster must.
    pub fn namespace(self, name: &str) -> Self {
        self.set("namespaceSelector", json!({"matchLabels": {"kubernetes.io/metadata.name": name}}))
    }

    /// Sets any other field, such as `objectSelector`.
    pub fn set(mut self, field: &str, value: Value) -> Self {
        self.spec[field] = value;
        self
    }
}

/// A webhook configuration in force. Dropping this leaves it so.
pub struct Registration<'a> {
    cluster: &'a Cluster,
    kind: String,
    name: String,
}

impl Cluster {
    /// Registers a webhook, and waits until the API server calls it.
    pub fn register(&self, webhook: Webhook) -> Registration<'_> {
        self.register_configuration(&json!({"kind": webhook.kind, "webhooks": [webhook.spec]}))
    }

    /// As [`Self::register`], for a whole webhook configuration. It gets a new name.
    pub fn register_configuration(&self, configuration: &Value) -> Registration<'_> {
        let name = unique("webhook");
        // A configuration takes effect as a whole. So it is in force once this extra webhook, on a
        // port of ours where nothing listens, refuses the one object that it selects.
        let sentinel = Webhook::validating(&format!("https://127.0.0.1:{}", free_port()))
            .rule(&["CREATE"], "", &["configmaps"])
            .set("name", json!("sentinel.slicegate.io"))
            .set("objectSelector", json!({"matchLabels": {"sentinel": name}}));
        let mut configuration = configuration.clone();
        configuration["apiVersion"] = VERSION.into();
        configuration["metadata"] = json!({"name": name});
        configuration["webhooks"].as_array_mut().expect("webhooks").push(sentinel.spec);
        self.create(&configuration);
        let kind = configuration["kind"].as_str().expect("a kind").to_owned();
        let registration = Registration { cluster: self, kind, name };
        eventually("the webhook is in force", || registration.in_force());
        registration
    }
}

impl Registration<'_> {
    /// Deletes the configuration, and waits until the API server has noticed.
    pub fn remove(self) {
        self.cluster.objects(VERSION, &self.kind, "").delete(&self.name);
        eventually("the webhook is gone", || !self.in_force());
    }

    fn in_force(&self) -> bool {
        let metadata = json!({"name": "sentinel", "labels": {"sentinel": self.name}});
        let probe = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
        self.cluster
            .dry_run(&probe)
            .is_err_and(|error| error.message.contains("sentinel.slicegate"))
    }
}
