//! Keeps some fields of an object and drops the rest.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::FieldPath;

/// A tree of the keys to keep. A leaf keeps all below it, and lists are passed through.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mask(BTreeMap<String, Mask>);

impl Mask {
    /// Kubewarden's `field_masks`: dotted paths, where a longer path narrows a shorter one.
    /// `apiVersion`, `kind` and `metadata` are never pruned, and no paths keep everything.
    pub fn from_field_masks<S: AsRef<str>>(masks: &[S]) -> Self {
        let mut mask = Self::default();
        for path in masks {
            mask.insert(path.as_ref().split('.'));
        }
        if !masks.is_empty() {
            mask.0.extend(
                ["apiVersion", "kind", "metadata"].map(|key| (key.into(), Self::default())),
            );
        }
        mask
    }

    /// Exactly these paths. Unlike field masks, they can name a key that holds a dot.
    pub fn from_paths(paths: &[FieldPath]) -> Self {
        let mut mask = Self::default();
        for path in paths {
            mask.insert(path.segments());
        }
        mask
    }

    fn insert<S: Into<String>>(&mut self, keys: impl Iterator<Item = S>) {
        keys.fold(self, |mask, key| mask.0.entry(key.into()).or_default());
    }

    pub fn keeps_only_metadata(&self) -> bool {
        let is_metadata = |key: &String| matches!(key.as_str(), "apiVersion" | "kind" | "metadata");
        !self.0.is_empty() && self.0.keys().all(is_metadata)
    }

    pub fn prune(&self, value: &mut Value) {
        match value {
            _ if self.0.is_empty() => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.prune(item)),
            Value::Object(map) => map
                .retain(|key, value| self.0.get(key).inspect(|below| below.prune(value)).is_some()),
            _ => {}
        }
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
        mask.prune(&mut pod);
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
