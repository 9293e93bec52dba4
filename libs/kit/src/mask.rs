//! Keeps some fields of an object and drops the rest.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::FieldPath;
use crate::path::segments;

/// A tree of the keys to keep. A leaf keeps all below it, and lists are passed through.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mask(Vec<(String, Mask)>);

impl Mask {
    /// Kubewarden's `field_masks`: dotted paths, where a longer path narrows a shorter one.
    /// `apiVersion`, `kind` and `metadata` are never pruned, and no paths keep everything.
    pub fn from_field_masks<S: AsRef<str>>(masks: &[S]) -> Self {
        let mut mask = Self::default();
        for path in masks {
            mask.insert(path.as_ref().split('.'));
        }
        if !masks.is_empty() {
            for key in ["apiVersion", "kind", "metadata"] {
                *mask.entry(key) = Self::default();
            }
        }
        mask
    }

    /// Exactly these paths. Unlike field masks, they can name a key that holds a dot.
    pub fn from_paths(paths: &[FieldPath]) -> Self {
        Self::from_pointers(&paths.iter().map(FieldPath::pointer).collect::<Vec<_>>())
    }

    pub(crate) fn from_pointers(pointers: &[&str]) -> Self {
        let mut mask = Self::default();
        for pointer in pointers {
            mask.insert(segments(pointer));
        }
        mask
    }

    fn insert<S: AsRef<str>>(&mut self, keys: impl Iterator<Item = S>) {
        keys.fold(self, |mask, key| mask.entry(key.as_ref()));
    }

    /// Keys stay sorted, so that equal masks compare equal.
    fn entry(&mut self, key: &str) -> &mut Self {
        let index = self.0.iter().position(|(own, _)| own == key).unwrap_or_else(|| {
            let index = self.0.partition_point(|(own, _)| own.as_str() < key);
            self.0.insert(index, (key.into(), Self::default()));
            index
        });
        &mut self.0[index].1
    }

    /// Among a few keys, most differ in length. A search by order would compare their bytes.
    fn get(&self, key: &str) -> Option<&Self> {
        self.0.iter().find(|(own, _)| own == key).map(|(_, below)| below)
    }

    pub fn keeps_only_metadata(&self) -> bool {
        let is_metadata = |key: &String| matches!(key.as_str(), "apiVersion" | "kind" | "metadata");
        !self.0.is_empty() && self.0.iter().all(|(key, _)| is_metadata(key))
    }

    /// Whether anything at `path` is kept.
    pub fn keeps(&self, path: &FieldPath) -> bool {
        let below = path.segments().try_fold(self, |mask, key| match mask.0.is_empty() {
            true => Some(mask),
            false => mask.get(&key),
        });
        below.is_some()
    }

    pub fn prune(&self, value: &mut Value) {
        match value {
            _ if self.0.is_empty() => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.prune(item)),
            Value::Object(map) => {
                map.retain(|key, value| self.get(key).inspect(|below| below.prune(value)).is_some())
            }
            _ => {}
        }
    }
}

/// Parses only what the mask keeps, and skips the rest without building it.
impl<'de> DeserializeSeed<'de> for &Mask {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        match self.0.is_empty() {
            true => Value::deserialize(json),
            false => json.deserialize_any(self),
        }
    }
}

/// A key that is copied only if it holds an escape.
#[derive(Deserialize)]
pub(crate) struct MapKey<'a>(#[serde(borrow)] pub Cow<'a, str>);

macro_rules! keep_scalars {
    ($($method:ident($scalar:ty)),*) => {$(
        fn $method<E>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}

impl<'de> Visitor<'de> for &Mask {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    keep_scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(MapKey(key)) = map.next_key()? {
            if let Some(below) = self.get(&key) {
                kept.insert(key.into_owned(), map.next_value_seed(below)?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(kept.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod() -> Value {
        json!({"kind": "Pod", "metadata": {"name": "a", "labels": {"a.io/b": "c", "d": "e"}},
               "spec": {"hostname": "h", "containers": [{"name": "c", "image": "i"}]}, "status": {}})
    }

    fn pruned(mask: &Mask) -> Value {
        let mut pod = pod();
        let text = pod.to_string();
        mask.prune(&mut pod);
        let parsed = mask.deserialize(&mut serde_json::Deserializer::from_str(&text)).unwrap();
        assert_eq!(parsed, pod, "parsing through a mask is the same as pruning");
        pod
    }

    #[test]
    fn field_masks_cross_lists_and_spare_metadata() {
        let mask = Mask::from_field_masks(&["spec", "spec.containers.name", "metadata.name"]);
        let expected = json!({"kind": "Pod", "metadata": pod()["metadata"],
                              "spec": {"containers": [{"name": "c"}]}});
        assert_eq!(pruned(&mask), expected);
    }

    #[test]
    fn no_field_masks_keep_everything() {
        assert_eq!(pruned(&Mask::from_field_masks::<&str>(&[])), pod());
    }

    #[test]
    fn paths_can_pick_one_label() {
        let mask = Mask::from_paths(&[FieldPath::new("/metadata/labels/a.io~1b")]);
        assert_eq!(pruned(&mask), json!({"metadata": {"labels": {"a.io/b": "c"}}}));
    }
}
