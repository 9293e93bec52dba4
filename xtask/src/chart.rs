//! What the Helm chart and its manual know of the built-in policies.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use slicegate_registration::rbac::{self, Access};
use slicegate_registration::{CHART, PolicyRegistration, WEBHOOK};

use crate::output::{Files, NOTICE};
use crate::section;

const FOLDER: &str = "deploy/helm/slicegate";
const TABLE: [&str; 2] = ["<!-- built-ins -->", "<!-- /built-ins -->"];

/// The annotation `io.slicegate.chart`. docs/writing-a-policy.md describes each field.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Defaults {
    enabled: bool,
    monitor: bool,
    settings: Map<String, Value>,
    settings_with: BTreeMap<String, Map<String, Value>>,
    gets: Option<String>,
    refused: Option<String>,
    note: Option<String>,
    cluster_scoped: Vec<String>,
    verbs: BTreeMap<String, Vec<String>>,
    unless_setting: BTreeMap<String, String>,
}

pub fn files(root: &Path, policies: &[PolicyRegistration]) -> Result<Files> {
    let mut values = format!("# {NOTICE}\npolicies:");
    let mut table =
        String::from("| Policy | By default | Gets | If no replica answers |\n|---|---|---|---|\n");
    for policy in policies {
        let defaults: Defaults = policy.yaml_annotation(CHART)?;
        values += &format!("\n{}", block(policy, &defaults)?);
        table += &row(policy, &defaults)?;
    }
    let names: Vec<&str> = policies.iter().map(|policy| policy.name.as_str()).collect();
    let template = format!(
        "{{{{/* {NOTICE} */}}}}\n{{{{- define \"slicegate.builtIns\" -}}}}\n{}\n{{{{- end -}}}}\n",
        names.join(" ")
    );
    Ok(Files::from([
        (Path::new(FOLDER).join("templates/webhook/_built-ins.tpl"), template),
        section::replace(root, Path::new(FOLDER).join("values.yaml"), section::BUILT_INS, &values)?,
        section::replace(root, "docs/install.md", TABLE, &table)?,
    ]))
}

fn block(policy: &PolicyRegistration, defaults: &Defaults) -> Result<String> {
    let mut text = String::new();
    for line in defaults.note.iter().flat_map(|note| note.lines()) {
        writeln!(text, "  # {line}")?;
    }
    writeln!(text, "  {}:\n    enabled: {}", policy.name, defaults.enabled)?;
    if defaults.monitor {
        writeln!(text, "    mode: monitor")?;
    }
    writeln!(text, "    mutating: {}", policy.mutating)?;
    writeln!(text, "    settings: {}", flow(&json!(defaults.settings)))?;
    if !defaults.settings_with.is_empty() {
        writeln!(text, "    settingsWith: {}", flow(&json!(defaults.settings_with)))?;
    }
    text += &list("rules", &rules(policy, defaults));
    // As written, with its comments.
    for line in policy.annotation(WEBHOOK).unwrap_or_default().lines() {
        writeln!(text, "{}", format!("    {line}").trim_end())?;
    }
    Ok(text + &list("rbac", &role(policy, defaults)?))
}

fn rules(policy: &PolicyRegistration, defaults: &Defaults) -> Vec<Value> {
    let scoped = policy.rules.iter().map(|rule| {
        let is_global = rule.resources.iter().any(|name| defaults.cluster_scoped.contains(name));
        let mut rule = json!(rule);
        rule["scope"] = if is_global { "Cluster" } else { "Namespaced" }.into();
        rule
    });
    scoped.collect()
}

fn role(policy: &PolicyRegistration, defaults: &Defaults) -> Result<Vec<Value>> {
    for kind in defaults.verbs.keys().chain(defaults.unless_setting.keys()) {
        ensure!(
            policy.context_aware_resources.iter().any(|resource| resource.kind == *kind),
            "io.slicegate.chart of {} names {kind}, which is not in its contextAwareResources",
            policy.name
        );
    }
    ensure!(
        !policy.may_call("kubernetes/list_") || !defaults.verbs.is_empty(),
        "{} lists objects. Say which in io.slicegate.chart, as `verbs: {{Pod: [list, watch]}}`",
        policy.name
    );
    rbac::context_rules(policy, |kind| Access {
        verbs: defaults.verbs.get(kind).cloned().unwrap_or_else(|| vec!["get".into()]),
        unless_setting: defaults.unless_setting.get(kind).cloned(),
    })
}

fn row(policy: &PolicyRegistration, defaults: &Defaults) -> Result<String> {
    let state = match (defaults.enabled, defaults.monitor) {
        (false, _) => "off",
        (true, false) => "on",
        (true, true) => "on, in monitor mode",
    };
    let is_lenient = policy.webhook()?.get("failurePolicy").is_some_and(|it| it == "Ignore");
    let outage = match &defaults.refused {
        _ if is_lenient || defaults.monitor => "admitted unchecked".into(),
        Some(which) => format!("{which} are refused, and the rest admitted unchecked"),
        None => "refused".to_owned(),
    };
    let gets = defaults.gets.as_deref().or(policy.annotation("io.artifacthub.resources"));
    let (name, gets) = (&policy.name, gets.unwrap_or_default().trim());
    Ok(format!("| [{name}](../policies/{name}/README.md) | {state} | {gets} | {outage} |\n"))
}

/// A field of a policy's block that lists maps, with a line for each of their keys.
fn list(name: &str, maps: &[Value]) -> String {
    let mut text = if maps.is_empty() { String::new() } else { format!("    {name}:\n") };
    for map in maps.iter().filter_map(Value::as_object) {
        for (index, (key, value)) in map.iter().enumerate() {
            let dash = if index == 0 { '-' } else { ' ' };
            text += &format!("      {dash} {key}: {}\n", flow(value));
        }
    }
    text
}

/// YAML on one line, with quotes only where a reader could take text for something else.
fn flow(value: &Value) -> String {
    let is_plain = |text: &str| {
        text.starts_with(char::is_alphabetic)
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "./-".contains(c))
            && !["y", "n", "yes", "no", "on", "off", "true", "false", "null"]
                .contains(&text.to_lowercase().as_str())
    };
    match value {
        Value::String(text) if is_plain(text) => text.clone(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(flow)).join(", ")),
        Value::Object(map) => {
            let entries =
                map.iter().map(|(key, it)| format!("{}: {}", flow(&json!(key)), flow(it)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
        other => other.to_string(),
    }
}
