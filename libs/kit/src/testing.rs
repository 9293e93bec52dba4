//! Helpers for a policy's tests.

use std::path::Path;

/// Fails unless `settings.schema.json` in `policy_dir` is the schema of the settings type.
/// With `UPDATE_GENERATED=1` it writes the file first.
pub fn assert_schema_is_current<S: schemars::JsonSchema>(policy_dir: &str) {
    let path = Path::new(policy_dir).join("settings.schema.json");
    let generator = schemars::generate::SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    let schema = generator.into_root_schema_for::<S>().to_value();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, format!("{schema:#}\n")).expect("the schema can be written");
    }
    let stored = std::fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
    assert!(
        stored == Some(schema),
        "{} is stale; run the tests with UPDATE_GENERATED=1",
        path.display()
    );
}
