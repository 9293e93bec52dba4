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

#[derive(Clone, Copy)]
pub(super) struct ListSource<'a> {
    /// The first that the cluster serves is read.
    pub api_versions: &'a [&'a str],
    pub kind: &'a str,
    pub resource: &'a str,
    pub namespace: Option<&'a str>,
    pub labels: &'a str,
    pub fields: &'a str,
}

impl<'a> ListSource<'a> {
    pub const fn new(api_versions: &'a [&'a str], kind: &'a str, resource: &'a str) -> Self {
        Self { api_versions, kind, resource, namespace: None, labels: "", fields: "" }
    }

    pub const fn within(self, namespace: Option<&'a str>) -> Self {
        Self { namespace, ..self }
    }

    /// Gives the API server's words if it refuses. A kind that is not installed has no objects.
    pub async fn list(
        &self,
        client: &Client,
        mut each: impl FnMut(Value),
    ) -> Result<Option<String>> {
        for api_version in self.api_versions {
            let Err(error) = self.list_version(client, api_version, &mut each).await else { break };
            // kube repeats itself at every level of an error.
            let cause = match error.downcast_ref() {
                Some(kube::Error::Api(status)) if status.code == 404 => continue,
                Some(kube::Error::Api(status)) if status.code == 403 => {
                    return Ok(Some(status.message.clone()));
                }
                Some(kube::Error::Api(status)) => status.message.clone(),
                _ => error.root_cause().to_string(),
            };
            bail!("cannot list {}: {cause}", self.resource);
        }
        Ok(None)
    }

    async fn list_version(
        &self,
        client: &Client,
        api_version: &str,
        each: &mut impl FnMut(Value),
    ) -> Result<()> {
        let root = if api_version.contains('/') { "apis" } else { "api" };
        let scope = self.namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
        let request = Request::new(format!("/{root}/{api_version}{scope}/{}", self.resource));
        let mut params =
            ListParams::default().labels(self.labels).fields(self.fields).limit(PAGE_SIZE);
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
            match non_empty(&page["metadata"]["continue"]) {
                Some(token) => params = params.continue_token(token),
                None => return Ok(()),
            }
        }
    }
}
