use serde::Deserialize;

/// The settings of the workload-topology policy.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// Says that the job-key policy gives each Job of a JobSet its own node pool, so that a JobSet
    /// needs no exclusive placement.
    pub job_key: bool,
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
