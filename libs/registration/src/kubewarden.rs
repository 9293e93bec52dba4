//! What the policy server and the audit may read, then the ClusterAdmissionPolicies.

use anyhow::Result;
use serde_json::{Map, Value, json};
use slicegate_k8s::WebhookRule;

use crate::policy::{CHART, CHART_FIELDS, PolicyRegistration};
use crate::rbac::{self, Access};

/// Kubewarden's default of 2 means as little as 1 s, and a first list has to fill its cache.
pub const EVALUATION_SECONDS: u8 = 8;

/// YAML that lists the custom resources to audit. With it, the policy says that it reads any version
/// of its kinds.
const AUDITED: &str = "io.slicegate.audited-resources";
/// The groups of those rules that every cluster serves.
const BUILT_IN_GROUPS: [&str; 3] = ["", "apps", "batch"];
/// As in the chart's `webhook.namespaceSelector`.
const SYSTEM_NAMESPACES: [&str; 2] = ["kube-system", "kube-node-lease"];

/// `module` is its URI. The policy that admits is the last.
pub fn manifests(policy: &PolicyRegistration, module: &str) -> Result<Vec<Value>> {
    // RBAC first: a list that RBAC refuses does not fail in Kubewarden, it hangs.
    let mut documents = grant(metadata(policy, ""), context_rules(policy)?, "policy-server");
    let mut spec = spec(policy, module)?;
    if policy.is_audited() {
        // The scanner's own role is `view`, which has no custom resources.
        let rules = rbac::audit_rules(policy);
        documents.extend(grant(metadata(policy, "-audit"), rules, "audit-scanner"));
    }
    // The audit drops a policy if the cluster lacks any resource that a rule for CREATE names.
    if policy.is_audited() && policy.annotation(AUDITED).is_some() {
        for resource in policy.yaml_annotation::<Vec<String>>(AUDITED)? {
            let rules = policy.rules.iter().filter(|rule| rule.resources.contains(&resource));
            let rules = rules.map(|rule| WebhookRule {
                api_versions: rule.api_versions.iter().take(1).cloned().collect(),
                resources: vec![resource.clone()],
                operations: vec!["CREATE".into()],
                ..rule.clone()
            });
            let mut spec = spec.clone();
            spec["rules"] = json!(rules.collect::<Vec<_>>());
            // In monitor mode, every result would have the severity `info`.
            spec["mode"] = "protect".into();
            // The audit does not heed this, and admission does.
            spec["matchConditions"] =
                json!([{"name": "is-only-for-the-audit", "expression": "false"}]);
            documents.push(cluster_admission_policy(policy, &format!("-audit-{resource}"), spec));
        }
        let rules: Vec<_> = policy.rules.iter().flat_map(served_everywhere).collect();
        spec["backgroundAudit"] = rules.iter().any(|rule| rule.api_versions != ["*"]).into();
        spec["rules"] = json!(rules);
    }
    documents.push(cluster_admission_policy(policy, "", spec));
    Ok(documents)
}

/// The same rule, in forms that the audit passes over wherever a cluster may not serve it.
fn served_everywhere(rule: &WebhookRule) -> Vec<WebhookRule> {
    let mut rule = rule.clone();
    if !rule.api_groups.iter().all(|group| BUILT_IN_GROUPS.contains(&group.as_str())) {
        rule.api_versions = vec!["*".into()];
    }
    let (parts, whole): (Vec<_>, _) =
        rule.resources.iter().cloned().partition(|it| it.contains('/'));
    let updates = rule.operations.iter().filter(|it| *it != "CREATE").cloned().collect();
    let parts = WebhookRule { resources: parts, operations: updates, ..rule.clone() };
    let both = [WebhookRule { resources: whole, ..rule }, parts].into_iter();
    both.filter(|rule| !rule.resources.is_empty() && !rule.operations.is_empty()).collect()
}

fn metadata(policy: &PolicyRegistration, suffix: &str) -> Value {
    json!({
        "name": format!("slicegate-{}{suffix}", policy.name),
        "labels": {"app.kubernetes.io/part-of": "slicegate"},
    })
}

fn cluster_admission_policy(policy: &PolicyRegistration, suffix: &str, spec: Value) -> Value {
    let mut metadata = metadata(policy, suffix);
    // The audit's reports take these from here, and not from the module.
    for key in ["io.kubewarden.policy.severity", "io.kubewarden.policy.category"] {
        if let Some(value) = policy.annotation(key) {
            metadata["annotations"][key] = value.into();
        }
    }
    json!({
        "apiVersion": "policies.kubewarden.io/v1",
        "kind": "ClusterAdmissionPolicy",
        "metadata": metadata,
        "spec": spec,
    })
}

fn spec(policy: &PolicyRegistration, module: &str) -> Result<Value> {
    let mut spec = json!({
        "module": module,
        "mode": if is_monitored(policy)? { "monitor" } else { "protect" },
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
    // What a policy applies to may follow from settings that the user has yet to write. An outage
    // must not block all the rest.
    if is_monitored(policy)? || settings(policy) != json!({}) {
        spec["failurePolicy"] = "Ignore".into();
    }
    if spec["namespaceSelector"].is_null() {
        let name = "kubernetes.io/metadata.name";
        let others = json!({"key": name, "operator": "NotIn", "values": SYSTEM_NAMESPACES});
        spec["namespaceSelector"] = json!({"matchExpressions": [others]});
    }
    if !policy.context_aware_resources.is_empty() {
        spec["contextAwareResources"] = json!(policy.context_aware_resources);
    }
    spec["settings"] = settings(policy);
    Ok(spec)
}

/// Whether it starts in monitor mode, as in the chart.
pub fn is_monitored(policy: &PolicyRegistration) -> Result<bool> {
    let defaults: Map<String, Value> = policy.yaml_annotation(CHART)?;
    Ok(defaults.get("monitor") == Some(&true.into()))
}

/// An empty list for each list that the policy cannot do without, for the user to fill in.
pub fn settings(policy: &PolicyRegistration) -> Value {
    let required =
        policy.schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let lists = required.filter(|key| policy.schema["properties"][key]["type"] == "array");
    lists.map(|key| (key, json!([]))).collect()
}

/// Kubewarden answers every list from a watch.
fn context_rules(policy: &PolicyRegistration) -> Result<Vec<Value>> {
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
