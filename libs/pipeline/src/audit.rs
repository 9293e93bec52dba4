//! What limits and other policies would deny among the workloads that a cluster has already.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result};
use serde_json::Value;
use slicegate_doctor::{Denial, Snapshot};
use slicegate_kit::{Finding, Severity};
use slicegate_rules::effect_of;

use crate::chain::{Chain, Stage};
use crate::evaluator::Evaluator;
use crate::request::AdmissionRequest;

/// A chain's answers, so that a second audit asks only about the workloads that have changed.
#[derive(Default)]
pub struct AuditMemo {
    hasher: RandomState,
    denials: HashMap<u64, Vec<Denial>>,
}

impl<E: Evaluator> Chain<E> {
    /// Asks the validators about each workload as if it were created now, and tells the snapshot
    /// of their denials. `progress` gets the number of workloads that are done, and of all.
    /// It gives a note for each policy that failed.
    pub async fn audit(
        &self,
        snapshot: &mut Snapshot,
        namespace: Option<&str>,
        memo: &mut AuditMemo,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Vec<String>> {
        let has_validator = self.policies().iter().any(|policy| !policy.mutates());
        let is_asked = |it: &&Value| {
            has_validator && namespace.is_none_or(|only| it["metadata"]["namespace"] == only)
        };
        let workloads: Vec<_> = snapshot.workloads().filter(is_asked).collect();
        let mut earlier = std::mem::take(&mut memo.denials);
        let (mut all, mut notes) = (Vec::new(), Vec::new());
        for (done, &workload) in workloads.iter().enumerate() {
            progress(done, workloads.len());
            let hash = memo.hasher.hash_one(workload);
            let (denials, failures) = match earlier.remove(&hash) {
                Some(denials) => (denials, Vec::new()),
                None => self.denials_of(workload).await?,
            };
            memo.denials.extend(failures.is_empty().then(|| (hash, denials.clone())));
            all.extend(denials);
            notes.extend(failures);
        }
        snapshot.set_denials(all);
        Ok(notes)
    }

    /// With a note for each policy that failed.
    async fn denials_of(&self, workload: &Value) -> Result<(Vec<Denial>, Vec<String>)> {
        let name = format!("{} {}", workload["kind"], workload["metadata"]["name"]);
        let request = AdmissionRequest::create(workload, "default")
            .with_context(|| format!("cannot check {name}"))?;
        let (mut denials, mut notes) = (Vec::new(), Vec::new());
        for verdict in self.admit(&request, Stage::Validating).await.verdicts {
            if verdict.failed {
                notes.push(format!(
                    "{name} was not checked: {}",
                    verdict.denial.unwrap_or_default()
                ));
                continue;
            }
            // Doctor asks the rules itself.
            let is_ruling = |it: &Finding| it.code.as_ref().and_then(effect_of).is_some();
            let errors = verdict
                .findings
                .into_iter()
                .filter(|it| it.severity == Severity::Error && !is_ruling(it));
            denials.extend(errors.map(|error| Denial::new(workload, &verdict.policy, error)));
        }
        Ok((denials, notes))
    }
}
