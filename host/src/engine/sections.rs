//! The custom sections of a policy module. The build script uses this file too.

use wasm_encoder::{CustomSection, Section};

/// Kubewarden's `metadata.yml`, as JSON.
pub const METADATA: &str = "io.kubewarden.metadata";
/// A JSON Schema of the policy's settings.
pub const SETTINGS_SCHEMA: &str = "io.slicegate.settings-schema";

pub fn append(module: &mut Vec<u8>, name: &str, content: &[u8]) {
    CustomSection { name: name.into(), data: content.into() }.append_to(module);
}
