use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slicegate_k8s::WebhookRule;

/// YAML with the webhook's own fields, for which Kubewarden's metadata has no place.
pub const WEBHOOK: &str = "io.slicegate.webhook";
/// YAML with its defaults in the chart.
pub const CHART: &str = "io.slicegate.chart";
const WEBHOOK_FIELDS: [&str; 4] =
    ["objectSelector", "namespaceSelector", "matchConditions", "failurePolicy"];
/// Those that a ClusterAdmissionPolicy does not have.
pub(crate) const CHART_FIELDS: [&str; 2] = ["failClosedIf", "reinvocationPolicy"];

/// A policy's `metadata.yml`, with its name and the schema of its settings.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PolicyRegistration {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub schema: Value,
    pub rules: Vec<WebhookRule>,
    pub mutating: bool,
    pub background_audit: Option<bool>,
    #[serde(default)]
    pub context_aware_resources: Vec<ReadableKind>,
    #[serde(default)]
    pub host_capabilities: Vec<String>,
    #[serde(default)]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReadableKind {
    pub api_version: String,
    pub kind: String,
}

impl PolicyRegistration {
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(|value| value.trim())
    }

    /// An annotation whose text is a YAML map. One that is absent is an empty map.
    pub fn yaml_annotation<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        serde_saphyr::from_str(self.annotation(key).unwrap_or("{}"))
            .with_context(|| self.place(key))
    }

    fn place(&self, annotation: &str) -> String {
        format!("{annotation} in the metadata of {}", self.name)
    }

    pub fn webhook(&self) -> Result<Map<String, Value>> {
        let (fields, place): (Map<_, _>, _) = (self.yaml_annotation(WEBHOOK)?, self.place(WEBHOOK));
        for (field, value) in &fields {
            ensure!(
                WEBHOOK_FIELDS.iter().chain(&CHART_FIELDS).any(|known| known == field),
                "{place}: {field} is none of {WEBHOOK_FIELDS:?} and {CHART_FIELDS:?}"
            );
            ensure!(
                field != "namespaceSelector" || value.get("matchLabels").is_none(),
                "{place}: Kubewarden drops namespaceSelector.matchLabels. Use matchExpressions"
            );
        }
        Ok(fields)
    }

    /// Whether it declares a host capability whose name starts so, or a pattern that covers one.
    pub fn may_call(&self, operation: &str) -> bool {
        self.host_capabilities.iter().any(|declared| {
            declared.starts_with(operation)
                || declared.strip_suffix('*').is_some_and(|prefix| operation.starts_with(prefix))
        })
    }

    /// An audit replays stored objects as new ones, which a mutator would misjudge.
    pub fn is_audited(&self) -> bool {
        !self.mutating && self.background_audit.unwrap_or(true)
    }

    pub fn version(&self) -> &str {
        self.annotation("io.kubewarden.policy.version").unwrap_or(env!("CARGO_PKG_VERSION"))
    }

    /// Its name in a registry.
    pub fn image(&self, registry: &str) -> String {
        format!("{registry}/{}:v{}", self.name, self.version())
    }
}
