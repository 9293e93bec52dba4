use serde::Deserialize;
use slicegate_kit::names::is_label_value;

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
        if is_label_value(&self.location_hint) {
            return Ok(());
        }
        Err(format!(
            "locationHint is {:?}, which is not a label value: use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end",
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
