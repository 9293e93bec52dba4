//! A file for each policy: what the policy server may read, then the ClusterAdmissionPolicy.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use crate::policy::{Policy, Resource};
use crate::{Addresses, Files, yaml_file};

pub const FOLDER: &str = "deploy/kubewarden";

/// YAML with the webhook's own fields, for which Kubewarden's metadata has no place.
const WEBHOOK: &str = "io.slicegate.webhook";
const WEBHOOK_FIELDS: [&str; 4] =
    ["objectSelector", "namespaceSelector", "matchConditions", "failurePolicy"];
/// YAML that maps a kind to the only objects of it that the policy gets.
const NAMES: &str = "io.slicegate.readable-names";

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
    let mut documents = rbac(policy)?;
    documents.push(cluster_admission_policy(policy, addresses)?);
    yaml_file(&documents)
}

fn metadata(policy: &Policy) -> Value {
    json!({
        "name": format!("slicegate-{}", policy.name),
        "labels": {"app.kubernetes.io/part-of": "slicegate"},
    })
}

fn cluster_admission_policy(policy: &Policy, addresses: &Addresses) -> Result<Value> {
    let mut spec = json!({
        "module": format!("registry://{}", policy.image(addresses)),
        "mutating": policy.mutating,
        // An audit replays stored objects as new ones, which a mutator would misjudge.
        "backgroundAudit": !policy.mutating && policy.background_audit.unwrap_or(true),
        "failurePolicy": "Fail",
        "timeoutSeconds": 10,
        "timeoutEvalSeconds": EVALUATION_SECONDS,
        "rules": policy.rules,
    });
    let place = || format!("{WEBHOOK} in policies/{}/metadata.yml", policy.name);
    for (field, value) in webhook_fields(policy).with_context(place)? {
        spec[field] = value;
    }
    if !policy.context_aware_resources.is_empty() {
        spec["contextAwareResources"] = json!(policy.context_aware_resources);
    }
    spec["settings"] = json!({});
    Ok(json!({
        "apiVersion": "policies.kubewarden.io/v1",
        "kind": "ClusterAdmissionPolicy",
        "metadata": metadata(policy),
        "spec": spec,
    }))
}

fn webhook_fields(policy: &Policy) -> Result<Map<String, Value>> {
    let fields: Map<_, _> = serde_saphyr::from_str(policy.annotation(WEBHOOK).unwrap_or("{}"))?;
    for (field, value) in &fields {
        ensure!(WEBHOOK_FIELDS.contains(&field.as_str()), "{field} is none of {WEBHOOK_FIELDS:?}");
        ensure!(
            field != "namespaceSelector" || value.get("matchLabels").is_none(),
            "Kubewarden drops namespaceSelector.matchLabels. Use matchExpressions"
        );
    }
    Ok(fields)
}

fn rbac(policy: &Policy) -> Result<Vec<Value>> {
    let capabilities = &policy.host_capabilities;
    let may_call = |operation: &str| {
        capabilities.iter().any(|name| name.starts_with(operation) || name.ends_with('*'))
    };
    let verbs = match capabilities.is_empty() || may_call("kubernetes/list_") {
        true => json!(["get", "list", "watch"]),
        false => json!(["get"]),
    };
    let names: BTreeMap<String, Vec<String>> =
        serde_saphyr::from_str(policy.annotation(NAMES).unwrap_or("{}"))
            .with_context(|| format!("{NAMES} in policies/{}/metadata.yml", policy.name))?;
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for Resource { api_version, kind } in &policy.context_aware_resources {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        groups.entry((group, names.get(kind))).or_default().push(plural(kind));
    }
    let mut rules = Vec::new();
    for ((group, names), plurals) in groups {
        let mut rule = json!({"apiGroups": [group], "resources": plurals, "verbs": verbs});
        if let Some(names) = names {
            rule["resourceNames"] = json!(names);
        }
        rules.push(rule);
    }
    if may_call("kubernetes/can_i") {
        rules.push(json!({
            "apiGroups": ["authorization.k8s.io"],
            "resources": ["subjectaccessreviews"],
            "verbs": ["create"],
        }));
    }
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let (group, metadata) = ("rbac.authorization.k8s.io", metadata(policy));
    let version = format!("{group}/v1");
    Ok(vec![
        json!({"apiVersion": version, "kind": "ClusterRole", "metadata": metadata, "rules": rules}),
        json!({
            "apiVersion": version,
            "kind": "ClusterRoleBinding",
            "metadata": metadata,
            "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": metadata["name"]},
            "subjects": [
                {"kind": "ServiceAccount", "name": "policy-server", "namespace": "kubewarden"},
            ],
        }),
    ])
}

/// The resource name that Kubernetes' own generators give a kind.
fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if kind == "endpoints" => kind,
        _ if ["s", "x", "ch", "sh"].iter().any(|end| kind.ends_with(end)) => kind + "es",
        _ => kind + "s",
    }
}

fn policy_server_entry(policy: &Policy, addresses: &Addresses) -> Value {
    json!({
        "module": format!("registry://{}", policy.image(addresses)),
        "allowedToMutate": policy.mutating,
        "timeoutEvalSeconds": EVALUATION_SECONDS,
        "contextAwareResources": policy.context_aware_resources,
        // Without the controller, the default is none.
        "hostCapabilities": policy.host_capabilities,
        "settings": {},
    })
}

#[test]
fn plurals_are_those_of_kubernetes() {
    assert_eq!(
        ["Pod", "Ingress", "NetworkPolicy", "Gateway", "Endpoints"].map(plural),
        ["pods", "ingresses", "networkpolicies", "gateways", "endpoints"]
    );
}
