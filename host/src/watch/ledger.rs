//! What has been said of each workload, by this process or by another.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::event::Record;
use super::tracker::{WorkloadId, is_same_workload};

#[derive(Default)]
pub(super) struct Ledger {
    /// Each workload's Events, by their names.
    records: HashMap<WorkloadId, BTreeMap<String, Record>>,
    /// The workload of each Event, by the Event's namespace and name.
    workloads: HashMap<(String, String), WorkloadId>,
}

impl Ledger {
    /// A write comes back through the feed, perhaps after a later one has been entered.
    pub fn enter(&mut self, event: &Value) {
        let Some(record) = Record::read(event) else { return };
        let [namespace, name] = ["namespace", "name"]
            .map(|key| event["metadata"][key].as_str().unwrap_or_default().to_owned());
        let id = (namespace.clone(), record.workload.clone());
        self.workloads.insert((namespace, name.clone()), id.clone());
        let known = self.records.entry(id).or_default().entry(name).or_default();
        if record.time >= known.time {
            *known = record;
        }
    }

    pub fn strike(&mut self, namespace: &str, name: &str) {
        let Some(id) = self.workloads.remove(&(namespace.into(), name.into())) else { return };
        let mut records = self.records.remove(&id).unwrap_or_default();
        records.remove(name);
        self.records.extend((!records.is_empty()).then_some((id, records)));
    }

    /// Without those of an earlier workload of that name.
    pub fn of(&self, id: &WorkloadId, uid: &str) -> impl Iterator<Item = &Record> + Clone {
        let all = self.records.get(id).into_iter().flat_map(BTreeMap::values);
        all.filter(move |record| is_same_workload(&record.uid, uid))
    }

    /// The Warnings that no recovery has followed.
    pub fn open(&self, id: &WorkloadId, uid: &str) -> impl Iterator<Item = &Record> + Clone {
        let recovered = self.of(id, uid).filter(|it| it.code.is_none()).map(|it| it.time).max();
        self.of(id, uid).filter(move |it| it.code.is_some() && Some(it.time) > recovered)
    }

    pub fn stuck_since(&self, id: &WorkloadId, uid: &str, slice: &str) -> Option<i64> {
        self.open(id, uid).max_by_key(|it| it.time)?.since.get(slice).copied()
    }
}
