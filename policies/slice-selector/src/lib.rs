//! Sends each Job of a JobSet, and each pod of a LeaderWorkerSet, to the Slice that the provisioner
//! makes for it. It also suspends a new `sync` JobSet, which the provisioner could do only after
//! its Jobs had started.

mod codes;
mod name;
mod settings;

use serde_json::Value;
use slicegate_kit::code::ALREADY_RIGHT;
use slicegate_kit::object::{label, map_at};
use slicegate_kit::{Context, Decision, FieldPath, Finding, Operation, Policy, Request};
use slicegate_tpu::keys::{KUEUE_QUEUE, TPU_SLICE};
use slicegate_tpu::provisioning::opts_out;
use slicegate_workloads::slice_objects::keys::{HOLD, INJECT_SELECTOR};
use slicegate_workloads::slice_objects::{SliceRequest, runs_on_slices};

pub use crate::settings::Settings;

pub struct SliceSelector;

slicegate_kit::export_policy!(SliceSelector);

impl Policy for SliceSelector {
    type Settings = Settings;

    fn decide(request: Request, _: &Settings, context: &dyn Context) -> Result<Decision, Finding> {
        let namespace = request.namespace().to_owned();
        let is_new = request.operation == Operation::Create;
        if is_new && request.is_for("jobset.x-k8s.io", "JobSet") {
            hold(request.object, &namespace)
        } else if is_new && request.is_for("", "Pod") {
            select(request.object, "", |pod| name::of_pod(pod, &namespace, context))
        } else if request.is_for("batch", "Job") && (is_new || resumes(&request)) {
            select(request.object, "/spec/template", |job| name::of_job(job, &namespace, context))
        } else {
            Ok(Decision::skip("Only a new JobSet or pod, and a new or resumed Job, is edited."))
        }
    }
}

/// A JobSet may build the selectors anew when it resumes a Job. Kubernetes allows a change only
/// while the Job has no start time.
fn resumes(request: &Request) -> bool {
    request.operation == Operation::Update
        && request.old_object["spec"]["suspend"] == true
        && request.object["spec"]["suspend"] != true
        && request.old_object["status"]["startTime"].is_null()
}

/// `template` points to the pod in `object`.
fn select(
    mut object: Value,
    template: &str,
    name: impl FnOnce(&Value) -> Result<String, Finding>,
) -> Result<Decision, Finding> {
    let pod = object.pointer(template).unwrap_or(&Value::Null);
    if label(&object, INJECT_SELECTOR) != Some("true") {
        return Ok(Decision::skip(format!("The label {INJECT_SELECTOR} is not \"true\".")));
    } else if !runs_on_slices(pod) || opts_out(&object) {
        return Ok(Decision::skip("It gets no Slice, as it does not select tpu7x, or opts out."));
    } else if !pod["spec"]["nodeSelector"][TPU_SLICE].is_null() {
        return Ok(ALREADY_RIGHT.note("It selects a Slice already.").into());
    }
    let name = match name(&object) {
        Ok(name) => name,
        Err(finding) => return Ok(finding.into()),
    };
    let path = FieldPath::new(template).join("/spec/nodeSelector");
    map_at(&mut object, &path)?.insert(TPU_SLICE.into(), name.into());
    Ok(Decision::mutate(object))
}

fn hold(mut jobset: Value, namespace: &str) -> Result<Decision, Finding> {
    if !SliceRequest::of(&jobset, namespace).is_some_and(|it| it.is_sync && !it.is_empty()) {
        return Ok(Decision::skip("The JobSet does not ask for Slices in the mode sync."));
    } else if jobset["spec"]["suspend"] == true || label(&jobset, KUEUE_QUEUE).is_some() {
        return Ok(Decision::skip("The JobSet is suspended already, or Kueue decides that."));
    }
    map_at(&mut jobset, &FieldPath::new("/spec"))?.insert("suspend".into(), true.into());
    // A new object is in its first generation.
    map_at(&mut jobset, &FieldPath::new("/metadata/annotations"))?.insert(HOLD.into(), "1".into());
    Ok(Decision::mutate(jobset))
}
