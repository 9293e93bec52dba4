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
        NODE_SELECTOR,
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
        let mut job = request.object.clone();
        let mut findings = Vec::new();
        if resumes && !has_started && resume::applies_to(&job) {
            findings.extend(resume::drop_superseded(&request.old_object, &mut job));
            if let Some(held) = resume::clear_and_hold(&request.old_object, &mut job)? {
                return Ok(Decision::mutate(job).with_findings(findings).with_findings([held]));
            }
        }
        findings.extend(set_key(&mut job, request.namespace(), resumes, settings)?);
        Ok(match job != request.object {
            true if has_started => frozen().into(),
            true => Decision::mutate(job).with_findings(findings),
            false if !findings.is_empty() => Decision::allow().with_findings(findings),
            false => ALREADY_RIGHT.note("The Job's node selector is already right.").into(),
        })
    }
}

/// Gives the Job its key, or says why it gets none and takes off the one that it has.
fn set_key(
    job: &mut Value,
    namespace: &str,
    resumes: bool,
    settings: &Settings,
) -> Result<Option<Finding>, Finding> {
    let name = non_empty(&job["metadata"]["name"]);
    let owner = scope::owner(
        job,
        namespace,
        name.unwrap_or("unnamed"),
        &key(namespace, name.unwrap_or_default()),
    );
    let mut keyed = job.clone();
    let edited = map_at(&mut keyed, &FieldPath::new(NODE_SELECTOR))
        .map(|selector| edit(selector, &owner.key, settings));
    let no_pool = match settings.scope {
        Scope::Provisioned => scope::why_no_pool(&keyed, &owner, settings),
        Scope::All => None,
    };
    let Some(why) = no_pool else {
        if name.is_none() {
            return Ok(Some(unnamed()));
        }
        *job = keyed;
        return edited.map(|()| None);
    };
    // A new Job has its key already when another webhook has changed it since our first pass.
    let may_be_ours = resumes || !matches!(why, NoPool::NotAsked(_));
    let selector = job.pointer_mut(NODE_SELECTOR).and_then(Value::as_object_mut);
    let selector =
        selector.filter(|it| may_be_ours && it.get(JOB_KEY).is_some_and(|key| *key == owner.key));
    let lost_key = selector.is_some();
    if let Some(selector) = selector {
        selector.remove(JOB_KEY);
        selector.retain(|key, value| key != LOCATION_HINT || *value != settings.location_hint);
    }
    Ok(Some(scope::explain(why, lost_key)))
}

/// The same hash as JobSet's own label `jobset.sigs.k8s.io/job-key`.
pub fn key(namespace: &str, name: &str) -> String {
    sha1_smol::Sha1::from(format!("{namespace}/{name}")).digest().to_string()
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
