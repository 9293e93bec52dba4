//! Ties each JobSet TPU Job to a node pool of its own, with a node selector that only it has.

mod scope;
mod settings;

use serde_json::{Map, Value};
use slicegate_kit::object::{map_at, non_empty};
use slicegate_kit::{Context, Decision, FieldPath, Finding, Operation, Policy, Request};
use slicegate_tpu::keys::{JOB_KEY, LOCATION_HINT, RESERVATION_NAME, RESERVATION_PROJECT, SPOT};

pub use settings::{Scope, Settings};

const NODE_SELECTOR: &str = "/spec/template/spec/nodeSelector";

pub struct JobKey;

slicegate_kit::export_policy!(JobKey);

impl Policy for JobKey {
    type Settings = Settings;

    const FIELDS: &'static [&'static str] = &[
        "/metadata/name",
        "/metadata/namespace",
        "/metadata/labels/jobset.sigs.k8s.io~1job-key",
        "/metadata/labels/tpu-provisioner.cloud.google.com~1disable-autoprovisioning",
        "/spec/suspend",
        "/spec/template/metadata/labels/tpu-provisioner.cloud.google.com~1disable-autoprovisioning",
        "/spec/template/metadata/annotations/tpu-provisioner.cloud.google.com~1disable-autoprovisioning",
        "/spec/template/spec/containers/resources",
        NODE_SELECTOR,
        "/status/startTime",
    ];

    fn decide(request: Request, settings: &Settings, _: &dyn Context) -> Result<Decision, Finding> {
        let resumes = request.operation == Operation::Update
            && request.old_object["spec"]["suspend"] == true
            && request.object["spec"]["suspend"] != true;
        if !request.is_for("batch", "Job") || !(request.operation == Operation::Create || resumes) {
            return Ok(Decision::skip("Only a Job that is created or resumed is edited."));
        }
        if settings.scope == Scope::Provisioned
            && let Some(reason) = scope::reason_to_skip(&request.object)
        {
            return Ok(Decision::skip(reason));
        }
        let Some(name) = non_empty(&request.object["metadata"]["name"]) else {
            return Ok(unnamed().into());
        };
        let key = key(request.namespace(), name);
        let has_started = !request.old_object["status"]["startTime"].is_null();

        let mut job = request.object;
        let selector = map_at(&mut job, &FieldPath::new(NODE_SELECTOR))?;
        Ok(match edit(selector, &key, settings) {
            false => Decision::skip("The Job's node selector is already right."),
            true if has_started => frozen().into(),
            true => Decision::mutate(job),
        })
    }
}

/// The same hash as JobSet's own label `jobset.sigs.k8s.io/job-key`.
pub fn key(namespace: &str, name: &str) -> String {
    sha1_smol::Sha1::from(format!("{namespace}/{name}")).digest().to_string()
}

/// Tells whether anything changed.
fn edit(selector: &mut Map<String, Value>, key: &str, settings: &Settings) -> bool {
    let before = selector.clone();
    selector.insert(JOB_KEY.into(), key.into());
    if settings.force_on_demand {
        selector.retain(|key, _| ![RESERVATION_NAME, RESERVATION_PROJECT, SPOT].contains(&&**key));
    }
    if !settings.location_hint.is_empty() {
        selector.insert(LOCATION_HINT.into(), settings.location_hint.as_str().into());
    }
    *selector != before
}

fn unnamed() -> Finding {
    let problem =
        "metadata.name is not set yet, so the Job gets no job-key and no node pool of its own.";
    Finding::warning(&FieldPath::new("/metadata/generateName"), problem)
        .with_fix("Use name in place of generateName.")
}

fn frozen() -> Finding {
    let path = FieldPath::new(NODE_SELECTOR);
    let problem =
        format!("{path} was not updated: Kubernetes refuses that once a Job has started.");
    Finding::warning(&path, problem)
        .with_fix("Create the Job again to give it the current selectors.")
}
