//! The host's side of a policy's `validate`: the payload, and the verdict in the reply.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use slicegate_kit::{FieldPath, Finding};

use crate::request::AdmissionRequest;
use crate::verdict::Verdict;

#[derive(Serialize)]
struct PolicyCall<'a, R> {
    request: &'a R,
    settings: &'a RawValue,
}

#[derive(Deserialize)]
struct PolicyReply {
    accepted: bool,
    message: Option<String>,
    code: Option<u16>,
    warnings: Option<Vec<String>>,
    audit_annotations: Option<BTreeMap<String, String>>,
    mutated_object: Option<Value>,
    patch: Option<Box<RawValue>>,
    findings: Option<Vec<Finding>>,
    counters: Option<Vec<(String, u32)>>,
    glanced: Option<Vec<FieldPath>>,
}

/// Why a call gave no verdict. The text follows the policy's name and `failed:`.
#[derive(Debug, thiserror::Error)]
pub enum WireError {
    #[error("the request cannot be read: {0}")]
    Request(serde_json::Error),
    #[error("its reply cannot be read: {0}")]
    Reply(serde_json::Error),
    #[error("it changed the object, but its metadata says mutating: false")]
    NotMutating,
    #[error("it changed a request that has no object")]
    NoObject,
    #[error("its change is neither an object nor a patch")]
    NoPatch,
}

pub fn payload(request: &AdmissionRequest, settings: &RawValue) -> Result<Vec<u8>, WireError> {
    let mut payload = Vec::with_capacity(request.json_bytes() + settings.get().len() + 32);
    let call = PolicyCall { request: request.as_json(), settings };
    serde_json::to_writer(&mut payload, &call).map_err(WireError::Request)?;
    Ok(payload)
}

/// Fills in `blank`, which names the policy.
pub fn read_reply(
    reply: &[u8],
    request: &AdmissionRequest,
    may_mutate: bool,
    blank: Verdict,
) -> Result<Verdict, WireError> {
    let mut reply: PolicyReply = serde_json::from_slice(reply).map_err(WireError::Reply)?;
    let patch = if reply.accepted { patch_in(&mut reply, request)? } else { None };
    if patch.is_some() && !may_mutate {
        return Err(WireError::NotMutating);
    }
    let unexplained = || format!("policy {} denied the request and gave no reason", blank.policy);
    let denial = (!reply.accepted).then(|| reply.message.unwrap_or_else(unexplained));
    let warnings = reply.warnings.unwrap_or_default();
    #[allow(clippy::disallowed_methods, reason = "the module gave no codes")]
    let findings = reply.findings.unwrap_or_else(|| {
        let whole = FieldPath::default();
        let errors = denial.iter().map(|text| Finding::error(&whole, text));
        errors.chain(warnings.iter().map(|text| Finding::warning(&whole, text))).collect()
    });
    Ok(Verdict {
        code: reply.code,
        audit_annotations: reply.audit_annotations.unwrap_or_default(),
        counters: reply.counters.unwrap_or_default(),
        glanced: reply.glanced.unwrap_or_default(),
        denial,
        warnings,
        findings,
        patch,
        ..blank
    })
}

/// The reply's change as a JSON Patch that is not empty.
fn patch_in(
    reply: &mut PolicyReply,
    request: &AdmissionRequest,
) -> Result<Option<String>, WireError> {
    let patch: String = match (reply.patch.take(), &reply.mutated_object) {
        (None, None) => return Ok(None),
        _ if !request.has_object() => return Err(WireError::NoObject),
        (_, Some(after @ Value::Object(_))) => {
            let before = request.object().map_err(WireError::Request)?;
            json_patch::diff(&before, after).to_string()
        }
        (Some(patch), None) if patch.get().starts_with('[') => Box::<str>::from(patch).into(),
        _ => return Err(WireError::NoPatch),
    };
    Ok(Some(patch).filter(|patch| !patch[1..].trim_start().starts_with(']')))
}
