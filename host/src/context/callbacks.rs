//! Kubewarden's host callbacks, with its payloads and its error texts.

use std::sync::Arc;

use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use slicegate_kit::context::{Get, List};
use slicegate_pipeline::context::masked;

use super::capabilities::offered;
use super::trust::{CertificateCall, VerifyCall};
use super::{ContextSource, Grants, ListQuery, Query, View, review};
use crate::engine::{HostCall, HostCalls, ResourceKind};

/// One policy's access to the host.
pub struct Callbacks {
    policy: String,
    grants: Grants,
    views: Vec<Arc<View>>,
    source: Arc<dyn ContextSource>,
}

fn failure(cause: String) -> String {
    format!("Callback evaluation failure: {cause}")
}

fn payload<T: DeserializeOwned>(call: &HostCall) -> Result<T, String> {
    serde_json::from_slice(&call.payload).map_err(|error| invalid(call, &error))
}

fn invalid(call: &HostCall, error: &serde_json::Error) -> String {
    format!("the payload of {} is not valid: {error}", call.operation)
}

impl HostCalls for Callbacks {
    fn answer<'a>(&'a self, call: &'a HostCall) -> BoxFuture<'a, Result<Vec<u8>, String>> {
        Box::pin(async move { self.dispatch(call).await.map(String::into_bytes) })
    }

    fn is_wait_excused(&self) -> bool {
        review::waits_for_optional_read()
    }
}

impl Callbacks {
    pub fn new(
        policy: &str,
        grants: Grants,
        views: Vec<Arc<View>>,
        source: Arc<dyn ContextSource>,
    ) -> Self {
        Self { policy: policy.into(), grants, views, source }
    }

    pub fn views(&self) -> impl Iterator<Item = &Arc<View>> {
        self.views.iter().filter(|view| self.grants.kinds.contains(&view.kind))
    }

    async fn dispatch(&self, call: &HostCall) -> Result<String, String> {
        let capability = format!("{}/{}", call.namespace, call.operation);
        if call.namespace != "tracing" && offered().any(|name| name == capability) {
            self.grants.require(&capability)?;
        }
        match (&*call.binding, &*call.namespace, &*call.operation) {
            ("kubewarden", "kubernetes", "get_resource") => self.get(payload(call)?).await,
            ("kubewarden", "kubernetes", "list_resources_all") => {
                self.list(List { namespace: None, ..payload(call)? }).await
            }
            ("kubewarden", "kubernetes", "list_resources_by_namespace") => match payload(call)? {
                list @ List { namespace: Some(_), .. } => self.list(list).await,
                _ => Err("the payload of list_resources_by_namespace has no namespace".into()),
            },
            ("kubewarden", "kubernetes", "can_i") => self.can_i(&payload(call)?).await,
            ("kubewarden", "oci", "v1/manifest_digest") => {
                self.look_up(Query::Digest(payload(call)?)).await
            }
            ("kubewarden", "oci", "v1/oci_manifest") => {
                self.look_up(Query::Manifest(payload(call)?)).await
            }
            ("kubewarden", "oci", "v1/oci_manifest_config") => {
                self.look_up(Query::ManifestAndConfig(payload(call)?)).await
            }
            ("kubewarden", "oci", "v1/verify") => {
                let verify =
                    VerifyCall::from_v1(payload(call)?).map_err(|error| invalid(call, &error));
                self.look_up(Query::Verify(verify?)).await
            }
            ("kubewarden", "oci", "v2/verify") => self.look_up(Query::Verify(payload(call)?)).await,
            ("kubewarden", "net", "v1/dns_lookup_host") => {
                self.look_up(Query::Addresses(payload(call)?)).await
            }
            ("kubewarden", "crypto", "v1/is_certificate_trusted") => {
                let reply = payload::<CertificateCall>(call)?.answer();
                Ok(reply.map_err(|error| failure(format!("{error:#}")))?.to_string())
            }
            ("kubewarden", "tracing", "log") => {
                self.log(&payload(call)?);
                Ok(String::new())
            }
            (binding, namespace, operation) => Err(format!(
                "slicegate does not offer the host callback {binding}/{namespace}/{operation}; \
                 run this policy under Kubewarden"
            )),
        }
    }

    async fn look_up(&self, query: Query) -> Result<String, String> {
        Ok(self.grants.lookups.get(query).await.map_err(failure)?.to_string())
    }

    fn require_access(&self, api_version: &str, kind: &str) -> Result<(), String> {
        let kind = ResourceKind::new(api_version, kind);
        if self.grants.kinds.contains(&kind) {
            return Ok(());
        }
        tracing::warn!(policy = self.policy, %kind, "a policy tried to read a kind that it may not");
        Err(format!(
            "Policy has not been granted access to Kubernetes {kind} resources. The violation has been reported."
        ))
    }

    async fn get(&self, query: Get) -> Result<String, String> {
        self.require_access(&query.api_version, &query.kind)?;
        let absent = || {
            let Get { api_version, kind, name, namespace, .. } = &query;
            failure(format!(
                "Cannot find {api_version}/{kind} named '{name}' inside of namespace '{namespace:?}'"
            ))
        };
        if let Some(json) = self.source.read_file(&query) {
            return Ok(json.as_ref().into());
        }
        let json = review::get(&*self.source, &query).await.map_err(failure)?.ok_or_else(absent)?;
        masked(&json, &query).map_err(|error| failure(error.to_string()))
    }

    async fn list(&self, call: List) -> Result<String, String> {
        self.require_access(&call.api_version, &call.kind)?;
        let query =
            ListQuery::new(call, &self.views).map_err(|error| failure(error.to_string()))?;
        let items = self.source.list(&query).await.map_err(failure)?;
        Ok(query.reply(&items, self.source.prefers_gets()))
    }

    async fn can_i(&self, query: &Value) -> Result<String, String> {
        let review = &query["subject_access_review"];
        let spec = json!({
            "user": review["user"],
            "groups": review["groups"],
            "resourceAttributes": review["resource_attributes"],
        });
        let status = match query["disable_cache"] == true {
            true => self.source.can_i(spec),
            false => self.source.can_i_cached(spec),
        };
        Ok(status.await.map_err(failure)?.to_string())
    }

    /// Only the message is logged: the other keys may hold whole objects, env values included.
    fn log(&self, event: &Value) {
        let (policy, text) = (&self.policy, event["message"].as_str().unwrap_or_default());
        match event["level"].as_str() {
            Some("error") => tracing::error!(policy, text, "policy log"),
            Some("warning") => tracing::warn!(policy, text, "policy log"),
            Some("info") => tracing::info!(policy, text, "policy log"),
            _ => tracing::debug!(policy, text, "policy log"),
        }
    }
}
