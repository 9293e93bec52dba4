//! What a watch reads from the API server: pages and changes, pruned as they are parsed.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::BoxStream;
use futures::{AsyncBufReadExt, StreamExt};
use kube::api::{ListParams, WatchParams};
use kube::core::Status;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use slicegate_pipeline::context::ViewStore;

use super::api::{ApiServer, RawList, describe, listed_item, unreadable};
use crate::context::View;

/// Whole pods are large, and a page is held in memory until it is pruned.
const PAGE_SIZE: u32 = 100;
const CALL_DEADLINE: Duration = Duration::from_secs(60);
/// The API server ends a watch after this long, and it is then resumed.
const WATCH_SECONDS: u32 = 290;

pub struct ListWatch {
    pub api: Arc<ApiServer>,
    pub view: Arc<View>,
}

/// An object that has been read only as far as its place.
pub struct Item<'a> {
    pub place: ObjectPlace,
    json: &'a RawValue,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectPlace {
    pub namespace: String,
    pub name: String,
    pub resource_version: String,
}

pub enum Change<'a> {
    Put(Item<'a>),
    Delete(ObjectPlace),
    /// Nothing that the view selects has changed up to this version.
    Bookmark(String),
}

impl ListWatch {
    /// The version from which a watch sees all that happens from now on.
    pub async fn latest_version(&self) -> Result<String, String> {
        let collection = self.api.collection(&self.view.kind, None).await?;
        let request = collection.list_metadata(&ListParams::default().limit(1));
        let json = in_time(self.api.read(request)).await?;
        let version = RawList::parse(&json)?.metadata.resource_version;
        version.filter(|version| !version.is_empty()).ok_or("a list has no resourceVersion".into())
    }

    /// The view's objects as they are now, in one namespace or in all.
    pub async fn list(&self, namespace: Option<&str>) -> Result<ViewStore, String> {
        let mut objects = ViewStore::new(self.view.clone());
        let collection = self.api.collection(&self.view.kind, namespace).await?;
        let mut params = ListParams::default().labels(&self.view.selector_text).limit(PAGE_SIZE);
        loop {
            let json = in_time(self.api.read(collection.list(&params))).await?;
            let page = RawList::parse(&json)?;
            for json in page.items.into_iter().flatten() {
                let item = Item::read(json)?;
                let object = self.prune(&item)?;
                objects.put_pruned(item.place.namespace, item.place.name, &object);
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(objects);
            }
        }
    }

    /// A line for each change after `version`, until the watch is due to be resumed.
    pub async fn watch(
        &self,
        version: &str,
    ) -> Result<BoxStream<'static, Result<String, String>>, String> {
        let collection = self.api.collection(&self.view.kind, None).await?;
        let params = WatchParams::default().labels(&self.view.selector_text).timeout(WATCH_SECONDS);
        let request = collection.watch(&params, version).map_err(|error| error.to_string())?;
        let open = async {
            self.api.client.request_stream(request).await.map_err(|error| describe(&error))
        };
        // On a dead connection, the API server's own end would never arrive.
        let overdue = tokio::time::sleep(Duration::from_secs(u64::from(WATCH_SECONDS) + 10));
        let lines = in_time(open).await?.lines().take_until(overdue);
        Ok(lines.map(|line| line.map_err(|error| format!("the watch broke: {error}"))).boxed())
    }

    pub fn prune(&self, item: &Item) -> Result<Value, String> {
        listed_item(item.json, &self.view.kind, &self.view.keep)
    }
}

impl<'a> Item<'a> {
    fn read(json: &'a RawValue) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct WatchedObject {
            metadata: ObjectPlace,
        }
        let object: WatchedObject = serde_json::from_str(json.get()).map_err(unreadable)?;
        Ok(Self { place: object.metadata, json })
    }
}

impl<'a> Change<'a> {
    /// An error event, such as for a version that is too old, gives its message.
    pub fn read(line: &'a str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct WatchEvent<'a> {
            r#type: &'a str,
            #[serde(borrow)]
            object: &'a RawValue,
        }
        let WatchEvent { r#type, object } = serde_json::from_str(line).map_err(unreadable)?;
        match r#type {
            "ADDED" | "MODIFIED" => Item::read(object).map(Self::Put),
            "DELETED" => Ok(Self::Delete(Item::read(object)?.place)),
            "BOOKMARK" => Ok(Self::Bookmark(Item::read(object)?.place.resource_version)),
            "ERROR" => {
                Err(serde_json::from_str::<Status>(object.get()).map_err(unreadable)?.message)
            }
            other => Err(format!("the watch sent an event of the unknown type {other:?}")),
        }
    }

    pub fn version(&self) -> &str {
        match self {
            Self::Put(Item { place, .. }) | Self::Delete(place) => &place.resource_version,
            Self::Bookmark(version) => version,
        }
    }
}

async fn in_time<T>(call: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    tokio::time::timeout(CALL_DEADLINE, call).await.unwrap_or_else(|_| {
        Err(format!("the API server gave no answer within {} s", CALL_DEADLINE.as_secs()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_change_moves_the_version_on() {
        for kind in ["ADDED", "MODIFIED", "DELETED", "BOOKMARK"] {
            let line =
                format!(r#"{{"object":{{"metadata":{{"resourceVersion":"7"}}}},"type":"{kind}"}}"#);
            assert_eq!(Change::read(&line).unwrap().version(), "7");
        }
    }

    #[test]
    fn an_error_or_a_cut_line_is_trouble_and_never_a_change() {
        let trouble = |line| Change::read(line).err().unwrap();
        let expired = r#"{"type":"ERROR","object":{"message":"too old","code":410}}"#;
        assert_eq!(trouble(expired), "too old");
        assert!(trouble(&expired[..30]).starts_with("the API server's answer cannot be read"));
        assert!(trouble(r#"{"type":"NEW","object":{}}"#).ends_with("unknown type \"NEW\""));
    }
}
