//! The custom sections of a policy module. The build script uses this file too.

/// Kubewarden's `metadata.yml`, as JSON.
pub const METADATA: &str = "io.kubewarden.metadata";
/// A JSON Schema of the policy's settings.
pub const SETTINGS_SCHEMA: &str = "io.slicegate.settings-schema";

pub fn append(module: &mut Vec<u8>, name: &str, content: &[u8]) {
    const CUSTOM_SECTION: u8 = 0;
    let body = [&leb128(name.len()), name.as_bytes(), content].concat();
    module.push(CUSTOM_SECTION);
    module.extend(leb128(body.len()));
    module.extend(body);
}

fn leb128(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}
