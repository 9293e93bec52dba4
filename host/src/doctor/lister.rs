//! Lists one kind, page by page.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use kube::Client;
use kube::api::ListParams;
use kube::core::Request;
use serde_json::Value;
use slicegate_kit::object::non_empty;

/// A pod of a large slice holds 100 KiB of hostnames.
const PAGE_SIZE: u32 = 250;
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ListSource {
    /// The first that the cluster serves is read.
    pub api_versions: Vec<&'static str>,
    pub kind: &'static str,
    pub resource: &'static str,
    pub namespace: Option<String>,
    pub labels: String,
    pub fields: String,
}

pub(crate) enum Listed {
    /// A watch from this resource version sees all later changes.
    Whole {
        api_version: &'static str,
        version: String,
    },
    NotInstalled,
    /// In the API server's words.
    Refused(String),
}

impl Listed {
    pub fn refusal(self) -> Option<String> {
        match self {
            Self::Refused(words) => Some(words),
            _ => None,
        }
    }
}

impl ListSource {
    pub fn new(api_versions: &[&'static str], kind: &'static str, resource: &'static str) -> Self {
        Self { api_versions: api_versions.into(), kind, resource, ..Self::default() }
    }

    pub fn within(self, namespace: Option<&str>) -> Self {
        Self { namespace: namespace.map(String::from), ..self }
    }

    pub fn named(self, name: &str) -> Self {
        Self { fields: format!("metadata.name={name}"), ..self }
    }

    pub fn collection(&self, api_version: &str) -> Request {
        let root = if api_version.contains('/') { "apis" } else { "api" };
        let scope = self.namespace.as_ref().map(|name| format!("/namespaces/{name}"));
        Request::new(format!(
            "/{root}/{api_version}{}/{}",
            scope.unwrap_or_default(),
            self.resource
        ))
    }

    pub async fn list(&self, client: &Client, mut each: impl FnMut(Value)) -> Result<Listed> {
        for &api_version in &self.api_versions {
            let error = match self.list_version(client, api_version, &mut each).await {
                Ok(version) => return Ok(Listed::Whole { api_version, version }),
                Err(error) => error,
            };
            // kube repeats itself at every level of an error.
            let cause = match error.downcast_ref() {
                Some(kube::Error::Api(status)) if status.code == 404 => continue,
                Some(kube::Error::Api(status)) if status.code == 403 => {
                    return Ok(Listed::Refused(status.message.clone()));
                }
                Some(kube::Error::Api(status)) => status.message.clone(),
                _ => error.root_cause().to_string(),
            };
            bail!("cannot list {}: {cause}", self.resource);
        }
        Ok(Listed::NotInstalled)
    }

    async fn list_version(
        &self,
        client: &Client,
        api_version: &str,
        each: &mut impl FnMut(Value),
    ) -> Result<String> {
        let request = self.collection(api_version);
        let mut params =
            ListParams::default().labels(&self.labels).fields(&self.fields).limit(PAGE_SIZE);
        loop {
            let page = client.request::<Value>(request.list(&params)?);
            let mut page = tokio::time::timeout(PAGE_TIMEOUT, page)
                .await
                .map_err(|_| anyhow!("the API server gave no answer in {PAGE_TIMEOUT:?}"))??;
            let items = page.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take);
            for mut item in items.into_iter().flatten().filter(Value::is_object) {
                item["apiVersion"] = api_version.into();
                item["kind"] = self.kind.into();
                each(item);
            }
            let metadata = &page["metadata"];
            match non_empty(&metadata["continue"]) {
                Some(token) => params = params.continue_token(token),
                None => return Ok(metadata["resourceVersion"].as_str().unwrap_or_default().into()),
            }
        }
    }
}
