use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};
use slicegate_k8s::WebhookRule;
use slicegate_kit::names::is_dns_label;
use slicegate_kit::object::items;
use slicegate_manifests::to_yaml;
use slicegate_registration::{PolicyRegistration, kubewarden};

use super::Status;
use super::console::{self, BOLD, Console, printable};
use super::policies::name_of;
use crate::engine::Description;
use crate::oci::{Registries, Uri, digest_of};
use crate::source;

/// Show a module's metadata and settings, without running it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct InspectArgs {
    /// A built-in policy's name, a module's path or a URI
    module: String,

    /// What to print
    #[arg(short, long, value_enum, default_value_t = InspectFormat::Text, value_name = "FORMAT")]
    output: InspectFormat,

    #[command(flatten)]
    registries: Registries,
}

#[derive(Clone, Copy, ValueEnum)]
enum InspectFormat {
    /// A summary
    Text,
    /// All metadata, and the settings schema
    Json,
    /// The same as YAML
    Yaml,
    /// A ClusterAdmissionPolicy and its role, for `kubectl apply`
    Kubewarden,
}

const EXAMPLES: &str = "\
Examples:
  slicegate inspect tpu-pod
  slicegate inspect ./policy.wasm -o json | jq .settingsSchema
  slicegate inspect registry://registry.example/ml/team-label:v1 -o kubewarden";

impl InspectArgs {
    pub async fn run(self) -> Result<Status> {
        let wasm = source::read(&self.module, &self.registries).await?;
        let description =
            Description::read(&wasm).with_context(|| format!("cannot inspect {}", self.module))?;
        let name = name_of(&self.module, &description.metadata);
        let digest = digest_of(&wasm);
        let whole = json!({
            "name": name,
            "bytes": wasm.len(),
            "digest": digest,
            "metadata": description.metadata,
            "settingsSchema": description.settings_schema,
        });
        let file = format!("{} KiB, {digest}", wasm.len().div_ceil(1024));
        Console::print_all(&match self.output {
            InspectFormat::Text => summary(&name, file, &description),
            InspectFormat::Json => console::pretty_json(&whole)?,
            InspectFormat::Yaml => to_yaml(&whole),
            InspectFormat::Kubewarden => for_kubewarden(&self.module, &name, &description)?,
        })?;
        Ok(Status::Success)
    }
}

/// A module that is in no registry yet gets the placeholder of the files in `deploy/kubewarden`.
fn for_kubewarden(reference: &str, name: &str, description: &Description) -> Result<String> {
    let mut metadata = json!(description.metadata);
    metadata.as_object_mut().into_iter().for_each(|map| map.retain(|_, value| !value.is_null()));
    let mut policy: PolicyRegistration =
        serde_json::from_value(metadata).context("the module's metadata is not valid")?;
    policy.name = object_name(name);
    ensure!(
        is_dns_label(&policy.name),
        "the module's title, {name:?}, gives no name for a Kubernetes object"
    );
    policy.schema = description.settings_schema.clone().unwrap_or_default();
    let module = if reference.starts_with(Uri::SCHEME) {
        reference.into()
    } else {
        format!("{}{}", Uri::SCHEME, policy.image("${REGISTRY}"))
    };
    Ok(kubewarden::manifests(&policy, &module)?
        .iter()
        .map(to_yaml)
        .collect::<Vec<_>>()
        .join("---\n"))
}

/// The words of a title in lower case, joined by hyphens.
pub fn object_name(title: &str) -> String {
    let words = title.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

fn summary(name: &str, file: String, description: &Description) -> String {
    let metadata = &description.metadata;
    let about = |key| metadata.about(key).map(String::from);
    let reads: Vec<_> = metadata.context_aware_resources.iter().map(ToString::to_string).collect();
    let action = if metadata.mutating { "mutates" } else { "validates" };
    let facts = [
        ("does", about("description")),
        ("version", about("version")),
        ("licence", about("license")),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(label, value)| Some((label, value?)))
        .chain(metadata.rules.iter().map(|rule| (action, describe(rule))))
        .chain([("reads", if reads.is_empty() { "nothing".into() } else { reads.join(", ") })])
        .chain([("module", file)]);
    let mut text = format!("{BOLD}{}{BOLD:#}\n", printable(name));
    for (label, value) in facts {
        text += &format!("  {label:<10} {}\n", printable(&value));
    }
    text + &format!("\n{BOLD}settings{BOLD:#}\n") + &settings(description.settings_schema.as_ref())
}

fn describe(rule: &WebhookRule) -> String {
    let groups = rule.api_groups.iter().map(|group| if group.is_empty() { "core" } else { group });
    let [operations, resources, versions] =
        [&rule.operations, &rule.resources, &rule.api_versions].map(|list| list.join(", "));
    format!("{operations} of {resources} ({} {versions})", groups.collect::<Vec<_>>().join(", "))
}

fn settings(schema: Option<&Value>) -> String {
    let Some(schema) = schema else { return "  The module has no settings schema.\n".into() };
    let mut text = String::new();
    for (name, setting) in schema["properties"].as_object().into_iter().flatten() {
        let default = setting.get("default").filter(|value| !value.is_null());
        let default = default.map(|value| format!(" (default {value})")).unwrap_or_default();
        let line = format!("{name}: {}{default}", choices(schema, setting, 0).join(" | "));
        text += &format!("  {}\n", printable(&line));
        for line in setting["description"].as_str().unwrap_or_default().lines() {
            text += &format!("      {}\n", printable(line));
        }
    }
    if text.is_empty() { "  None.\n".into() } else { text }
}

/// The values or types that a setting takes.
fn choices(root: &Value, schema: &Value, depth: usize) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let target = schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
    let parts: Vec<_> =
        ["oneOf", "anyOf"].iter().flat_map(|key| items(&schema[key])).chain(target).collect();
    let words = match (&schema["const"], items(&schema["enum"]), &schema["type"]) {
        // A schema may refer to itself.
        _ if depth > 3 => Vec::new(),
        _ if !parts.is_empty() => {
            parts.iter().flat_map(|part| choices(root, part, depth + 1)).collect()
        }
        (Value::Null, [], Value::Array(types)) => types.iter().map(word).collect(),
        (Value::Null, [], single) => vec![word(single)],
        (Value::Null, values, _) => values.iter().map(word).collect(),
        (only, ..) => vec![word(only)],
    };
    words.into_iter().filter(|word| word != "null").collect()
}
