use serde::Deserialize;
use slicegate_kit::names::{is_dns_label, is_label_value};

/// The settings of the job-key policy.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// Removes the spot and reservation selectors, so that the Job gets on-demand nodes.
    pub force_on_demand: bool,
    /// Sets the selector `cloud.google.com/gke-location-hint` to this label value.
    pub location_hint: String,
    /// Which Jobs are edited.
    pub scope: Scope,
    /// The provisioner's `GCP_ZONE`. A Job that selects another gets no key. Without it, any zone will do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// The provisioner's `GCP_NODE_SERVICE_ACCOUNT` and its allowlist. A Job that names another
    /// account gets no key. Without it, any account will do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_service_accounts: Option<Vec<String>>,
    /// The provisioner's `GCP_POD_TO_NODE_LABELS`, which count towards a pool's labels.
    pub pod_to_node_labels: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The Jobs that the provisioner makes a node pool for.
    #[default]
    Provisioned,
    /// Every Job that has a name.
    All,
}

impl slicegate_kit::Settings for Settings {
    fn check(&self) -> Result<(), String> {
        if let Some(zone) = self.zone.as_ref().filter(|zone| !is_dns_label(zone)) {
            return Err(format!("zone is {zone:?}, but must be a name such as us-east5-b"));
        }
        if is_label_value(&self.location_hint) {
            return Ok(());
        }
        Err(format!(
            "locationHint is {:?}, which is not a label value: use at most 63 letters, \
             digits, '-', '_' and '.', with a letter or digit at each end",
            self.location_hint
        ))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_schema_file_is_current() {
        let folder = env!("CARGO_MANIFEST_DIR");
        slicegate_kit::testing::assert_schema_is_current::<super::Settings>(folder);
    }
}
