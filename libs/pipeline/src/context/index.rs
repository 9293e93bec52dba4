//! Finds objects by label, without looking at the others.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use slicegate_kit::selector::{Selector, Test};

/// Shared between objects, so that a label of many is stored once.
pub type SharedLabel = Arc<(String, String)>;

#[derive(Default)]
pub struct LabelIndex(HashMap<SharedLabel, BTreeSet<u64>>);

impl LabelIndex {
    /// Gives the index's own copy of the label.
    pub fn add(&mut self, label: SharedLabel, id: u64) -> SharedLabel {
        let holders = self.0.entry(label);
        let shared = holders.key().clone();
        holders.or_default().insert(id);
        shared
    }

    pub fn remove(&mut self, labels: &[SharedLabel], id: u64) {
        for label in labels {
            if self.0.get_mut(label).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
                self.0.remove(label);
            }
        }
    }

    /// The objects that meet the selector's rarest demand for a value, oldest first. `None` if it
    /// makes no such demand.
    pub fn candidates(&self, selector: &Selector) -> Option<Vec<u64>> {
        let demands = selector.requirements.iter().filter_map(|each| {
            let Test::In(values) = &each.test else { return None };
            let holders = |value: &String| self.0.get(&(each.key.clone(), value.clone()));
            Some(values.iter().filter_map(holders).collect::<Vec<_>>())
        });
        let rarest = demands.min_by_key(|sets| sets.iter().map(|ids| ids.len()).sum::<usize>())?;
        let mut ids: Vec<u64> = rarest.into_iter().flatten().copied().collect();
        ids.sort_unstable();
        Some(ids)
    }

    #[cfg(test)]
    pub fn label_count(&self) -> usize {
        self.0.len()
    }
}
