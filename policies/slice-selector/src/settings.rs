use serde::Deserialize;

/// The slice-selector policy has no settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Settings {}

impl slicegate_kit::Settings for Settings {}

#[cfg(test)]
mod tests {
    #[test]
    fn the_schema_file_is_current() {
        let folder = env!("CARGO_MANIFEST_DIR");
        slicegate_kit::testing::assert_schema_is_current::<super::Settings>(folder);
    }
}
