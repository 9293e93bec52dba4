//! What limits and other policies would deny among the workloads that a cluster has already.

use anyhow::{Context, Result};
use serde_json::Value;
use slicegate_doctor::Snapshot;
use slicegate_kit::{Finding, Severity};
use slicegate_rules::effect_of;

use crate::chain::{Chain, Stage};
use crate::evaluator::Evaluator;
use crate::request::AdmissionRequest;

impl<E: Evaluator> Chain<E> {
    /// Asks the validators about each workload as if it were created now, and tells the snapshot
    /// of their denials. `progress` gets the number of workloads that are done, and of all.
    /// It gives a note for each policy that failed.
    pub async fn audit(
        &self,
        snapshot: &mut Snapshot,
        namespace: Option<&str>,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Vec<String>> {
        let is_asked =
            |it: &&Value| namespace.is_none_or(|only| it["metadata"]["namespace"] == only);
        let workloads: Vec<_> = snapshot.workloads().filter(is_asked).collect();
        let (mut denials, mut notes) = (Vec::new(), Vec::new());
        for (done, &workload) in workloads.iter().enumerate() {
            progress(done, workloads.len());
            let request = AdmissionRequest::create(workload, "default").with_context(|| {
                format!("cannot check {} {}", workload["kind"], workload["metadata"]["name"])
            })?;
            for verdict in self.admit(&request, Stage::Validating).await.verdicts {
                if verdict.failed {
                    let name = format!("{} {}", workload["kind"], workload["metadata"]["name"]);
                    let cause = verdict.denial.unwrap_or_default();
                    notes.push(format!("{name} was not checked: {cause}"));
                    continue;
                }
                // Doctor asks the rules itself.
                let is_ruling = |it: &Finding| it.code.as_ref().and_then(effect_of).is_some();
                let errors = verdict
                    .findings
                    .into_iter()
                    .filter(|it| it.severity == Severity::Error && !is_ruling(it));
                denials
                    .extend(errors.map(|error| (workload.clone(), verdict.policy.clone(), error)));
            }
        }
        denials.iter().for_each(|(workload, policy, error)| snapshot.deny(workload, policy, error));
        Ok(notes)
    }
}
