//! A log line for each verdict. Neither the object nor the patch is logged: env values can be secrets.

use std::collections::BTreeSet;

use serde::Deserialize;
use slicegate_kit::{FieldPath, Finding, Severity};
use slicegate_tpu::keys::{HOST, SLICE};

use super::identity::Identity;
use crate::admission::{AdmissionRequest, Outcome, Verdict};

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

pub fn write(request: &AdmissionRequest, outcome: &Outcome) {
    if outcome.verdicts.is_empty() || !tracing::enabled!(tracing::Level::INFO) {
        return;
    }
    let User { username } = read(request, "userInfo").unwrap_or_default();
    let object = request.field("object").or_else(|| request.field("oldObject"));
    let identity = object.map(Identity::of).unwrap_or_default();
    let name = [&request.name, &identity.name].into_iter().flatten().find(|name| !name.is_empty());
    let owners = &identity.owners;
    let workload =
        match owners.iter().find(|owner| owner.controller == Some(true)).or(owners.first()) {
            Some(owner) => Some(format!("{}/{}", owner.kind, owner.name)),
            None => name
                .or(identity.generate_name.as_ref())
                .map(|name| format!("{}/{name}", request.kind.kind)),
        };
    for verdict in &outcome.verdicts {
        let [slice, host] = [SLICE, HOST].map(|key| label_set_by(verdict, key));
        let codes: BTreeSet<&str> =
            told(verdict).filter_map(|finding| Some(finding.code.as_ref()?.as_str())).collect();
        let warnings = told(verdict).filter(|finding| finding.severity == Severity::Warning);
        tracing::info!(
            uid = request.uid,
            policy = &*verdict.policy,
            mode = verdict.mode.as_str(),
            decision = verdict.ruling().as_str(),
            operation = request.operation,
            kind = request.kind.kind,
            namespace = request.namespace,
            name,
            generate_name = identity.generate_name.as_deref().filter(|_| name.is_none()),
            user = Some(&username).filter(|name| !name.is_empty()),
            workload,
            slice,
            host,
            codes = joined(codes.into_iter().map(Into::into), ","),
            denial = denial(verdict),
            warnings = joined(warnings.map(without_env_values), "\n"),
            micros = verdict.elapsed.as_micros() as u64,
            "decided"
        );
    }
}

/// The findings that the user is told of.
pub fn told(verdict: &Verdict) -> impl Iterator<Item = &Finding> {
    verdict.findings.iter().filter(|finding| finding.severity != Severity::Note)
}

/// The findings have what the caller is not told.
fn denial(verdict: &Verdict) -> Option<String> {
    let answered = verdict.denial.as_ref()?;
    let errors = told(verdict).filter(|finding| finding.severity == Severity::Error);
    joined(errors.map(Finding::text), "\n").or_else(|| Some(answered.clone()))
}

/// `None` also for a part of the wrong shape, which is for the policies to judge.
fn read<'a, T: Deserialize<'a>>(request: &'a AdmissionRequest, key: &str) -> Option<T> {
    serde_json::from_str(request.field(key)?.get()).ok()
}

fn joined(texts: impl Iterator<Item = String>, separator: &str) -> Option<String> {
    Some(texts.collect::<Vec<_>>().join(separator)).filter(|text| !text.is_empty())
}

fn without_env_values(warning: &Finding) -> String {
    match warning.path.segments().any(|key| key == "env") {
        true => format!("{} has a warning, whose text may quote a secret.", warning.path),
        false => warning.text(),
    }
}

/// A search, so that a long patch is not parsed again. No string in a patch can hold these quotes
/// unescaped.
fn label_set_by(verdict: &Verdict, key: &str) -> Option<String> {
    let path = FieldPath::new("/metadata/labels").key(key);
    let opening = format!(r#""path":"{}","value":"#, path.pointer());
    let (_, rest) = verdict.patch.as_deref()?.split_once(&opening)?;
    String::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()
}
