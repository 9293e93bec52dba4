//! The guest side of waPC: entry points, and the context that host callbacks give.
//!
//! Kubewarden's operations go through the types of its SDK. Replies to host calls stay JSON, as
//! the SDK's structs would drop the fields that they do not know.

use std::str::from_utf8;

use kubewarden_policy_sdk::protocol_version_guest;
use kubewarden_policy_sdk::request::KubernetesAdmissionRequest;
use kubewarden_policy_sdk::response::ValidationResponse;
use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use kubewarden_policy_sdk::wapc_guest::{CallResult, host_call, register_function};
use serde::Serialize;
use serde_json::{Value, from_value, json};

use crate::context::{Context, ContextError, Get, List, Listing, Right};
use crate::wire::{self, Call, EXTENDED_VALIDATE, read_settings};
use crate::{GroupVersionKind, Policy, Request, Resource, UserInfo};

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

pub fn register<P: Policy>() {
    register_function("protocol_version", protocol_version_guest);
    register_function("validate_settings", validate_settings::<P>);
    register_function("validate", validate::<P>);
    register_function(EXTENDED_VALIDATE, |payload| {
        Ok(wire::validate_extended::<P>(
            from_utf8(payload)?,
            &HostContext { lists_uncached: true },
        )?)
    });
}

fn validate_settings<P: Policy>(payload: &[u8]) -> CallResult {
    let message = read_settings::<P::Settings>(from_utf8(payload)?).err();
    Ok(wire::to_json(&SettingsValidationResponse { valid: message.is_none(), message })?)
}

fn validate<P: Policy>(payload: &[u8]) -> CallResult {
    let Call::<Value, P::Settings> { request, settings } =
        serde_json::from_str(from_utf8(payload)?)?;
    let context = HostContext { lists_uncached: false };
    let decision = P::admit(read_request(request)?, &settings.unwrap_or_default(), &context);
    let accepted = decision.allowed();
    Ok(wire::to_json(&ValidationResponse {
        accepted,
        message: decision.message(),
        code: (!accepted).then_some(wire::DENIED),
        warnings: Some(decision.warnings()).filter(|warnings| !warnings.is_empty()),
        mutated_object: decision.object.filter(|_| accepted),
        audit_annotations: None,
    })?)
}

/// From a tree and not from text, which would add a parser for each of the SDK's structs.
#[inline]
fn read_request(mut json: Value) -> serde_json::Result<Request> {
    // The SDK's request has no field for the resource's name, and would copy the objects.
    let [resource, object, old_object] = ["resource", "object", "oldObject"]
        .map(|key| json.as_object_mut().and_then(|fields| fields.remove(key)).unwrap_or_default());
    let text = |key| resource[key].as_str().unwrap_or_default().into();
    let request: KubernetesAdmissionRequest = from_value(json)?;
    let given = |text: String| Some(text).filter(|text| !text.is_empty());
    let (kind, user) = (request.kind, request.user_info);
    Ok(Request {
        kind: GroupVersionKind { group: kind.group, version: kind.version, kind: kind.kind },
        resource: Resource { group: text("group"), resource: text("resource") },
        operation: from_value(request.operation.into())?,
        sub_resource: given(request.sub_resource),
        namespace: given(request.namespace),
        user_info: UserInfo { username: user.username, groups: Some(Vec::from_iter(user.groups)) },
        object,
        old_object,
    })
}

struct HostContext {
    lists_uncached: bool,
}

/// An error is the host's, as text.
fn call(namespace: &str, operation: &str, input: &impl Serialize) -> Result<String, BoxedError> {
    Ok(String::from_utf8(host_call("kubewarden", namespace, operation, &wire::to_json(input)?)?)?)
}

fn failed(error: BoxedError) -> ContextError {
    ContextError::from_host(&error.to_string())
}

// Inlined, these share the policy's copy of the JSON parser, where this crate would add its own.
impl Context for HostContext {
    #[inline]
    fn get(&self, query: &Get) -> Result<Option<Value>, ContextError> {
        match call("kubernetes", "get_resource", query) {
            Ok(reply) => serde_json::from_str(&reply).map(Some).map_err(ContextError::unreadable),
            Err(error) if ContextError::means_absent(&error.to_string(), query) => Ok(None),
            Err(error) => Err(failed(error)),
        }
    }

    fn list(&self, query: &List) -> Result<Listing, ContextError> {
        let operation = match query.namespace {
            Some(_) => "list_resources_by_namespace",
            None => "list_resources_all",
        };
        call("kubernetes", operation, query).map(Listing).map_err(failed)
    }

    #[inline]
    fn image_config(&self, image: &str) -> Result<Value, ContextError> {
        let reply = call("oci", "v1/oci_manifest_config", &image).map_err(failed)?;
        serde_json::from_str(&reply).map_err(ContextError::unreadable)
    }

    #[inline]
    fn can_i(&self, user: &UserInfo, right: &Right) -> Result<bool, ContextError> {
        let Right { verb, group, resource, subresource, namespace } = *right;
        let query = json!({
            "subject_access_review": {
                "user": user.username.as_str(),
                "groups": user.groups,
                "resource_attributes": {
                    "verb": verb, "group": group, "resource": resource,
                    "subresource": subresource, "namespace": namespace,
                },
            },
            "disable_cache": false,
        });
        let reply = call("kubernetes", "can_i", &query).map_err(failed)?;
        let status: Value = serde_json::from_str(&reply).map_err(ContextError::unreadable)?;
        Ok(status["allowed"] == true)
    }

    fn lists_uncached(&self) -> bool {
        self.lists_uncached
    }
}
