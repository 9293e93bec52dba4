//! Credentials with fewer rights than the administrator's.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Cluster, unique};
use crate::{Authority, eventually};

const RBAC: &str = "rbac.authorization.k8s.io";

impl Cluster {
    /// A kubeconfig file for a service account that exists.
    pub fn kubeconfig_for_account(&self, namespace: &str, name: &str) -> PathBuf {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let reply = self.request("POST", &path, &json!({"spec": {"expirationSeconds": 86_400}}));
        let reply = reply.unwrap_or_else(|error| panic!("no token for {name}: {error}"));
        self.write_kubeconfig(&self.url(), reply["status"]["token"].as_str().expect("a token"))
    }

    /// A kubeconfig file for a new account that has the rules of a ClusterRole, such as
    /// `[{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]`.
    pub fn kubeconfig_with_rules(&self, rules: &Value) -> PathBuf {
        self.kubeconfig_for_account("default", &self.account_with_rules(rules))
    }

    /// The name of such an account, which is in the namespace `default`.
    pub fn account_with_rules(&self, rules: &Value) -> String {
        let name = unique("account");
        let (version, metadata) = (format!("{RBAC}/v1"), json!({"name": name}));
        self.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
        self.create(&json!({
            "apiVersion": version, "kind": "ClusterRole", "metadata": metadata, "rules": rules,
        }));
        self.create(&json!({
            "apiVersion": version,
            "kind": "ClusterRoleBinding",
            "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": name}],
        }));
        let mut all = rules.as_array().into_iter().flatten();
        if let Some(rule) = all.find(|rule| rule["resourceNames"].is_null()) {
            let first = |key: &str| rule[key][0].as_str().unwrap_or_default();
            self.wait_for_right(
                "default",
                &name,
                first("verbs"),
                first("apiGroups"),
                first("resources"),
            );
        }
        name
    }

    /// Waits until [`Self::allows`] holds: the API server authorises from a cache of the roles.
    pub fn wait_for_right(
        &self,
        namespace: &str,
        account: &str,
        verb: &str,
        group: &str,
        resource: &str,
    ) {
        eventually(&format!("{account} may {verb} {resource}"), || {
            self.allows(namespace, account, verb, group, resource)
        });
    }

    /// Whether a service account may do this in its own namespace. `resource` may be `pods/status`.
    pub fn allows(
        &self,
        namespace: &str,
        account: &str,
        verb: &str,
        group: &str,
        resource: &str,
    ) -> bool {
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let review = self.create(&json!({
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SubjectAccessReview",
            "spec": {
                "user": format!("system:serviceaccount:{namespace}:{account}"),
                "resourceAttributes": {
                    "namespace": namespace, "verb": verb, "group": group,
                    "resource": resource, "subresource": subresource,
                },
            },
        }));
        review["status"]["allowed"] == true
    }

    /// A kubeconfig file for any server, such as a proxy in front of this one.
    pub fn write_kubeconfig(&self, url: &str, token: &str) -> PathBuf {
        let authority = Authority::shared().bundle();
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [
                {"name": "test", "cluster": {"server": url, "certificate-authority-data": authority}},
            ],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        });
        self.files.write(&unique("kubeconfig"), config.to_string())
    }
}
