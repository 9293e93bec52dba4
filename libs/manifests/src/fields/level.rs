//! Where a key belongs that stands at the wrong level.

use slicegate_kit::FieldPath;

use super::schema::{FieldType, MapFields};

/// Any map may one day gain a field of such a name.
const COMMON_NAMES: [&str; 9] =
    ["name", "key", "value", "values", "operator", "type", "suspend", "groupName", "network"];

/// The nearest place that has a field `key`. `above` is the maps from the root down to the key's.
pub fn home(key: &str, above: &[(FieldPath, &'static MapFields)]) -> Option<FieldPath> {
    if COMMON_NAMES.contains(&key) {
        return None;
    }
    let homes = above.iter().rev().enumerate().filter_map(|(up, (path, fields))| {
        let (down, home) = below(key, path, fields)?;
        Some((up + down, home))
    });
    homes.min_by_key(|(steps, _)| *steps).map(|(_, home)| home)
}

fn below(key: &str, path: &FieldPath, fields: &MapFields) -> Option<(usize, FieldPath)> {
    if fields.type_of(key).is_some() {
        return Some((0, path.key(key)));
    }
    let homes = fields.read.iter().filter_map(|(name, field)| match field {
        FieldType::Map(fields) => below(key, &path.key(name), fields),
        FieldType::List(FieldType::Map(fields)) => below(key, &path.key(name).index(0), fields),
        _ => None,
    });
    homes.min_by_key(|(steps, _)| *steps).map(|(steps, home)| (steps + 1, home))
}
