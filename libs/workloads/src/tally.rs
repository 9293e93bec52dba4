//! The findings on one group's pods. Those come from one template, so each is kept once.

use std::collections::HashMap;

use slicegate_kit::{FieldPath, Finding, Severity};

/// `P` names a policy.
pub struct Tally<P> {
    counted: Vec<Counted<P>>,
    /// A finding's text may name its pod. So it is known by its field, and its rank at that field.
    places: HashMap<((P, Severity, FieldPath), usize), usize>,
}

/// The first finding of its kind, and the number of pods that got one.
pub struct Counted<P> {
    pub policy: P,
    pub finding: Finding,
    pub pods: u64,
}

impl<P> Default for Tally<P> {
    fn default() -> Self {
        Self { counted: Vec::new(), places: HashMap::new() }
    }
}

impl<P: Clone + Eq + std::hash::Hash> Tally<P> {
    pub fn add_pod<'a>(&mut self, findings: impl Iterator<Item = (P, &'a Finding)>) {
        let mut ranks = HashMap::new();
        for (policy, finding) in findings {
            let field = (policy.clone(), finding.severity, finding.path.clone());
            let rank = ranks.entry(field.clone()).or_insert(0);
            *rank += 1;
            let index = *self.places.entry((field, *rank)).or_insert_with(|| {
                self.counted.push(Counted { policy, finding: finding.clone(), pods: 0 });
                self.counted.len() - 1
            });
            self.counted[index].pods += 1;
        }
    }

    /// In the order of their first pods.
    pub fn into_vec(self) -> Vec<Counted<P>> {
        self.counted
    }
}
