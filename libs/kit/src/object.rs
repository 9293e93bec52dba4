//! Reads and edits an object as the JSON that it came in, so that unknown fields survive.

use serde_json::{Map, Value};

use crate::code::WRONG_TYPE;
use crate::{FieldPath, Finding};

pub fn label<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["labels"][key].as_str()
}

pub fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

/// The value's text, unless it is empty or no string. Kubernetes treats `""` as unset.
pub fn non_empty(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// The items of a list; none for anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The text under `key` of the map at `map_path`, or an error where YAML made it something else.
pub fn text_in<'a>(
    map: &'a Value,
    map_path: &FieldPath,
    key: &str,
) -> Result<Option<&'a str>, Finding> {
    match (map, &map[key]) {
        (_, Value::String(text)) => Ok(Some(text)),
        (Value::Null | Value::Object(_), Value::Null) => Ok(None),
        (_, Value::Null) => Err(wrong_type(map_path, map, "a map")),
        (_, other) => {
            Err(wrong_type(&map_path.key(key), other, "a string").with_fix("Put it in quotes."))
        }
    }
}

/// The items of the list at `path`: none if it is absent, an error if it is something else.
pub fn checked_items<'a>(list: &'a Value, path: &FieldPath) -> Result<&'a [Value], Finding> {
    match list {
        Value::Null | Value::Array(_) => Ok(items(list)),
        other => Err(wrong_type(path, other, "a list")),
    }
}

/// The map at `path`. Absent maps on the way are created.
pub fn map_at<'a>(
    object: &'a mut Value,
    path: &FieldPath,
) -> Result<&'a mut Map<String, Value>, Finding> {
    match reach(object, path, || Value::Object(Map::new()))? {
        Value::Object(map) => Ok(map),
        other => Err(wrong_type(path, other, "a map")),
    }
}

/// The list at `path`. It is created if absent, with the maps on the way.
pub fn list_at<'a>(object: &'a mut Value, path: &FieldPath) -> Result<&'a mut Vec<Value>, Finding> {
    match reach(object, path, || Value::Array(Vec::new()))? {
        Value::Array(list) => Ok(list),
        other => Err(wrong_type(path, other, "a list")),
    }
}

pub fn set_label(object: &mut Value, key: &str, value: &str) -> Result<(), Finding> {
    map_at(object, &FieldPath::new("/metadata/labels"))?.insert(key.into(), value.into());
    Ok(())
}

/// Appends `item` unless the list has it already, so that a second pass changes nothing.
pub fn push_once(list: &mut Vec<Value>, item: Value) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The denial for a field that holds the wrong kind of value. It shows no text, which may be secret.
pub fn wrong_type(path: &FieldPath, found: &Value, expected: &str) -> Finding {
    let found = match found {
        Value::Null => "empty".into(),
        Value::Bool(value) => format!("the boolean {value}"),
        Value::Number(value) => format!("the number {value}"),
        Value::String(_) => "a string".into(),
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a map".into(),
    };
    WRONG_TYPE.error(path, format!("{path} is {found}, but must be {expected}."))
}

fn reach<'a>(
    object: &'a mut Value,
    path: &FieldPath,
    empty: fn() -> Value,
) -> Result<&'a mut Value, Finding> {
    let above =
        |depth| path.segments().take(depth).fold(FieldPath::default(), |p, key| p.key(&key));
    let mut value = object;
    for (depth, segment) in path.segments().enumerate() {
        if value.is_null() {
            *value = Value::Object(Map::new());
        }
        let index = segment.parse::<usize>().ok().filter(|index| *index < items(value).len());
        value = match (value, index) {
            (Value::Object(map), _) => map.entry(segment).or_insert(Value::Null),
            (Value::Array(list), Some(index)) => &mut list[index],
            (other, _) => return Err(wrong_type(&above(depth), other, "a map")),
        };
    }
    if value.is_null() {
        *value = empty();
    }
    Ok(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn absent_and_null_parents_are_created() {
        let mut pod = json!({"spec": {"containers": [{"x": null}]}});
        list_at(&mut pod, &FieldPath::new("/spec/containers/0/x/env")).unwrap().push(json!(1));
        assert_eq!(pod, json!({"spec": {"containers": [{"x": {"env": [1]}}]}}));
    }

    #[test]
    fn a_value_of_the_wrong_type_is_named_and_never_overwritten() {
        let mut pod = json!({"metadata": ["a"]});
        let finding = set_label(&mut pod, "a", "b").unwrap_err();
        assert_eq!(finding.problem, "metadata is a list, but must be a map.");
        assert_eq!(pod, json!({"metadata": ["a"]}));
    }

    #[test]
    fn an_unquoted_number_is_not_read_as_absent() {
        let finding = text_in(&json!({"n": 4}), &FieldPath::new("/labels"), "n").unwrap_err();
        assert_eq!(
            finding.text(),
            "labels.n is the number 4, but must be a string. Put it in quotes."
        );
    }
}
