//! Finds a collector's image and options, in the settings or in Katib's own ConfigMap.

use serde_json::{Map, Value};
use slicegate_kit::{Context, Finding};
use slicegate_manifests::read_value;

use crate::codes::COLLECTOR_CONFIG;
use crate::field::{Field, owners_path};
use crate::namespace::TrialNamespace;
use crate::settings::{Collector, Settings};
use crate::trial::CollectorKind;

const CONFIG_MAP: &str = "katib-config";
const KEY: &str = "katib-config.yaml";

pub struct KatibConfig {
    pub collector: Collector,
    pub inject_security_context: bool,
    /// Where the collector is defined, for messages.
    pub source: String,
}

pub fn read(
    kind: CollectorKind,
    settings: &Settings,
    context: &dyn Context,
) -> Result<KatibConfig, Finding> {
    if settings.collectors.is_empty() {
        return from_config_map(kind, settings, context);
    }
    let source = "the setting collectors";
    let collector = settings.collectors.iter().rfind(|collector| collector.kind == kind.name());
    Ok(KatibConfig {
        collector: collector.ok_or_else(|| no_entry(kind, source))?.clone(),
        inject_security_context: settings.inject_security_context.unwrap_or(false),
        source: source.into(),
    })
}

fn from_config_map(
    kind: CollectorKind,
    settings: &Settings,
    context: &dyn Context,
) -> Result<KatibConfig, Finding> {
    let namespace = TrialNamespace { name: &settings.katib_namespace, context };
    let title = format!("ConfigMap {}/{CONFIG_MAP}", namespace.name);
    let Some(config_map) = namespace.get("v1", "ConfigMap", CONFIG_MAP, &["data"])? else {
        return Err(COLLECTOR_CONFIG
            .error(&owners_path(), format!("{title} is not found."))
            .with_fix(
                "Set katibNamespace to Katib's namespace, or give collectors in the settings.",
            ));
    };
    let text = Field::root(&title, COLLECTOR_CONFIG, &config_map).key("data")?.key(KEY)?;
    let document = read_value(KEY, text.required_text()?).map_err(|error| {
        text.fault(&format!("is not valid YAML: {}", error.to_string().trim_end_matches('.')))
    })?;
    if !document.is_object() {
        return Err(text.fault("holds no YAML map"));
    }
    let root = Field::root(&title, COLLECTOR_CONFIG, &document);
    let entries = root.at("runtime.metricsCollectors")?.items()?;
    let entry = entries.iter().rfind(|entry| entry.value["kind"] == kind.name());
    let source = format!("runtime.metricsCollectors of {title}");
    let entry = entry.ok_or_else(|| no_entry(kind, &source))?;
    let collector = Collector {
        kind: kind.name().into(),
        image: entry.key("image")?.required_text()?.into(),
        image_pull_policy: entry.key("imagePullPolicy")?.text()?.into(),
        resources: entry.key("resources")?.map()?.map(quote_numbers).unwrap_or_default(),
        wait_all_processes: entry.key("waitAllProcesses")?.flag()?,
    };
    let configured = root.at("init.controller.injectSecurityContext")?.flag()?;
    let inject_security_context = settings.inject_security_context.or(configured).unwrap_or(false);
    Ok(KatibConfig { collector, inject_security_context, source })
}

fn no_entry(kind: CollectorKind, source: &str) -> Finding {
    let problem = format!("The Trial's collector kind {:?} has no entry in {source}.", kind.name());
    COLLECTOR_CONFIG.error(&owners_path(), problem).with_fix("Add one, with the collector's image.")
}

/// Kubernetes writes every quantity as text.
fn quote_numbers(map: &Map<String, Value>) -> Map<String, Value> {
    let quote = |value: &Value| match value {
        Value::Number(number) => number.to_string().into(),
        Value::Object(inner) => quote_numbers(inner).into(),
        other => other.clone(),
    };
    map.iter().map(|(key, value)| (key.clone(), quote(value))).collect()
}
