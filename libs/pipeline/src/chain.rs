use std::borrow::Cow;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::evaluator::Evaluator;
use crate::glances::Glances;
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
        self.run(request, stage, &mut Edits::default(), &mut Glances::default()).await
    }

    /// [`Chain::admit`] in all stages, for a caller that has the request's object as a tree. Gives
    /// that back as the policies left it.
    pub(crate) async fn admit_and_edit(
        &self,
        request: &AdmissionRequest,
        object: Value,
        glances: &mut Glances,
    ) -> Result<(Outcome, Value)> {
        let mut edits = Edits { object: Some(object), ..Edits::default() };
        let outcome = self.run(request, Stage::All, &mut edits, glances).await;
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

    async fn run(
        &self,
        request: &AdmissionRequest,
        stage: Stage,
        edits: &mut Edits,
        glances: &mut Glances,
    ) -> Outcome {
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
            if let Some(verdict) = edits.object.as_ref().and_then(|it| glances.recall(position, it))
            {
                outcome.verdicts.push(verdict);
                continue;
            }
            edits.bring_up_to_date(&mut request);
            let mut verdict = policy.evaluate(&request).await;
            if let Some(object) = &edits.object {
                glances.note(position, object, &verdict);
            }
            // The last patch is never applied here: the caller or the API server does that.
            if let Some(patch) = &verdict.patch
                && verdict.mode == Mode::Protect
                && position + 1 < matching.len()
                && let Err(error) = edits.apply(&request, patch)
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
    /// How many patches it has, and how many the request has.
    applied: usize,
    written: usize,
}

impl Edits {
    fn take(&mut self, request: &AdmissionRequest) -> serde_json::Result<Value> {
        self.object.take().map_or_else(|| request.object(), Ok)
    }

    fn apply(&mut self, request: &AdmissionRequest, patch: &str) -> Result<()> {
        self.applied += 1;
        self.object = Some(patched(self.take(request)?, patch)?);
        Ok(())
    }

    fn bring_up_to_date(&mut self, request: &mut Cow<AdmissionRequest>) {
        if let Some(object) = self.object.as_ref().filter(|_| self.written < self.applied) {
            request.to_mut().set_object(object);
            self.written = self.applied;
        }
    }
}
