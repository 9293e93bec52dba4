use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize, schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// The label that names the team, on pods and on namespaces.
    pub label: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self { label: "team".into() }
    }
}

impl slicegate_kit::Settings for Settings {
    fn check(&self) -> Result<(), String> {
        match self.label.is_empty() {
            true => Err("label is empty. Name a label, or leave the setting out.".into()),
            false => Ok(()),
        }
    }
}
