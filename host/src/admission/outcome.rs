use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::Value;
use slicegate_kit::Finding;

use super::{Mode, Request};

/// What one policy said. In monitor mode too, this is what it would have done.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub policy: Arc<str>,
    pub mode: Mode,
    pub denial: Option<String>,
    pub code: Option<u16>,
    /// The denial comes from a fault of the module, not from its judgement.
    pub failed: bool,
    pub warnings: Vec<String>,
    /// The denial and the warnings with their places, and the policy's notes.
    pub findings: Vec<Finding>,
    /// A JSON Patch that is not empty.
    pub patch: Option<String>,
    pub audit_annotations: BTreeMap<String, String>,
    pub counters: Vec<(String, u32)>,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ruling {
    Allowed,
    Mutated,
    Denied,
    Failed,
}

impl Ruling {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Mutated => "mutated",
            Self::Denied => "denied",
            Self::Failed => "error",
        }
    }
}

impl Verdict {
    pub fn ruling(&self) -> Ruling {
        match (&self.denial, &self.patch) {
            _ if self.failed => Ruling::Failed,
            (Some(_), _) => Ruling::Denied,
            (None, Some(_)) => Ruling::Mutated,
            (None, None) => Ruling::Allowed,
        }
    }

    fn monitor_warnings(&self) -> Vec<String> {
        let warn = |what: &str| format!("policy {} (monitor mode) would {what}", self.policy);
        match (self.mode, &self.denial, &self.patch) {
            (Mode::Monitor, Some(denial), _) => {
                denial.lines().map(|line| warn(&format!("deny: {line}"))).collect()
            }
            (Mode::Monitor, None, Some(_)) => vec![warn("change this object")],
            _ => Vec::new(),
        }
    }
}

/// What all the policies that ran said, in their order.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub verdicts: Vec<Verdict>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Review<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: Response<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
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
struct Status {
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

    /// The changes of all policies as one JSON Patch. A denied request has none.
    pub fn patch(&self) -> Option<String> {
        let patches = self.enforced().filter_map(|verdict| verdict.patch.as_deref());
        // Each patch applies to the result of the one before, so their operations can be joined.
        let operations: Vec<&str> = patches.map(|patch| &patch[1..patch.len() - 1]).collect();
        (self.allowed() && !operations.is_empty())
            .then(|| ["[", &operations.join(","), "]"].concat())
    }

    /// The request's object with [`Outcome::patch`] applied. Keys keep their order.
    pub fn object(&self, request: &Request) -> Result<Value> {
        patched(request, self.patch().as_deref())
    }

    /// The AdmissionReview that answers `request`.
    pub fn review<'a>(&'a self, request: &'a Request) -> impl Serialize + 'a {
        let patch = self.patch().map(|patch| BASE64_STANDARD.encode(patch));
        let code = self.enforced().find(|each| each.denial.is_some()).and_then(|each| each.code);
        let response = Response {
            uid: &request.uid,
            allowed: self.allowed(),
            status: self.message().map(|message| Status { message, code }),
            patch_type: patch.as_ref().map(|_| "JSONPatch"),
            patch,
            warnings: self.warnings(),
            audit_annotations: self
                .verdicts
                .iter()
                .flat_map(|each| &each.audit_annotations)
                .collect(),
        };
        Review { api_version: request.review_version, kind: "AdmissionReview", response }
    }
}

pub(super) fn patched(request: &Request, patch: Option<&str>) -> Result<Value> {
    let mut object = request.object()?;
    if let Some(patch) = patch {
        json_patch::patch_unsafe(&mut object, &serde_json::from_str::<json_patch::Patch>(patch)?)?;
    }
    Ok(object)
}
