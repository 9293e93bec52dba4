use std::time::Duration;

use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1 as core;
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::{Api, Client};
use prometheus_client::metrics::counter::Counter;
use serde_json::json;
use slicegate_runtime::client::describe;
use tracing::warn;

use crate::event::{ObjectRef, PoolEvent};
use crate::slices::OwnerKind;

const PARALLEL_WRITES: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(30);

/// Writes the events to the API server. They are in the log already, so a failure is only logged.
pub async fn publish(client: &Client, events: Vec<PoolEvent>, errors: &Counter) {
    let writes = stream::iter(events).for_each_concurrent(PARALLEL_WRITES, |event| async {
        if let Err(error) = write(client, event).await {
            errors.inc_by(u64::from(!has_no_namespace(&error)));
            warn!(error = describe(error), "cannot write an event");
        }
    });
    if tokio::time::timeout(TIMEOUT, writes).await.is_err() {
        warn!("dropped some events: the API server is slow");
    }
}

/// A namespace that is gone or going takes no Events, and that is no fault.
fn has_no_namespace(error: &kube::Error) -> bool {
    let kube::Error::Api(status) = error else { return false };
    status.code == 404 || status.message.contains("being terminated")
}

async fn write(client: &Client, event: PoolEvent) -> kube::Result<()> {
    let ObjectRef { kind, namespace, name, uid } = event.subject.unwrap_or_else(|| ObjectRef {
        kind: "Namespace",
        namespace: String::new(),
        name: client.default_namespace().into(),
        uid: String::new(),
    });
    let workload =
        OwnerKind::ALL.map(OwnerKind::facts).into_iter().find(|known| known.kind == kind);
    let version = workload.map_or("v1", |known| known.api_version);
    let now = jiff::Timestamp::now();
    let resource = ApiResource::erase::<core::Event>(&());
    let mut object = DynamicObject::new("", &resource).data(json!({
        "involvedObject":
            {"apiVersion": version, "kind": kind, "namespace": namespace, "name": name, "uid": uid},
        "type": if event.reason.is_warning() { "Warning" } else { "Normal" },
        "reason": event.reason.name(),
        "message": event.message,
        "source": {"component": crate::NAME},
        "reportingComponent": crate::NAME,
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }));
    (object.metadata.name, object.metadata.generate_name) =
        (None, Some(format!("{}-", crate::NAME)));
    // Kubernetes keeps the events of objects that have no namespace in `default`.
    let home = if namespace.is_empty() { "default" } else { &namespace };
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), home, &resource);
    api.create(&PostParams::default(), &object).await.map(drop)
}
