use std::time::Duration;

use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1::Event;
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::{Api, Client};
use serde_json::json;
use tracing::warn;

use crate::notice::{Notice, Subject};

const PARALLEL_WRITES: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(30);

/// Writes the notices as Events. They are in the log already, so a failure is only logged.
pub async fn publish(client: &Client, notices: Vec<Notice>) {
    let writes = stream::iter(notices).for_each_concurrent(PARALLEL_WRITES, |notice| async {
        if let Err(error) = write(client, notice).await {
            warn!(error = error.to_string(), "cannot write an event");
        }
    });
    if tokio::time::timeout(TIMEOUT, writes).await.is_err() {
        warn!("dropped some events: the API server is slow");
    }
}

async fn write(client: &Client, notice: Notice) -> kube::Result<()> {
    let Subject { kind, namespace, name, uid } = notice.subject.unwrap_or_else(|| Subject {
        kind: "Namespace",
        namespace: String::new(),
        name: client.default_namespace().into(),
        uid: String::new(),
    });
    let now = jiff::Timestamp::now();
    let resource = ApiResource::erase::<Event>(&());
    let mut event = DynamicObject::new("", &resource).data(json!({
        "involvedObject":
            {"apiVersion": "v1", "kind": kind, "namespace": namespace, "name": name, "uid": uid},
        "type": if notice.reason.is_warning() { "Warning" } else { "Normal" },
        "reason": notice.reason.name(),
        "message": notice.message,
        "source": {"component": crate::NAME},
        "reportingComponent": crate::NAME,
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }));
    (event.metadata.name, event.metadata.generate_name) = (None, Some(format!("{}-", crate::NAME)));
    // Kubernetes keeps the events of objects that have no namespace in `default`.
    let home = if namespace.is_empty() { "default" } else { &namespace };
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), home, &resource);
    api.create(&PostParams::default(), &event).await.map(drop)
}
