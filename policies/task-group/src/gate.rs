//! Kubernetes lets a pod gain a scheduling gate only as it is created.

use serde_json::{Value, json};
use slicegate_kit::object::{list_at, non_empty, text_in};
use slicegate_kit::{Decision, FieldPath, Finding};

use crate::codes::POD_NOT_GATED;
use crate::keys;
use crate::settings::Mode;

/// Nearly every pod ends here, and needs no reason shown.
pub(crate) fn pass_over(pod: &Value) -> Option<Decision> {
    pod["metadata"]["annotations"][keys::GROUP].is_null().then(|| Decision::skip(""))
}

pub(crate) fn add(mut pod: Value, mode: Mode) -> Result<Decision, Finding> {
    if let Some(decision) = pass_over(&pod) {
        return Ok(decision);
    }
    let annotations = &pod["metadata"]["annotations"];
    if mode == Mode::Kuscia {
        return Ok(Decision::skip("The mode is kuscia, so Kuscia's scheduler holds the pod."));
    }
    let group = text_in(annotations, &FieldPath::new("/metadata/annotations"), keys::GROUP)?;
    let Some(group) = group.filter(|group| !group.is_empty()) else {
        return Ok(Decision::skip(format!("The annotation {} is empty.", keys::GROUP)));
    };
    // The API server refuses a gate on such a pod.
    if let Some(node) = non_empty(&pod["spec"]["nodeName"]) {
        let path = FieldPath::new("/spec/nodeName");
        let problem = format!("{path} is {node:?}, so the pod will not wait for group {group:?}.");
        return Ok(POD_NOT_GATED
            .warning(&path, problem)
            .with_fix("Use a nodeSelector instead.")
            .into());
    }
    let gates = list_at(&mut pod, &FieldPath::new("/spec/schedulingGates"))?;
    if !gates.iter().any(|gate| gate["name"] == keys::GATE) {
        gates.push(json!({"name": keys::GATE}));
    }
    Ok(Decision::mutate(pod))
}
