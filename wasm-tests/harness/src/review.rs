//! AdmissionReviews, for posting to a webhook directly.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

/// The review that the API server sends when `object` is created.
pub fn creation_review(object: &Value) -> Value {
    let api_version = object["apiVersion"].as_str().expect("an apiVersion");
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kind = object["kind"].as_str().expect("a kind");
    json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "request": {
            "uid": format!("{:032x}", rand::random::<u128>()),
            "kind": {"group": group, "version": version, "kind": kind},
            "resource": {"group": group, "version": version, "resource": kind.to_lowercase() + "s"},
            "namespace": object["metadata"]["namespace"].as_str().unwrap_or("default"),
            "operation": "CREATE",
            "userInfo": {"username": "test"},
            "object": object,
        },
    })
}

/// `object` after the patch in a `response`, which must allow it.
#[track_caller]
pub fn patched(object: &Value, response: &Value) -> Value {
    assert_eq!(response["allowed"], true, "{response}");
    let mut object = object.clone();
    if let Some(patch) = patch_in(response) {
        json_patch::patch(&mut object, &patch).expect("a patch that applies");
    }
    object
}

#[track_caller]
pub fn patch_in(response: &Value) -> Option<json_patch::Patch> {
    let patch = BASE64_STANDARD.decode(response["patch"].as_str()?).expect("base64");
    assert_eq!(response["patchType"], "JSONPatch");
    Some(serde_json::from_slice(&patch).expect("a JSON Patch"))
}

/// The message of a `response`, which must be a denial.
#[track_caller]
pub fn denial(response: &Value) -> &str {
    assert_eq!(response["allowed"], false, "{response}");
    response["status"]["message"].as_str().expect("a message")
}
