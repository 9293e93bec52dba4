//! A log line for each verdict. Neither the object nor the patch is logged: env values can be secrets.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::value::RawValue;
use slicegate_kit::{FieldPath, Finding, Severity};
use slicegate_tpu::keys::{HOST, SLICE};

use crate::admission::{Outcome, Request, Verdict};

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: Option<String>,
    generate_name: Option<String>,
    owner_references: Option<Vec<Owner>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner {
    kind: String,
    name: String,
    controller: Option<bool>,
}

#[derive(Deserialize)]
struct Operation<'a> {
    #[serde(borrow)]
    path: Cow<'a, str>,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
}

pub fn write(request: &Request, outcome: &Outcome) {
    if outcome.verdicts.is_empty() || !tracing::enabled!(tracing::Level::INFO) {
        return;
    }
    let User { username } = read(request, "userInfo").unwrap_or_default();
    let Object { metadata } =
        read(request, "object").or_else(|| read(request, "oldObject")).unwrap_or_default();
    let name = [&request.name, &metadata.name].into_iter().flatten().find(|name| !name.is_empty());
    let owners = metadata.owner_references.as_deref().unwrap_or_default();
    let workload =
        match owners.iter().find(|owner| owner.controller == Some(true)).or(owners.first()) {
            Some(owner) => Some(format!("{}/{}", owner.kind, owner.name)),
            None => name
                .or(metadata.generate_name.as_ref())
                .map(|name| format!("{}/{name}", request.kind.kind)),
        };
    for verdict in &outcome.verdicts {
        let [slice, host] = labels_set_by(verdict, [SLICE, HOST]);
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
            generate_name = metadata.generate_name.as_deref().filter(|_| name.is_none()),
            user = Some(&username).filter(|name| !name.is_empty()),
            workload,
            slice,
            host,
            codes = joined(codes.into_iter().map(Into::into), ","),
            denial = verdict.denial,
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

/// `None` also for a part of the wrong shape, which is for the policies to judge.
fn read<'a, T: Deserialize<'a>>(request: &'a Request, key: &str) -> Option<T> {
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

fn labels_set_by<const N: usize>(verdict: &Verdict, keys: [&str; N]) -> [Option<String>; N] {
    let patch = verdict.patch.as_deref().and_then(|patch| serde_json::from_str(patch).ok());
    let operations: Vec<Operation> = patch.unwrap_or_default();
    keys.map(|key| {
        let path = FieldPath::new("/metadata/labels").key(key);
        let operation = operations.iter().find(|operation| operation.path == path.pointer())?;
        serde_json::from_str(operation.value?.get()).ok()
    })
}
