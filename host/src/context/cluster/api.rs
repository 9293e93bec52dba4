//! Uncached calls to the API server. Errors are worded as Kubewarden words them.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{PoisonError, RwLock};

use futures::AsyncBufReadExt;
use kube::Client;
use kube::api::{ApiResource, GetParams, ListParams, PostParams};
use kube::core::{GroupVersionKind, ListMeta};
use serde::Deserialize;
use serde::de::DeserializeSeed;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use slicegate_kit::FieldPath;
use slicegate_kit::context::Get;
use slicegate_kit::mask::Mask;
use slicegate_kit::names::is_dns_label;
use slicegate_pipeline::context::drop_bookkeeping;

use crate::context::ListQuery;
use crate::engine::ResourceKind;
use crate::overload::{self, Memory, Overload};

pub struct ApiServer {
    pub client: Client,
    discovered: RwLock<HashMap<ResourceKind, Discovered>>,
}

#[derive(Clone)]
struct Discovered {
    resource: ApiResource,
    namespaced: bool,
}

#[derive(Deserialize)]
pub struct RawList<'a> {
    #[serde(default)]
    pub metadata: ListMeta,
    #[serde(borrow)]
    pub items: Option<Vec<&'a RawValue>>,
}

impl<'a> RawList<'a> {
    pub fn parse(json: &'a str) -> Result<Self, String> {
        serde_json::from_str(json).map_err(unreadable)
    }
}

/// Why a `get` failed.
pub struct GetFailure {
    /// As the module gets it.
    pub text: String,
    /// RBAC forbids the read, so asking again will not help.
    pub is_refusal: bool,
}

impl From<String> for GetFailure {
    fn from(text: String) -> Self {
        Self { text, is_refusal: false }
    }
}

pub fn describe(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => {
            format!("ApiError: {}: {} ({})", status.message, status.reason, status.code)
        }
        other => {
            let causes =
                std::iter::successors(Some(other as &dyn std::error::Error), |each| each.source());
            let cause = causes.last().map(ToString::to_string).unwrap_or_default();
            format!("cannot reach the API server: {cause}")
        }
    }
}

/// The API server's own refusal of load is passed on as ours.
fn failure(error: &kube::Error) -> String {
    if matches!(error, kube::Error::Api(status) if status.code == 429) {
        overload::report(Overload::ApiServer);
    }
    describe(error)
}

fn is_not_found(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == 404)
}

/// Names go into a URL's path, and a module takes them from users' objects.
fn is_path_segment(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:@+=,~".contains(&byte))
}

impl ApiServer {
    pub fn new(client: Client) -> Self {
        Self { client, discovered: RwLock::default() }
    }

    async fn discover(&self, kind: &ResourceKind) -> Result<Discovered, String> {
        let known =
            self.discovered.read().unwrap_or_else(PoisonError::into_inner).get(kind).cloned();
        if let Some(known) = known {
            return Ok(known);
        }
        let (group, version) = kind.api_version.split_once('/').unwrap_or(("", &kind.api_version));
        let served = match group {
            "" => self.client.list_core_api_resources(version).await,
            _ => self.client.list_api_group_resources(&kind.api_version).await,
        };
        let served = served.map_err(|error| match is_not_found(&error) {
            true => format!(
                "error finding resource {} / {}: {}",
                kind.api_version,
                kind.kind,
                describe(&error)
            ),
            false => failure(&error),
        })?;
        let mut resources = served.resources.into_iter();
        let found = resources.find(|each| each.kind == kind.kind && !each.name.contains('/'));
        let found = found.ok_or_else(|| format!("Cannot find resource {kind}"))?;
        let gvk = GroupVersionKind::gvk(group, version, &kind.kind);
        let resource = ApiResource::from_gvk_with_plural(&gvk, &found.name);
        let discovered = Discovered { resource, namespaced: found.namespaced };
        let mut known = self.discovered.write().unwrap_or_else(PoisonError::into_inner);
        Ok(known.entry(kind.clone()).or_insert(discovered).clone())
    }

    pub async fn collection(
        &self,
        kind: &ResourceKind,
        namespace: Option<&str>,
    ) -> Result<kube::core::Request, String> {
        let Discovered { resource, namespaced } = self.discover(kind).await?;
        let namespace = namespace.filter(|_| namespaced);
        if let Some(namespace) = namespace.filter(|namespace| !is_dns_label(namespace)) {
            return Err(format!("{namespace:?} is not a valid namespace"));
        }
        let path = <kube::api::DynamicObject as kube::Resource>::url_path(&resource, namespace);
        Ok(kube::core::Request::new(path))
    }

    pub async fn get(&self, query: &Get) -> Result<Option<Value>, GetFailure> {
        let kind = ResourceKind::new(&query.api_version, &query.kind);
        let collection = self.collection(&kind, query.namespace.as_deref()).await?;
        if !is_path_segment(&query.name) {
            return Ok(None);
        }
        let request = collection
            .get(&query.name, &GetParams::default())
            .map_err(|error| error.to_string())?;
        let json = match self.client.request_text(request).await {
            Ok(json) => json,
            Err(error) if is_not_found(&error) => return Ok(None),
            Err(error) => {
                let is_refusal = matches!(&error, kube::Error::Api(status) if status.code == 403);
                return Err(GetFailure { text: failure(&error), is_refusal });
            }
        };
        let mask = Mask::from_field_masks(query.field_masks.as_deref().unwrap_or_default());
        Ok(Some(parse(&json, &mask)?))
    }

    pub async fn list(&self, query: &ListQuery) -> Result<String, String> {
        let collection = self.collection(&query.view.kind, query.call.namespace.as_deref()).await?;
        // With no resourceVersion, the API server answers with the newest state.
        let params = ListParams {
            label_selector: query.call.label_selector.clone(),
            field_selector: query.call.field_selector.clone(),
            ..ListParams::default()
        };
        let request = match query.mask.keeps_only_metadata() {
            true => collection.list_metadata(&params),
            false => collection.list(&params),
        };
        let json = self.read(request).await?;
        let items = RawList::parse(&json)?.items.into_iter().flatten().map(|item| {
            listed_item(item, &query.view.kind, query.item_mask())
                .map(|object| query.view.item(&object))
        });
        Ok(items.collect::<Result<Vec<_>, String>>()?.join(","))
    }

    pub async fn read(
        &self,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<String, String> {
        let request = request.map_err(|error| error.to_string())?;
        let stream = self.client.request_stream(request).await.map_err(|error| failure(&error))?;
        let (mut stream, mut bytes, mut memory) = (pin!(stream), Vec::new(), Memory::default());
        loop {
            let chunk = stream
                .fill_buf()
                .await
                .map_err(|error| format!("cannot reach the API server: {error}"))?;
            let length = chunk.len();
            if length == 0 {
                return String::from_utf8(bytes).map_err(unreadable);
            }
            bytes.extend_from_slice(chunk);
            memory.resize(bytes.capacity()).map_err(|overload| overload.to_string())?;
            stream.consume_unpin(length);
        }
    }

    pub async fn review_access(&self, spec: Value) -> Result<Value, String> {
        let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec});
        let request =
            kube::core::Request::new("/apis/authorization.k8s.io/v1/subjectaccessreviews")
                .create(&PostParams::default(), review.to_string().into_bytes())
                .map_err(|error| error.to_string())?;
        let answer: Value = self.client.request(request).await.map_err(|error| failure(&error))?;
        Ok(answer["status"].clone())
    }
}

fn parse(json: &str, mask: &Mask) -> Result<Value, String> {
    mask.deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(unreadable)
}

/// What `mask` keeps of an object in a list or a watch.
pub fn listed_item(json: &RawValue, kind: &ResourceKind, mask: &Mask) -> Result<Value, String> {
    let mut object = parse(json.get(), mask)?;
    drop_bookkeeping(&mut object);
    // The API server leaves these out of items, or calls them PartialObjectMetadata.
    for (key, value) in [("apiVersion", &kind.api_version), ("kind", &kind.kind)] {
        if let Some(object) = object.as_object_mut()
            && mask.keeps(&FieldPath::default().key(key))
        {
            object.insert(key.into(), value.as_str().into());
        }
    }
    Ok(object)
}

pub fn unreadable(error: impl std::fmt::Display) -> String {
    format!("the API server's answer cannot be read: {error}")
}
