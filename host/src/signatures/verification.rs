//! Holds an artifact's signatures against a config.

use std::cell::OnceCell;
use std::fmt;

use serde_json::Value;

use super::{Artifact, Envelope, Identity, Mismatch, Requirement, Signature};
use super::{TrustRoot, VerificationConfig};

/// More reasons than this for one requirement are left out of an error.
const REASONS: usize = 4;

#[derive(Clone)]
pub struct Verification {
    pub config: VerificationConfig,
    pub root: TrustRoot,
}

/// The requirements that no signature meets.
#[derive(Debug, thiserror::Error)]
pub struct Unmet {
    failures: Vec<Failure>,
    /// How many entries of `anyOf` are met and needed, if that is too few.
    any_of: Option<(usize, usize)>,
}

#[derive(Debug)]
struct Failure {
    requirement: String,
    reasons: Vec<Mismatch>,
}

/// A signature that is about the artifact, by a signer yet to be checked.
struct Claim {
    envelope: Envelope,
    annotations: Value,
    identity: OnceCell<Result<Identity, Mismatch>>,
}

impl Verification {
    pub fn check(&self, artifact: Artifact, signatures: &[Signature]) -> Result<(), Unmet> {
        let open = |signature| {
            let envelope = Envelope::open(signature)?;
            let annotations = envelope.annotations_of(artifact)?;
            Ok(Claim { envelope, annotations, identity: OnceCell::new() })
        };
        let claims: Vec<Result<Claim, Mismatch>> = signatures.iter().map(open).collect();
        let failures_in = |list: &str, requirements: &[Requirement]| -> Vec<Failure> {
            let failure = |(index, requirement)| {
                let reasons = self.find(requirement, &claims, artifact).err()?;
                Some(Failure { requirement: format!("{list}[{index}] ({requirement})"), reasons })
            };
            requirements.iter().enumerate().filter_map(failure).collect()
        };
        let all_of = self.config.all_of.as_deref().unwrap_or_default();
        let mut unmet = Unmet { failures: failures_in("allOf", all_of), any_of: None };
        if let Some(any_of) = &self.config.any_of {
            let failures = failures_in("anyOf.signatures", &any_of.signatures);
            let met = any_of.signatures.len() - failures.len();
            if met < any_of.minimum_matches {
                unmet.any_of = Some((met, any_of.minimum_matches));
                unmet.failures.extend(failures);
            }
        }
        if unmet.failures.is_empty() && unmet.any_of.is_none() { Ok(()) } else { Err(unmet) }
    }

    /// Looks for one signature that meets the requirement.
    fn find(
        &self,
        requirement: &Requirement,
        claims: &[Result<Claim, Mismatch>],
        artifact: Artifact,
    ) -> Result<(), Vec<Mismatch>> {
        let mut reasons = Vec::new();
        for claim in claims {
            let claim = claim.as_ref().map_err(Mismatch::clone);
            match claim.and_then(|claim| self.meets(requirement, claim, artifact)) {
                Ok(()) => return Ok(()),
                Err(reason) if reasons.len() < REASONS && !reasons.contains(&reason) => {
                    reasons.push(reason);
                }
                Err(_) => {}
            }
        }
        Err(reasons)
    }

    fn meets(
        &self,
        requirement: &Requirement,
        claim: &Claim,
        artifact: Artifact,
    ) -> Result<(), Mismatch> {
        let Claim { envelope, annotations, identity } = claim;
        let identity = || identity.get_or_init(|| self.root.identify(envelope, artifact)).clone();
        match requirement {
            Requirement::PubKey { key, .. } => key.has_signed(envelope)?,
            Requirement::GenericIssuer { issuer, subject, .. } => {
                identity()?.is(issuer, subject)?
            }
            Requirement::GithubAction { owner, repo, .. } => {
                identity()?.is_workflow_of(owner, repo.as_deref())?;
            }
            Requirement::Certificate { certificate, .. } => {
                certificate.has_signed(envelope, artifact, &self.root)?;
            }
        }
        requirement.annotations().map_or(Ok(()), |wanted| wanted.are_in(annotations))
    }
}

impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |Failure { requirement, reasons }: &Failure| {
            let mut reasons: Vec<_> =
                reasons.iter().map(|it| format!("a signature {it}")).collect();
            if reasons.is_empty() {
                reasons.push("there is no signature".into());
            }
            format!("{requirement} is not met: {}", reasons.join(", and "))
        };
        let count = self.any_of.map(|(met, needed)| format!("anyOf needs {needed}, and has {met}"));
        let sentences: Vec<_> = self.failures.iter().map(describe).chain(count).collect();
        f.write_str(&sentences.join("; "))
    }
}
