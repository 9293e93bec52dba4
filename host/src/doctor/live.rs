//! Fills a snapshot from a cluster. It only lists.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
};
use k8s_openapi::api::core::v1::{Namespace, Node, Pod, Service};
use kube::api::ListParams;
use kube::core::Request;
use kube::{Client, Resource};
use serde_json::Value;
use slicegate_kit::object::non_empty;
use slicegate_tpu::keys;

use super::Snapshot;

/// A pod of a large slice holds 100 KiB of hostnames.
const PAGE_SIZE: u32 = 250;
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);

impl Snapshot {
    /// Reads one namespace, or all. Only pods must be readable: a refusal of any other kind
    /// skips the checks that need it, with a note.
    pub async fn of_cluster(client: &Client, namespace: Option<&str>) -> Result<Self> {
        let mut snapshot = Self::default();
        let pods = snapshot.list::<Pod>(client, namespace, keys::RAY_CLUSTER).await;
        pods.map_err(|error| match is_refusal(&error) && namespace.is_none() {
            true => anyhow!("{}. Name a namespace with -n", cause(&error)),
            false => anyhow!("{}", cause(&error)),
        })
        .context("cannot list pods")?;

        for namespace in &snapshot.0.namespaces() {
            if !snapshot.list_if_allowed::<Service>(client, Some(namespace), "").await? {
                break;
            }
        }
        snapshot.list_if_allowed::<Node>(client, None, keys::NODE_POOL).await?;
        if snapshot.list_if_allowed::<MutatingWebhookConfiguration>(client, None, "").await? {
            snapshot.list_if_allowed::<ValidatingWebhookConfiguration>(client, None, "").await?;
            snapshot.list_if_allowed::<Namespace>(client, None, "").await?;
        }
        Ok(snapshot)
    }

    async fn list_if_allowed<K: Resource<DynamicType = ()>>(
        &mut self,
        client: &Client,
        namespace: Option<&str>,
        labels: &str,
    ) -> Result<bool> {
        let listed = self.list::<K>(client, namespace, labels).await;
        self.0.set_listed(&K::kind(&()), listed.is_ok());
        match listed {
            Ok(()) => Ok(true),
            Err(error) if is_refusal(&error) => {
                self.0.note(format!("This user may not list {}.", K::plural(&())));
                Ok(false)
            }
            Err(error) => Err(anyhow!("cannot list {}: {}", K::plural(&()), cause(&error))),
        }
    }

    async fn list<K: Resource<DynamicType = ()>>(
        &mut self,
        client: &Client,
        namespace: Option<&str>,
        labels: &str,
    ) -> Result<()> {
        let request = Request::new(K::url_path(&(), namespace));
        let mut params = ListParams::default().labels(labels).limit(PAGE_SIZE);
        loop {
            let page = client.request::<Value>(request.list(&params)?);
            let mut page = tokio::time::timeout(PAGE_TIMEOUT, page)
                .await
                .map_err(|_| anyhow!("the API server gave no answer in {PAGE_TIMEOUT:?}"))??;
            let items = page.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take);
            for mut item in items.into_iter().flatten().filter(Value::is_object) {
                item["apiVersion"] = K::api_version(&()).into();
                item["kind"] = K::kind(&()).into();
                self.add(item, None);
            }
            match non_empty(&page["metadata"]["continue"]) {
                Some(token) => params = params.continue_token(token),
                None => return Ok(()),
            }
        }
    }
}

fn is_refusal(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 403)
}

/// kube repeats itself at every level of an error.
fn cause(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(kube::Error::Api(status)) => status.message.clone(),
        _ => error.root_cause().to_string(),
    }
}
