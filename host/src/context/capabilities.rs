//! The callbacks that a module declares, beside those that this host has.

use slicegate_kit::object::items;

use crate::engine::Metadata;

pub const CAN_I: &str = "kubernetes/can_i";
pub const IMAGE_CONFIG: &str = "oci/v1/oci_manifest_config";

/// A pattern is here only if we have all that it covers in Kubewarden.
const OFFERED: [&str; 8] = [
    "kubernetes/*",
    CAN_I,
    "kubernetes/get_resource",
    "kubernetes/list_resources_all",
    "kubernetes/list_resources_by_namespace",
    IMAGE_CONFIG,
    "tracing/*",
    "tracing/log",
];

pub fn covers(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

pub fn declared(metadata: &Metadata) -> impl Iterator<Item = &str> {
    metadata
        .other
        .get("hostCapabilities")
        .map_or(&[][..], items)
        .iter()
        .filter_map(|name| name.as_str())
}

/// A warning for a module that may make a call which we cannot answer.
pub fn missing_callbacks(policy: &str, metadata: &Metadata) -> Option<String> {
    let missing: Vec<&str> = declared(metadata).filter(|name| !OFFERED.contains(name)).collect();
    (!missing.is_empty()).then(|| {
        format!(
            "policy {policy} declares the host callbacks {missing:?}, which slicegate does not offer in full. \
             Such calls fail, and some policies then admit everything. Run it under Kubewarden"
        )
    })
}
