//! The guest side of waPC: entry points, and the context that host callbacks give.

use std::str::from_utf8;

use serde::Serialize;
use serde_json::{Value, json};
use wapc_guest::{CallResult, host_call, register_function};

use crate::context::{Context, ContextError, Get, List, Listing, Right};
use crate::wire::{self, EXTENDED_VALIDATE, read_settings};
use crate::{Policy, UserInfo};

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

pub fn register<P: Policy>() {
    register_function("protocol_version", |_| Ok(br#""v1""#.into()));
    register_function("validate_settings", validate_settings::<P>);
    register_function("validate", |payload| {
        Ok(wire::validate::<P>(from_utf8(payload)?, &HostContext { lists_uncached: false })?)
    });
    register_function(EXTENDED_VALIDATE, |payload| {
        Ok(wire::validate_extended::<P>(
            from_utf8(payload)?,
            &HostContext { lists_uncached: true },
        )?)
    });
}

fn validate_settings<P: Policy>(payload: &[u8]) -> CallResult {
    #[derive(Serialize)]
    struct SettingsResponse {
        valid: bool,
        message: Option<String>,
    }
    let message = read_settings::<P::Settings>(from_utf8(payload)?).err();
    Ok(wire::to_json(&SettingsResponse { valid: message.is_none(), message })?)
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
