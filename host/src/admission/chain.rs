use std::borrow::Cow;

use super::outcome::patched;
use super::{Mode, Outcome, Policy, Request};
use crate::engine::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Mutating,
    Validating,
    /// Mutators, then validators, as the API server runs them.
    All,
}

/// Policies in the order that they run.
#[derive(Clone, Default)]
pub struct Chain {
    policies: Vec<Policy>,
}

fn mutates(policy: &Policy) -> bool {
    policy.module().metadata().mutating
}

impl Chain {
    /// Mutators move to the front; the order is otherwise kept.
    pub fn new(mut policies: Vec<Policy>) -> Self {
        policies.sort_by_key(|policy| !mutates(policy));
        Self { policies }
    }

    pub fn policies(&self) -> &[Policy] {
        &self.policies
    }

    /// Runs each policy of the stage whose rules match, on the object as the ones before left it.
    /// A mutator's denial ends the run; all validators are heard.
    pub async fn admit(&self, request: &Request, stage: Stage) -> Outcome {
        let in_stage =
            |policy| stage == Stage::All || mutates(policy) == (stage == Stage::Mutating);
        let matching: Vec<&Policy> = self
            .policies
            .iter()
            .filter(|policy| in_stage(policy) && policy.matches(request))
            .collect();
        let mut request = Cow::Borrowed(request);
        let mut outcome = Outcome::default();
        for (position, policy) in matching.iter().enumerate() {
            let mut verdict = policy.evaluate(&request).await;
            // The last patch is never applied here: the caller or the API server does that.
            if let Some(patch) = &verdict.patch
                && verdict.mode == Mode::Protect
                && position + 1 < matching.len()
                && let Err(error) = apply(request.to_mut(), patch)
            {
                verdict =
                    policy.failure(&Fault::Failed(format!("its patch does not apply: {error}")));
            }
            outcome.verdicts.push(verdict);
            if mutates(policy) && !outcome.allowed() {
                break;
            }
        }
        outcome
    }
}

fn apply(request: &mut Request, patch: &str) -> anyhow::Result<()> {
    let object = patched(request, Some(patch))?;
    Ok(request.set_object(&object)?)
}
