//! Stand-ins for the names and UIDs that a cluster makes up. The same input gives the same ones.

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::non_empty;

/// Kubernetes draws name suffixes from these, which spell no words.
const SUFFIX_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH: usize = 5;
const MAX_PREFIX_LENGTH: usize = 63 - SUFFIX_LENGTH;

/// The object's name, or else its `generateName`, or else nothing.
pub fn display_name(object: &Value) -> &str {
    let metadata = &object["metadata"];
    non_empty(&metadata["name"]).or(metadata["generateName"].as_str()).unwrap_or_default()
}

/// The name that the object will have, with `x` for each random character, and the field for it.
pub fn future_name(object: &Value) -> (FieldPath, String) {
    if let Some(name) = non_empty(&object["metadata"]["name"]) {
        return (FieldPath::new("/metadata/name"), name.into());
    }
    let prefix = display_name(object);
    let kept = &prefix[..prefix.floor_char_boundary(MAX_PREFIX_LENGTH)];
    (FieldPath::new("/metadata/generateName"), format!("{kept}xxxxx"))
}

/// The object as the API server would store it: in a namespace, and with a name.
///
/// Objects that have only a `generateName` get different names for different `serial`s.
pub fn as_stored(mut object: Value, namespace: &str, serial: u64) -> Value {
    let prefix = display_name(&object);
    let name = generated_name(prefix, serial);
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        for (key, fallback) in [("name", name.as_str()), ("namespace", namespace)] {
            if metadata.get(key).and_then(non_empty).is_none() {
                metadata.insert(key.into(), fallback.into());
            }
        }
    }
    object
}

/// `prefix` and five characters that look random. No two of 14 million serials share them.
pub(crate) fn generated_name(prefix: &str, serial: u64) -> String {
    let base = SUFFIX_ALPHABET.len() as u64;
    let space = base.pow(SUFFIX_LENGTH as u32);
    let digest = sha1_smol::Sha1::from(prefix).digest().bytes();
    let start = digest[..4].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte));
    // The step shares no factor with the space, so it visits every suffix once.
    let mut number = (start + serial % space * 5_483_519) % space;
    let mut name = prefix[..prefix.floor_char_boundary(MAX_PREFIX_LENGTH)].to_owned();
    for _ in 0..SUFFIX_LENGTH {
        name.push(SUFFIX_ALPHABET[(number % base) as usize].into());
        number /= base;
    }
    name
}

pub(crate) fn uid(namespace: &str, name: &str) -> String {
    let hex = sha1_smol::Sha1::from(format!("{namespace}/{name}")).digest().to_string();
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..32]].join("-")
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use serde_json::json;

    use super::*;

    #[test]
    fn generated_names_never_collide_and_fit_a_label() {
        let prefix = "w".repeat(70);
        let names: HashSet<_> = (0..20_000).map(|serial| generated_name(&prefix, serial)).collect();
        assert_eq!(names.len(), 20_000);
        assert!(names.iter().all(|name| name.len() == 63));
    }

    #[test]
    fn what_the_user_wrote_stays() {
        let pod = json!({"metadata": {"name": "a", "generateName": "b-", "namespace": "c"}});
        assert_eq!(as_stored(pod.clone(), "default", 0), pod);
    }
}
