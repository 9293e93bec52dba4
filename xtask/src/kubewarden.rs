//! A file for each policy: what the policy server and the audit may read, then the ClusterAdmissionPolicy.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::output::{Addresses, Files, yaml_file};
use crate::policy::{CHART_FIELDS, Policy};
use crate::rbac::{self, Access};

pub const FOLDER: &str = "deploy/kubewarden";

/// Kubewarden's default of 2 means as little as 1 s, and a first list has to fill its cache.
const EVALUATION_SECONDS: u8 = 8;

pub fn files(policies: &[Policy], addresses: &Addresses) -> Result<Files> {
    let mut files = Files::new();
    let mut standalone = Map::new();
    for policy in policies {
        let path = Path::new(FOLDER).join(format!("{}.yaml", policy.name));
        files.insert(path, manifest(policy, addresses)?);
        standalone.insert(policy.name.clone(), policy_server_entry(policy, addresses));
    }
    let path = Path::new(FOLDER).join("standalone/policies.yml");
    files.insert(path, yaml_file(&[standalone.into()])?);
    Ok(files)
}

pub fn manifest(policy: &Policy, addresses: &Addresses) -> Result<String> {
    // RBAC first: a list that RBAC refuses does not fail in Kubewarden, it hangs.
    let mut documents = grant(metadata(policy, ""), context_rules(policy)?, "policy-server");
    if policy.is_audited() {
        // The scanner's own role is `view`, which has no custom resources.
        let rules = rbac::audit_rules(policy);
        documents.extend(grant(metadata(policy, "-audit"), rules, "audit-scanner"));
    }
    documents.push(cluster_admission_policy(policy, addresses)?);
    yaml_file(&documents)
}

fn metadata(policy: &Policy, suffix: &str) -> Value {
    json!({
        "name": format!("slicegate-{}{suffix}", policy.name),
        "labels": {"app.kubernetes.io/part-of": "slicegate"},
    })
}

fn cluster_admission_policy(policy: &Policy, addresses: &Addresses) -> Result<Value> {
    let mut spec = json!({
        "module": format!("registry://{}", policy.image(addresses)),
        "mutating": policy.mutating,
        "backgroundAudit": policy.is_audited(),
        "failurePolicy": "Fail",
        "timeoutSeconds": 10,
        "timeoutEvalSeconds": EVALUATION_SECONDS,
        "rules": policy.rules,
    });
    for (field, value) in policy.webhook()? {
        if !CHART_FIELDS.contains(&field.as_str()) {
            spec[field] = value;
        }
    }
    if !policy.context_aware_resources.is_empty() {
        spec["contextAwareResources"] = json!(policy.context_aware_resources);
    }
    spec["settings"] = settings(policy);
    Ok(json!({
        "apiVersion": "policies.kubewarden.io/v1",
        "kind": "ClusterAdmissionPolicy",
        "metadata": metadata(policy, ""),
        "spec": spec,
    }))
}

/// An empty list for each list that the policy cannot do without, for the user to fill in.
fn settings(policy: &Policy) -> Value {
    let required =
        policy.schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let lists = required.filter(|key| policy.schema["properties"][key]["type"] == "array");
    lists.map(|key| (key, json!([]))).collect()
}

/// Kubewarden answers every list from a watch.
fn context_rules(policy: &Policy) -> Result<Vec<Value>> {
    let lists = policy.host_capabilities.is_empty() || policy.may_call("kubernetes/list_");
    let verbs: &[&str] = if lists { &["get", "list", "watch"] } else { &["get"] };
    let verbs = || verbs.iter().map(ToString::to_string).collect();
    rbac::context_rules(policy, |_kind| Access { verbs: verbs(), unless_setting: None })
}

/// A ClusterRole, and its binding to one of Kubewarden's service accounts.
fn grant(metadata: Value, rules: Vec<Value>, account: &str) -> Vec<Value> {
    if rules.is_empty() {
        return Vec::new();
    }
    let group = "rbac.authorization.k8s.io";
    let version = format!("{group}/v1");
    vec![
        json!({"apiVersion": version, "kind": "ClusterRole", "metadata": metadata, "rules": rules}),
        json!({
            "apiVersion": version,
            "kind": "ClusterRoleBinding",
            "metadata": metadata,
            "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": metadata["name"]},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": "kubewarden"}],
        }),
    ]
}

fn policy_server_entry(policy: &Policy, addresses: &Addresses) -> Value {
    json!({
        "module": format!("registry://{}", policy.image(addresses)),
        "allowedToMutate": policy.mutating,
        "timeoutEvalSeconds": EVALUATION_SECONDS,
        "contextAwareResources": policy.context_aware_resources,
        // Without the controller, the default is none.
        "hostCapabilities": policy.host_capabilities,
        "settings": settings(policy),
    })
}
