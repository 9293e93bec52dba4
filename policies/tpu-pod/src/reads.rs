//! What a failed read of the cluster tells the user.

use slicegate_kit::context::ContextError;
use slicegate_kit::{FieldPath, Finding};

use crate::codes::READ_FAILED;
use crate::worker::RayWorker;

/// The denial for a read that failed. A guessed slot could be held twice.
pub fn unreadable(worker: &RayWorker, verb: &str, resource: &str, error: &ContextError) -> Finding {
    let fix = match error.is_refusal() {
        true => format!(
            "Allow the webhook to {verb} {resource}, in its role and in contextAwareResources."
        ),
        false => "KubeRay will try again; if this lasts, check the API server.".into(),
    };
    let problem = format!(
        "The pod cannot be given a slot, because the policy could not {verb} {resource} in namespace {:?}: {error}.",
        worker.namespace
    );
    READ_FAILED.error(&FieldPath::default(), problem).with_fix(fix)
}
