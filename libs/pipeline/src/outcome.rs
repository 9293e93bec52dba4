use std::collections::BTreeMap;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::Value;

use crate::request::AdmissionRequest;
use crate::verdict::{Mode, Verdict};
use crate::warnings;

/// What all the policies that ran said, in their order.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub verdicts: Vec<Verdict>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AnsweredReview<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: AdmissionResponse<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AdmissionResponse<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<DenialStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'a String, &'a String>,
}

#[derive(Serialize)]
struct DenialStatus {
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<u16>,
}

impl Outcome {
    fn enforced(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(|verdict| verdict.mode == Mode::Protect)
    }

    pub fn allowed(&self) -> bool {
        self.enforced().all(|verdict| verdict.denial.is_none())
    }

    /// Every denial, one to a line.
    pub fn message(&self) -> Option<String> {
        let denials: Vec<&str> =
            self.enforced().filter_map(|each| each.denial.as_deref()).collect();
        (!denials.is_empty()).then(|| denials.join("\n"))
    }

    pub fn warnings(&self) -> Vec<String> {
        let of = |verdict: &Verdict| {
            verdict.warnings.clone().into_iter().chain(verdict.monitor_warnings())
        };
        self.verdicts.iter().flat_map(of).collect()
    }

    pub(crate) fn patches(&self) -> impl Iterator<Item = &str> {
        self.enforced().filter_map(|verdict| verdict.patch.as_deref())
    }

    /// The changes of all policies as one JSON Patch. A denied request has none.
    pub fn patch(&self) -> Option<String> {
        // Each patch applies to the result of the one before, so their operations can be joined.
        let operations: Vec<&str> =
            self.patches().map(|patch| &patch[1..patch.len() - 1]).collect();
        (self.allowed() && !operations.is_empty())
            .then(|| ["[", &operations.join(","), "]"].concat())
    }

    /// The request's object with [`Outcome::patch`] applied. Keys keep their order.
    pub fn object(&self, request: &AdmissionRequest) -> Result<Value> {
        self.patch().iter().try_fold(request.object()?, |object, patch| patched(object, patch))
    }

    /// The AdmissionReview that answers `request`.
    pub fn review<'a>(&'a self, request: &'a AdmissionRequest) -> impl Serialize + 'a {
        let patch = self.patch().map(|patch| BASE64_STANDARD.encode(patch));
        let code = self.enforced().find(|each| each.denial.is_some()).and_then(|each| each.code);
        let response = AdmissionResponse {
            uid: &request.uid,
            allowed: self.allowed(),
            status: self.message().map(|message| DenialStatus { message, code }),
            patch_type: patch.as_ref().map(|_| "JSONPatch"),
            patch,
            warnings: warnings::for_api_server(&self.verdicts),
            audit_annotations: self
                .verdicts
                .iter()
                .flat_map(|each| &each.audit_annotations)
                .collect(),
        };
        AnsweredReview { api_version: request.review_version, kind: "AdmissionReview", response }
    }
}

pub(crate) fn patched(mut object: Value, patch: &str) -> Result<Value> {
    json_patch::patch_unsafe(&mut object, &serde_json::from_str::<json_patch::Patch>(patch)?)?;
    Ok(object)
}
