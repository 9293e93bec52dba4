use serde_json::Value;

/// One YAML document, without `---`, that kubectl reads back as the same value.
pub fn to_yaml(value: &Value) -> String {
    // Folding would hide which line of a diff changed.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX / 2 };
    // JSON is YAML too.
    serde_saphyr::to_string_with_options(value, options).unwrap_or_else(|_| format!("{value}\n"))
}
