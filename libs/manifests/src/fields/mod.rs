//! Misspelled fields, fields at the wrong level and values of the wrong type, in the parts of a
//! workload that slicegate reads. A policy takes such a field for absent, and may then pass the
//! object or complain of something else. A key that is like no real one may be new, and passes.

mod kinds;
mod level;
mod pod;
mod schema;

use serde_json::{Map, Value};
use slicegate_kit::object::wrong_type;
use slicegate_kit::{FieldPath, Finding, GroupVersionKind, Mend};

use crate::codes::{MISPLACED_FIELD, MISSPELLED_FIELD, MISSPELLED_KIND};
use kinds::KINDS;
use schema::{FieldType, MapFields};

/// One slip in a long list is repeated, and the first few tell all.
const MAX_FINDINGS: usize = 100;

/// Warnings about the fields of a workload; none for other kinds.
pub fn check(object: &Value) -> Vec<Finding> {
    let mut walk = FieldWalk::default();
    walk.value(object, &FieldPath::default(), FieldType::Object);
    walk.findings
}

/// A near miss of a workload's type. No policy's rules match such an object, so without a warning
/// it would look checked.
pub fn misspelled_kind(object: &Value) -> Option<Finding> {
    let found = GroupVersionKind::of(object);
    let kind = found.kind.trim().to_lowercase();
    KINDS.into_iter().find_map(|(version, right, _)| {
        let is_near = || strsim::osa_distance(&kind, &right.to_lowercase()) <= 1;
        let group = GroupVersionKind::new(version, right).group;
        // Other groups have a Job or a StatefulSet of their own, but no custom workload's name.
        let is_unique =
            group.contains('.') && slicegate_workloads::types().any(|it| it.kind == right);
        let is_in_group = found.group == group;
        let field = match (is_in_group, found.kind == right) {
            (true, false) if is_near() => "kind",
            (false, true) if is_unique => "apiVersion",
            _ => return None,
        };
        let problem = format!("{field} is {}. Did you mean a {right} of {version}?", object[field]);
        Some(MISSPELLED_KIND.warning(&FieldPath::default().key(field), problem))
    })
}

#[derive(Default)]
struct FieldWalk {
    /// The maps from the root down to the one in hand.
    above: Vec<(FieldPath, &'static MapFields)>,
    findings: Vec<Finding>,
}

impl FieldWalk {
    fn value(&mut self, value: &Value, path: &FieldPath, expected: FieldType) {
        match (expected, value) {
            _ if self.findings.len() >= MAX_FINDINGS => {}
            (_, Value::Null)
            | (FieldType::Boolean, Value::Bool(_))
            | (FieldType::Text | FieldType::Quantity, Value::String(_))
            | (FieldType::Quantity, Value::Number(_)) => {}
            (FieldType::Integer, _) if value.is_i64() || value.is_u64() => {}
            (FieldType::List(item), Value::Array(items)) => {
                for (index, each) in items.iter().enumerate() {
                    self.value(each, &path.index(index), *item);
                }
            }
            (FieldType::Free(item, known), Value::Object(map)) => {
                self.free(map, path, *item, known)
            }
            (FieldType::Map(fields), Value::Object(map)) => self.map(map, path, fields),
            (FieldType::Object, Value::Object(_)) => {
                if let Some(kind) = type_of(value) {
                    let outer = std::mem::take(&mut self.above);
                    self.value(value, path, kind);
                    self.above = outer;
                }
            }
            _ => self.findings.push(mistyped(value, path, expected)),
        }
    }

    fn map(&mut self, map: &Map<String, Value>, path: &FieldPath, fields: &'static MapFields) {
        self.above.push((path.clone(), fields));
        for (key, value) in map {
            if let Some(expected) = fields.type_of(key) {
                self.value(value, &path.key(key), expected);
            } else if !fields.names().any(|name| name == key) {
                self.unknown(key, &path.key(key), fields);
            }
        }
        self.above.pop();
    }

    fn unknown(&mut self, key: &str, path: &FieldPath, fields: &MapFields) {
        let is_amount = key.contains('/') || ["cpu", "memory"].contains(&key);
        let finding = match (near_miss(key, fields.names()), self.above.last()) {
            (Some(right), _) => Some(misspelled(path, right)),
            (None, Some((map, _))) if is_amount && fields.type_of("limits").is_some() => {
                Some(misplaced(path, &map.key("limits").key(key)))
            }
            _ => level::home(key, &self.above).map(|home| misplaced(path, &home)),
        };
        self.findings.extend(finding.filter(|_| self.findings.len() < MAX_FINDINGS));
    }

    fn free(
        &mut self,
        map: &Map<String, Value>,
        path: &FieldPath,
        item: FieldType,
        known: &[&str],
    ) {
        for (key, value) in map {
            let path = path.key(key);
            // A block that is indented too far ends up in the map above it.
            let is_block = value.is_object() || value.is_array();
            let home = is_block.then(|| level::home(key, &self.above)).flatten();
            let is_known = known.contains(&key.as_str());
            match (home, near_miss(key, known.iter().copied()).filter(|_| !is_known)) {
                (Some(home), _) => self.findings.push(misplaced(&path, &home)),
                (_, Some(right)) => self.findings.push(misspelled(&path, right)),
                _ => self.value(value, &path, item),
            }
        }
    }
}

fn type_of(object: &Value) -> Option<FieldType> {
    let found = GroupVersionKind::of(object);
    let is_it = |version, kind| {
        kind == found.kind && GroupVersionKind::new(version, kind).group == found.group
    };
    KINDS.into_iter().find(|(version, kind, _)| is_it(*version, *kind)).map(|(.., fields)| fields)
}

/// Case and separators aside, one letter may be off, or two in a long name.
fn near_miss<'n>(key: &str, names: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    let fold = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let key = fold(key);
    let near = names.filter_map(|name| {
        let folded = fold(name);
        let allowed = match folded.len() {
            ..4 => 0,
            4..10 => 1,
            _ => 2,
        };
        let is_as_long = key.len().abs_diff(folded.len()) <= allowed;
        let distance = is_as_long.then(|| strsim::osa_distance(&key, &folded))?;
        (distance <= allowed).then_some((distance, name))
    });
    near.min().map(|(_, name)| name)
}

fn misspelled(path: &FieldPath, right: &str) -> Finding {
    let problem = format!("{path} is not a name that Kubernetes or slicegate reads.");
    MISSPELLED_FIELD.warning(path, problem).with_fix(format!("Did you mean {right}?"))
}

fn misplaced(path: &FieldPath, home: &FieldPath) -> Finding {
    let problem = format!("{path} is at the wrong level, where nothing reads it.");
    MISPLACED_FIELD.warning(path, problem).with_fix(format!("Move it to {home}."))
}

fn mistyped(value: &Value, path: &FieldPath, expected: FieldType) -> Finding {
    let name = match expected {
        FieldType::Integer => "a whole number",
        FieldType::Boolean => "true or false",
        FieldType::Text => "a string",
        FieldType::Quantity => "a number or a string",
        FieldType::List(_) => "a list",
        FieldType::Free(..) | FieldType::Map(_) | FieldType::Object => "a map",
    };
    let finding = wrong_type(path, value, name).into_warning();
    let unquoted = value.as_str().and_then(|text| text.parse::<Value>().ok());
    match (expected, value, unquoted) {
        (FieldType::Integer, _, Some(bare)) if bare.is_i64() => unquote(finding, bare),
        (FieldType::Boolean, _, Some(bare)) if bare.is_boolean() => unquote(finding, bare),
        (FieldType::Text, Value::Bool(_) | Value::Number(_), _) => {
            finding.with_fix("Put it in quotes.")
        }
        (FieldType::List(_), Value::Object(_), _) => {
            finding.with_fix("Start each item with a dash.")
        }
        (FieldType::Free(..) | FieldType::Map(_), Value::String(_), _) => {
            finding.with_fix("Write each entry as `key: value`, with a colon and a space.")
        }
        _ => finding,
    }
}

fn unquote(finding: Finding, bare: Value) -> Finding {
    let mend = Mend::set(&finding.path, bare.clone());
    finding.with_fix(format!("Write {bare}, without quotes.")).with_mend(mend)
}
