//! The callbacks that a module declares, beside those that this host has.

use slicegate_kit::object::items;

use crate::engine::Metadata;

pub const CAN_I: &str = "kubernetes/can_i";
pub const DNS_LOOKUP: &str = "net/v1/dns_lookup_host";
pub const IMAGE_LOOKUPS: [&str; 5] = [
    "oci/v1/manifest_digest",
    "oci/v1/oci_manifest",
    "oci/v1/oci_manifest_config",
    "oci/v1/verify",
    "oci/v2/verify",
];

/// These read only the granted kinds, or nothing, so a module need not declare them.
pub const IMPLIED: [&str; 5] = [
    "crypto/v1/is_certificate_trusted",
    "kubernetes/get_resource",
    "kubernetes/list_resources_all",
    "kubernetes/list_resources_by_namespace",
    "tracing/log",
];

pub fn offered() -> impl Iterator<Item = &'static str> {
    [CAN_I, DNS_LOOKUP].into_iter().chain(IMAGE_LOOKUPS).chain(IMPLIED)
}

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
    let is_missing = |pattern: &&str| !offered().any(|name| covers(pattern, name));
    let missing: Vec<&str> = declared(metadata).filter(is_missing).collect();
    (!missing.is_empty()).then(|| {
        format!(
            "policy {policy} declares the host callbacks {missing:?}, which slicegate does not offer. \
             Such calls fail, and some policies then admit everything. Run it under Kubewarden"
        )
    })
}
