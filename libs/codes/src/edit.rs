//! The edits that turn a base into an example.

use serde_json::{Map, Value};

pub fn apply(
    context: &mut Vec<Value>,
    input: &mut Vec<Value>,
    place: &str,
    patch: &Value,
) -> Result<(), String> {
    let keys: Vec<&str> = place.split('.').collect();
    let (mut objects, keys): (Vec<&mut Value>, _) = match place.starts_with(char::is_uppercase) {
        true => {
            let all = context.iter_mut().chain(input.iter_mut());
            (all.filter(|object| is_named(object, keys[0])).collect(), &keys[1..])
        }
        false => (input.last_mut().into_iter().collect(), &keys[..]),
    };
    if objects.is_empty() {
        return Err(format!("{place} is in no object"));
    }
    let edited = objects.iter_mut().try_for_each(|object| edit(object, keys, patch));
    edited.map_err(|error| format!("{place}: {error}"))?;
    context.retain(Value::is_object);
    input.retain(Value::is_object);
    Ok(())
}

/// RFC 7386, with the order of keys kept.
pub fn merge(value: &mut Value, patch: &Value) {
    let Value::Object(patch) = patch else { return value.clone_from(patch) };
    if !value.is_object() {
        *value = Map::new().into();
    }
    for (key, patch) in patch {
        match (value.as_object_mut(), patch) {
            (Some(map), Value::Null) => drop(map.shift_remove(key)),
            _ => merge(&mut value[key], patch),
        }
    }
}

fn is_named(object: &Value, wanted: &str) -> bool {
    match wanted.split_once('/') {
        Some((kind, name)) => object["kind"] == kind && object["metadata"]["name"] == name,
        None => object["kind"] == wanted,
    }
}

fn edit(value: &mut Value, keys: &[&str], patch: &Value) -> Result<(), String> {
    let Some((&key, rest)) = keys.split_first() else {
        merge(value, patch);
        return Ok(());
    };
    if let Value::Array(list) = value {
        match key.parse::<usize>().ok().filter(|index| *index < list.len()) {
            Some(index) if rest.is_empty() && patch.is_null() => {
                list.remove(index);
                return Ok(());
            }
            Some(index) => return edit(&mut list[index], rest, patch),
            None if key == "+" => {
                list.push(patch.clone());
                return Ok(());
            }
            None => {}
        }
    }
    match (holder(value, key)?, rest) {
        (Value::Object(map), []) if patch.is_null() => {
            map.shift_remove(key).map(drop).ok_or_else(|| format!("there is no {key} to remove"))
        }
        (Value::Object(map), _) if rest.is_empty() || map.contains_key(key) => {
            edit(map.entry(key).or_insert(Value::Null), rest, patch)
        }
        _ => Err(format!("there is no {key}")),
    }
}

/// The shallowest map that has the key, or else `value` itself.
fn holder<'a>(value: &'a mut Value, key: &str) -> Result<&'a mut Value, String> {
    let Some(depth) = depth_of(value, key) else { return Ok(value) };
    let mut level = vec![value];
    for _ in 0..depth {
        level = level.into_iter().flat_map(children).collect();
    }
    level.retain(|value| value.get(key).is_some());
    let only = level.pop().filter(|_| level.is_empty());
    only.ok_or_else(|| format!("{key} is in several places; put a key before it"))
}

fn depth_of(value: &Value, key: &str) -> Option<usize> {
    let below = |child| Some(depth_of(child, key)? + 1);
    match value {
        Value::Object(map) if map.contains_key(key) => Some(0),
        Value::Object(map) => map.values().filter_map(below).min(),
        Value::Array(list) => list.iter().filter_map(below).min(),
        _ => None,
    }
}

fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Object(map) => map.values_mut().collect(),
        Value::Array(list) => list.iter_mut().collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(place: &str, patch: Value) -> Result<Value, String> {
        let pod = |name: &str| json!({"kind": "Pod", "metadata": {"name": name}});
        let set = json!({"kind": "Set", "spec": {"a": {"n": 1, "l": [{"m": 1}]}, "b": {"n": 2}}});
        let (mut context, mut input) = (vec![pod("p"), pod("q")], vec![set]);
        apply(&mut context, &mut input, place, &patch).map(|()| json!([context, input[0]["spec"]]))
    }

    #[test]
    fn a_key_is_found_at_any_depth_unless_it_is_in_two_places() {
        assert_eq!(edited("m", json!(5)).unwrap()[1]["a"]["l"], json!([{"m": 5}]));
        assert_eq!(edited("b.n", json!(null)).unwrap()[1]["b"], json!({}));
        assert_eq!(edited("l.+", json!(2)).unwrap()[1]["a"]["l"], json!([{"m": 1}, 2]));
        assert!(edited("n", json!(5)).unwrap_err().contains("several places"));
        assert_eq!(edited("x.y", json!(5)).unwrap_err(), "x.y: there is no x");
    }

    #[test]
    fn a_kind_and_a_name_choose_objects() {
        let pods = &edited("Pod.metadata", json!({"uid": "u"})).unwrap()[0];
        assert_eq!([&pods[0]["metadata"]["uid"], &pods[1]["metadata"]["uid"]], ["u", "u"]);
        let pods = &edited("Pod/p", json!(null)).unwrap()[0];
        assert_eq!(*pods, json!([{"kind": "Pod", "metadata": {"name": "q"}}]));
    }
}
