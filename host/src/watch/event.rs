//! Our Events, as they are written and read back.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use kube::Client;
use kube::api::{Patch, PatchParams};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use slicegate_doctor::{RECOVERED_REASON, STUCK_REASON, Subject};
use slicegate_kit::object::annotation;
use slicegate_runtime::client::describe;

use crate::doctor::lister::ListSource;
use crate::doctor::sources;

/// Also the name of the Lease.
pub(super) const COMPONENT: &str = "slicegate-watch";
const LABEL: &str = "slicegate.io/watch";
const RECORD: &str = "slicegate.io/record";
const WRITE: std::time::Duration = std::time::Duration::from_secs(10);

/// What an Event holds for the next process that reads it.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(default)]
pub(super) struct Record {
    /// `<kind>/<name>`.
    pub workload: String,
    pub uid: String,
    /// `None` for a recovery.
    pub code: Option<String>,
    /// Since when each slice has been stuck.
    pub since: BTreeMap<String, i64>,
    /// When it was last said, and how often.
    pub time: i64,
    pub count: u32,
}

pub(super) fn own() -> ListSource {
    ListSource { labels: LABEL.into(), ..sources::events() }
}

pub(super) fn is_own(source: &ListSource) -> bool {
    source.labels == LABEL
}

impl Record {
    pub fn read(event: &Value) -> Option<Self> {
        serde_json::from_str(annotation(event, RECORD)?).ok()
    }

    /// Its name follows from what it is about, so saying it again only raises its count.
    pub fn to_event(&self, namespace: &str, subject: &Subject, message: &str) -> Value {
        let Subject { api_version, kind, name, uid } = subject;
        let (class, reason) = match self.code {
            Some(_) => ("Warning", STUCK_REASON),
            None => ("Normal", RECOVERED_REASON),
        };
        let hash = Sha256::digest(json!([uid, self.workload, self.uid, self.code]).to_string());
        let start = name[..name.floor_char_boundary(200)].trim_end_matches(['-', '.']);
        let first = self.since.values().copied().min().unwrap_or(self.time);
        let [first, last] =
            [first, self.time].map(|it| Timestamp::from_second(it).unwrap_or_default());
        json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {
                "namespace": namespace,
                "name": format!("{start}.{}", hex::encode(&hash[..8])),
                "labels": {LABEL: "true"},
                "annotations": {RECORD: json!(self).to_string()},
            },
            "involvedObject": {"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name, "uid": uid},
            "type": class,
            "reason": reason,
            "message": message,
            "source": {"component": COMPONENT},
            "reportingComponent": COMPONENT,
            "firstTimestamp": first,
            "lastTimestamp": last,
            "count": self.count,
        })
    }
}

pub(super) async fn write(client: &Client, event: &Value) -> Result<()> {
    let [namespace, name] = ["namespace", "name"].map(|key| event["metadata"][key].as_str());
    let collection = sources::events().within(namespace).collection("v1");
    let params = PatchParams::apply(COMPONENT).force();
    let request = collection.patch(name.unwrap_or_default(), &params, &Patch::Apply(event))?;
    let answer = tokio::time::timeout(WRITE, client.request::<Value>(request)).await;
    answer.context("the API server gave no answer")?.map(drop).map_err(|it| anyhow!(describe(it)))
}
