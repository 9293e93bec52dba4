//! The rules of a ClusterRole, from what a policy reads.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};
use slicegate_k8s::plural;

use crate::policy::{PolicyRegistration, ReadableKind};

/// YAML that maps a kind to the only objects of it that the policy gets.
const NAMES: &str = "io.slicegate.readable-names";

/// What a host needs for one kind.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub verbs: Vec<String>,
    /// The chart leaves the rule out when this setting is given.
    pub unless_setting: Option<String>,
}

/// For the kinds in `contextAwareResources`.
pub fn context_rules(
    policy: &PolicyRegistration,
    access: impl Fn(&str) -> Access,
) -> Result<Vec<Value>> {
    let names: BTreeMap<String, Vec<String>> = policy.yaml_annotation(NAMES)?;
    let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
    for ReadableKind { api_version, kind } in &policy.context_aware_resources {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        groups.entry((names.get(kind), group, access(kind))).or_default().insert(plural(kind));
    }
    let mut rules = Vec::new();
    for ((names, group, access), plurals) in groups {
        let mut rule = json!({"apiGroups": [group], "resources": plurals, "verbs": access.verbs});
        if let Some(names) = names {
            rule["resourceNames"] = json!(names);
        }
        if let Some(setting) = access.unless_setting {
            rule["unlessSetting"] = json!(setting);
        }
        rules.push(rule);
    }
    if policy.may_call("kubernetes/can_i") {
        rules.push(json!({
            "apiGroups": ["authorization.k8s.io"],
            "resources": ["subjectaccessreviews"],
            "verbs": ["create"],
        }));
    }
    Ok(rules)
}

/// For an audit, which lists the stored objects that the policy's rules match.
pub fn audit_rules(policy: &PolicyRegistration) -> Vec<Value> {
    let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
    for rule in &policy.rules {
        let stored = rule.resources.iter().filter(|resource| !resource.contains('/'));
        for (resource, group) in stored.flat_map(|it| rule.api_groups.iter().map(move |g| (it, g)))
        {
            groups.entry(group).or_default().insert(resource);
        }
    }
    let rule = |(group, resources)| json!({"apiGroups": [group], "resources": resources, "verbs": ["get", "list"]});
    groups.into_iter().map(rule).collect()
}
