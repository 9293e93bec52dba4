use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slicegate_k8s::WebhookRule;
pub use slicegate_pipeline::context::{ResourceKind, VIEWS_ANNOTATION};
use wasmparser::{Parser, Payload};

use super::sections;

const WAPC_MODE: &str = "kubewarden-wapc";

/// What a module says of itself. Reading it compiles and runs nothing.
#[derive(Clone, Debug)]
pub struct Description {
    pub metadata: Metadata,
    pub settings_schema: Option<Value>,
}

/// Kubewarden's `metadata.yml`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    pub rules: Vec<WebhookRule>,
    pub mutating: bool,
    #[serde(default)]
    pub context_aware_resources: Vec<ResourceKind>,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub annotations: BTreeMap<String, String>,
    /// Every other key, as it came.
    #[serde(flatten)]
    pub other: BTreeMap<String, Value>,
}

fn null_as_empty<'de, D: serde::Deserializer<'de>>(
    json: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    Option::deserialize(json).map(Option::unwrap_or_default)
}

impl Description {
    pub fn read(wasm: &[u8]) -> Result<Self> {
        ensure!(Parser::is_core_wasm(wasm), "this is not a WebAssembly core module");
        let Some(metadata) = section(wasm, sections::METADATA)? else {
            bail!(
                "the module has no {} section; annotate it with its metadata.yml",
                sections::METADATA
            );
        };
        let schema = section(wasm, sections::SETTINGS_SCHEMA)?.map(serde_json::from_slice);
        Ok(Self {
            metadata: serde_json::from_slice(metadata)
                .context("the module's metadata is not valid")?,
            settings_schema: schema
                .transpose()
                .context("the module's settings schema is not JSON")?,
        })
    }
}

/// The first custom section of that name, as in Kubewarden.
fn section<'a>(wasm: &'a [u8], name: &str) -> Result<Option<&'a [u8]>> {
    for payload in Parser::new(0).parse_all(wasm) {
        if let Payload::CustomSection(section) =
            payload.context("the module is damaged or cut short")?
            && section.name() == name
        {
            return Ok(Some(section.data()));
        }
    }
    Ok(None)
}

impl Metadata {
    /// The annotation `io.kubewarden.policy.<key>`.
    pub fn about(&self, key: &str) -> Option<&str> {
        self.annotations.get(&format!("io.kubewarden.policy.{key}")).map(String::as_str)
    }

    pub(super) fn check_runnable(&self) -> Result<()> {
        let supported =
            [("executionMode", WAPC_MODE), ("policyType", "kubernetes"), ("protocolVersion", "v1")];
        for (key, supported) in supported {
            if let Some(found) = self.other.get(key).and_then(Value::as_str) {
                ensure!(
                    found == supported,
                    "the module's {key} is {found:?}, and slicegate runs only {supported:?}; run it under Kubewarden"
                );
            }
        }
        Ok(())
    }
}
