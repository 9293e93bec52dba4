//! Ties each JobSet TPU Job to a node pool of its own, with a node selector that only it has.

mod codes;
mod resume;
mod scope;
mod settings;

use serde_json::{Map, Value};
use slicegate_kit::code::ALREADY_RIGHT;
use slicegate_kit::object::{map_at, non_empty};
use slicegate_kit::{Context, Decision, FieldPath, Finding, Operation, Policy, Request};
use slicegate_tpu::keys::{JOB_KEY, LOCATION_HINT};
use slicegate_tpu::provisioning::{NoPool, force_on_demand};

use crate::codes::{JOB_STARTED, JOB_UNNAMED};
use crate::resume::NODE_SELECTOR;
pub use crate::scope::key;
pub use crate::settings::{Scope, Settings};

pub struct JobKey;

slicegate_kit::export_policy!(JobKey);

impl Policy for JobKey {
    type Settings = Settings;

    const FIELDS: &'static [&'static str] = &[
        "/metadata/name",
        "/metadata/namespace",
        "/metadata/labels",
        "/metadata/annotations",
        "/metadata/ownerReferences",
        "/spec/completionMode",
        "/spec/suspend",
        "/spec/template/metadata",
        "/spec/template/spec/affinity",
        "/spec/template/spec/containers/resources",
        "/spec/template/spec/initContainers/resources",
        "/spec/template/spec/initContainers/restartPolicy",
        NODE_SELECTOR,
        "/spec/template/spec/overhead",
        "/spec/template/spec/resources",
        "/spec/template/spec/schedulerName",
        "/spec/template/spec/schedulingGates",
        "/spec/template/spec/tolerations",
        "/spec/template/spec/topologySpreadConstraints",
        "/status/startTime",
    ];

    fn decide(request: Request, settings: &Settings, _: &dyn Context) -> Result<Decision, Finding> {
        let resumes = request.operation == Operation::Update
            && request.old_object["spec"]["suspend"] == true
            && request.object["spec"]["suspend"] != true;
        if !request.is_for("batch", "Job") || !(request.operation == Operation::Create || resumes) {
            return Ok(Decision::skip("Only a Job that is created or resumed is edited."));
        }
        let has_started = !request.old_object["status"]["startTime"].is_null();
        let namespace = request.namespace().to_owned();
        let (old, mut job) = (request.old_object, request.object);
        let (mut findings, mut is_changed) = (Vec::new(), false);
        if resumes && !has_started && resume::applies_to(&job) {
            let before = job.clone();
            findings.extend(resume::drop_superseded(&old, &mut job));
            if let Some(held) = resume::clear_and_hold(&old, &mut job)? {
                return Ok(Decision::mutate(job).with_findings(findings).with_findings([held]));
            }
            is_changed = job != before;
        }
        let before = selector(&job).clone();
        findings.extend(set_key(&mut job, &before, &namespace, resumes, settings)?);
        Ok(match is_changed || *selector(&job) != before {
            true if has_started => frozen().into(),
            true => Decision::mutate(job).with_findings(findings),
            false if !findings.is_empty() => Decision::allow().with_findings(findings),
            false => ALREADY_RIGHT.note("The Job's node selector is already right.").into(),
        })
    }
}

fn selector(job: &Value) -> &Value {
    &job["spec"]["template"]["spec"]["nodeSelector"]
}

/// Gives the Job its key, or says why it gets none and takes off the one that it has. `before` is
/// its selector.
fn set_key(
    job: &mut Value,
    before: &Value,
    namespace: &str,
    resumes: bool,
    settings: &Settings,
) -> Result<Option<Finding>, Finding> {
    let name = non_empty(&job["metadata"]["name"]);
    let is_named = name.is_some();
    let owner = scope::owner(job, namespace, name.unwrap_or("unnamed"));
    let path = FieldPath::new(NODE_SELECTOR);
    if settings.scope == Scope::All {
        if is_named {
            edit(map_at(job, &path)?, &owner.key, settings);
        }
        return Ok((!is_named).then(unnamed));
    }
    // It is the edited Job that must fit. One with no selector asks for no pool.
    if before.is_object() {
        edit(map_at(job, &path)?, &owner.key, settings);
    }
    let no_pool = scope::why_no_pool(job, &owner, settings);
    if no_pool.is_none() && is_named {
        return Ok(None);
    }
    if let Some(NoPool::Unfit(cause)) = &no_pool
        && is_named
        && scope::selects_spot_and_reservation(job)
    {
        return Ok(Some(cause.clone().into_warning()));
    }
    // A new Job has its key already when another webhook has changed it since our first pass.
    let may_be_ours = resumes || !matches!(no_pool, Some(NoPool::NotAsked(_)));
    let loses_key = may_be_ours && before[JOB_KEY] == owner.key;
    if let Some(mut restored) = before.as_object().cloned() {
        let is_ours = |key: &str, value: &Value| {
            key == JOB_KEY || (key == LOCATION_HINT && *value == settings.location_hint)
        };
        restored.retain(|key, value| !(loses_key && is_ours(key, value)));
        *map_at(job, &path)? = restored;
    }
    Ok(Some(no_pool.map_or_else(unnamed, |why| scope::explain(why, loses_key))))
}

fn edit(selector: &mut Map<String, Value>, key: &str, settings: &Settings) {
    selector.insert(JOB_KEY.into(), key.into());
    if settings.force_on_demand {
        force_on_demand(selector);
    }
    if !settings.location_hint.is_empty() {
        selector.insert(LOCATION_HINT.into(), settings.location_hint.as_str().into());
    }
}

fn unnamed() -> Finding {
    let problem =
        "metadata.name is not set yet, so the Job gets no job-key and no node pool of its own.";
    JOB_UNNAMED
        .warning(&FieldPath::new("/metadata/generateName"), problem)
        .with_fix("Use name in place of generateName.")
}

fn frozen() -> Finding {
    let path = FieldPath::new(NODE_SELECTOR);
    let problem =
        format!("{path} was not updated: Kubernetes refuses that once a Job has started.");
    JOB_STARTED
        .warning(&path, problem)
        .with_fix("Create the Job again to give it the current selectors.")
}
