//! Puts metadata and a settings schema into a compiled module.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};
use wasmparser::{Chunk, Parser, Payload};

use super::metadata::Description;
use super::sections;

const KEYS: [&str; 10] = [
    "annotations",
    "backgroundAudit",
    "contextAwareResources",
    "executionMode",
    "hostCapabilities",
    "minimumKubewardenVersion",
    "mutating",
    "policyType",
    "protocolVersion",
    "rules",
];
const OPERATIONS: [&str; 5] = ["CREATE", "UPDATE", "DELETE", "CONNECT", "*"];

/// The module with these sections in place of any that it had. Hosts read only the first of a
/// name, so appending would change nothing.
pub fn annotate(
    wasm: &[u8],
    mut metadata: Map<String, Value>,
    settings_schema: Option<&Value>,
) -> Result<Vec<u8>> {
    // Hosts ignore unknown keys and operations, so a slip would silently turn a policy off.
    if let Some(key) = metadata.keys().find(|key| !KEYS.contains(&key.as_str())) {
        bail!("the metadata has the unknown key {key:?}. The keys are {}", KEYS.join(", "));
    }
    metadata.entry("protocolVersion").or_insert("v1".into());
    let mut module = without_our_sections(wasm)?;
    sections::append(&mut module, sections::METADATA, &serde_json::to_vec(&metadata)?);
    if let Some(schema) = settings_schema {
        sections::append(&mut module, sections::SETTINGS_SCHEMA, &serde_json::to_vec(schema)?);
    }
    let rules = Description::read(&module)?.metadata.rules;
    for operation in rules.iter().flat_map(|rule| &rule.operations) {
        ensure!(
            OPERATIONS.contains(&operation.as_str()),
            "a rule has the operation {operation:?}, which is none of {}",
            OPERATIONS.join(", ")
        );
    }
    Ok(module)
}

fn without_our_sections(mut rest: &[u8]) -> Result<Vec<u8>> {
    ensure!(Parser::is_core_wasm(rest), "this is not a WebAssembly core module");
    let (mut parser, mut kept) = (Parser::new(0), Vec::with_capacity(rest.len()));
    while let Chunk::Parsed { consumed, payload } =
        parser.parse(rest, true).context("the module is damaged or cut short")?
    {
        match payload {
            Payload::End(_) => break,
            Payload::CustomSection(section)
                if [sections::METADATA, sections::SETTINGS_SCHEMA].contains(&section.name()) => {}
            _ => kept.extend(&rest[..consumed]),
        }
        rest = &rest[consumed..];
    }
    Ok(kept)
}
