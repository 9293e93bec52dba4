use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// What was asked of a cluster, and when. The objects alone cannot show that a list was empty.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(tag = "kind", default, rename_all = "camelCase")]
pub struct Coverage {
    /// Seconds since 1970.
    pub time: Option<i64>,
    /// For each kind, the namespaces in which it was listed. The empty name stands for all.
    pub listed: BTreeMap<String, BTreeSet<String>>,
    /// What could not be listed.
    pub notes: Vec<String>,
}

impl Coverage {
    pub(crate) const GROUP: &str = "slicegate.io";

    pub fn add(&mut self, kind: &str, namespace: Option<&str>) {
        self.listed.entry(kind.into()).or_default().insert(namespace.unwrap_or_default().into());
    }

    pub fn has(&self, kind: &str, namespace: &str) -> bool {
        self.listed.get(kind).is_some_and(|names| names.contains("") || names.contains(namespace))
    }

    /// As an item of a dump.
    pub fn to_object(&self) -> serde_json::Value {
        let mut object = serde_json::to_value(self).unwrap_or_default();
        object["apiVersion"] = format!("{}/v1", Self::GROUP).into();
        object["metadata"] = serde_json::json!({"name": "doctor"});
        object
    }
}
