use std::borrow::Cow;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::evaluator::Evaluator;
use crate::outcome::{Outcome, patched};
use crate::request::AdmissionRequest;
use crate::verdict::{Mode, Verdict};

/// Whether `run`, `plan` and the playground apply a built-in that the user has not named.
///
/// The selectors of job-key and slice-selector keep pods Pending where no provisioner runs, and
/// tpu-limits has nothing to check without its rules.
pub fn is_applied_unasked(built_in: &str) -> bool {
    !["job-key", "slice-selector", "tpu-limits"].contains(&built_in)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Mutating,
    Validating,
    /// Mutators, then validators, as the API server runs them.
    All,
}

/// Policies in the order that they run.
#[derive(Clone)]
pub struct Chain<E> {
    policies: Vec<E>,
}

impl<E> Default for Chain<E> {
    fn default() -> Self {
        Self { policies: Vec::new() }
    }
}

impl<E: Evaluator> Chain<E> {
    /// Mutators move to the front; the order is otherwise kept.
    pub fn new(mut policies: Vec<E>) -> Self {
        policies.sort_by_key(|policy| !policy.mutates());
        Self { policies }
    }

    pub fn retain(&mut self, keeps: impl FnMut(&E) -> bool) {
        self.policies.retain(keeps);
    }

    pub fn policies(&self) -> &[E] {
        &self.policies
    }

    /// Runs each policy of the stage whose rules match, on the object as the ones before left it.
    /// A mutator's denial ends the run; all validators are heard.
    pub async fn admit(&self, request: &AdmissionRequest, stage: Stage) -> Outcome {
        self.run(request, stage, &mut Edits::default()).await
    }

    /// [`Chain::admit`] in all stages, for a caller that has the request's object as a tree. Gives
    /// that back as the policies left it.
    pub(crate) async fn admit_and_edit(
        &self,
        request: &AdmissionRequest,
        object: Value,
    ) -> Result<(Outcome, Value)> {
        let mut edits = Edits { object: Some(object), applied: 0 };
        let outcome = self.run(request, Stage::All, &mut edits).await;
        if outcome.allowed() {
            for patch in outcome.patches().skip(edits.applied) {
                edits.apply(request, patch).context("a policy's patch does not apply")?;
            }
        } else if edits.applied > 0 {
            // A denial undoes every edit.
            edits.object = None;
        }
        Ok((outcome, edits.take(request)?))
    }

    async fn run(&self, request: &AdmissionRequest, stage: Stage, edits: &mut Edits) -> Outcome {
        let in_stage =
            |policy: &E| stage == Stage::All || policy.mutates() == (stage == Stage::Mutating);
        let matching: Vec<&E> = self
            .policies
            .iter()
            .filter(|policy| {
                in_stage(policy) && policy.rules().iter().any(|rule| rule.matches(request.action()))
            })
            .collect();
        let mut request = Cow::Borrowed(request);
        let mut outcome = Outcome::default();
        for (position, policy) in matching.iter().enumerate() {
            let mut verdict = policy.evaluate(&request).await;
            // The last patch is never applied here: the caller or the API server does that.
            if let Some(patch) = &verdict.patch
                && verdict.mode == Mode::Protect
                && position + 1 < matching.len()
                && let Err(error) = edits.pass_on(request.to_mut(), patch)
            {
                let fault = format!("failed: its patch does not apply: {error}");
                verdict = Verdict::failure(verdict.policy, verdict.mode, &fault);
            }
            outcome.verdicts.push(verdict);
            if policy.mutates() && !outcome.allowed() {
                break;
            }
        }
        outcome
    }
}

/// An object on its way through the chain.
#[derive(Default)]
struct Edits {
    /// `None` while only the request has it, as text.
    object: Option<Value>,
    applied: usize,
}

impl Edits {
    fn take(&mut self, request: &AdmissionRequest) -> serde_json::Result<Value> {
        self.object.take().map_or_else(|| request.object(), Ok)
    }

    fn apply(&mut self, request: &AdmissionRequest, patch: &str) -> Result<&Value> {
        self.applied += 1;
        let edited = patched(self.take(request)?, patch)?;
        Ok(self.object.insert(edited))
    }

    fn pass_on(&mut self, request: &mut AdmissionRequest, patch: &str) -> Result<()> {
        let object = self.apply(request, patch)?;
        Ok(request.set_object(object)?)
    }
}
