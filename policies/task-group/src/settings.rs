use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// `gates` adds a scheduling gate to each new pod of a group; `kuscia` leaves pods to Kuscia's
    /// scheduler. Give the controller the same mode.
    pub mode: Mode,
}

// What keeps a group's pods from starting early.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    #[default]
    Kuscia,
    Gates,
}

impl slicegate_kit::Settings for Settings {}

#[test]
fn the_schema_is_current() {
    slicegate_kit::testing::assert_schema_is_current::<Settings>(env!("CARGO_MANIFEST_DIR"));
}
