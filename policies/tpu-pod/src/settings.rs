use serde::{Deserialize, Deserializer};

/// The settings of the tpu-pod policy.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// How a pod without KubeRay's index labels gets a free slot.
    #[serde(deserialize_with = "or_default")]
    #[cfg_attr(test, schemars(with = "Lookup"))]
    pub lookup: Lookup,
    /// Which headless Service the hostnames belong to.
    pub headless_service: HeadlessService,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "lowercase")]
pub enum Lookup {
    /// As `confirm`, and the pod is also named after its slot wherever that is safe. In Kubewarden, `fence`.
    #[default]
    Auto,
    /// An uncached list confirms the slot. Safe with one create in flight per group, as under KubeRay.
    Confirm,
    /// The pod is named after its slot, so the API server refuses a second one.
    Fence,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "lowercase")]
pub enum HeadlessService {
    /// The current name, unless only a Service of the legacy name exists.
    #[default]
    Auto,
    /// `<cluster>-headless`, as from KubeRay 1.4.
    Current,
    /// `<cluster>-headless-worker-svc`, as in KubeRay 1.1 to 1.3.
    Legacy,
}

/// Stored settings may have `lookup: null`.
fn or_default<'de, D: Deserializer<'de>>(json: D) -> Result<Lookup, D::Error> {
    Option::deserialize(json).map(Option::unwrap_or_default)
}

impl slicegate_kit::Settings for Settings {}

#[cfg(test)]
mod tests {
    #[test]
    fn the_schema_file_is_current() {
        let folder = env!("CARGO_MANIFEST_DIR");
        slicegate_kit::testing::assert_schema_is_current::<super::Settings>(folder);
    }
}
