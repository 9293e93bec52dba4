//! A read-only API server for fixed objects. A real one would give them new UIDs, refuse the
//! malformed ones and drop their `deletionTimestamp`, and the hosts would see different contexts.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use slicegate::engine::ResourceKind;
use slicegate_harness::{Scratch, runtime};
use slicegate_kit::selector::Selector;
use tokio::task::JoinHandle;

/// Beside the kinds whose names begin with "Cluster".
const CLUSTER_SCOPED: [&str; 4] = ["ComputeClass", "Namespace", "Node", "ResourceFlavor"];

pub struct FakeApi {
    pub kubeconfig: PathBuf,
    content: Arc<Content>,
    server: JoinHandle<std::io::Result<()>>,
    _files: Scratch,
}

struct Content {
    kinds: HashSet<ResourceKind>,
    objects: Mutex<Vec<Value>>,
}

impl FakeApi {
    /// Objects get a name and a namespace, and replace each other, as in our host's `FileContext`.
    pub fn hold(&self, given: &[Value]) {
        let mut objects = HashMap::new();
        for (index, mut object) in given.iter().cloned().enumerate() {
            let metadata = &mut object["metadata"];
            for (key, default) in [("namespace", "default".into()), ("name", format!("new{index}"))]
            {
                if metadata[key].as_str().is_none_or(str::is_empty) {
                    metadata[key] = json!(default);
                }
            }
            let place = [metadata["namespace"].clone(), metadata["name"].clone()];
            objects.insert((place, object["kind"].clone(), object["apiVersion"].clone()), object);
        }
        *self.content.objects.lock().unwrap() = objects.into_values().collect();
    }

    pub fn start(kinds: HashSet<ResourceKind>) -> Self {
        let content = Arc::new(Content { kinds, objects: Mutex::default() });
        let listener = runtime().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let config = json!({
            "clusters": [{"name": "fake", "cluster": {"server": url}}],
            "users": [{"name": "fake", "user": {}}],
            "contexts": [{"name": "fake", "context": {"cluster": "fake", "user": "fake"}}],
            "current-context": "fake",
        });
        let router = Router::new().fallback(answer).with_state(content.clone());
        let (server, files) =
            (runtime().spawn(axum::serve(listener, router).into_future()), Scratch::new());
        Self {
            kubeconfig: files.write("kubeconfig", config.to_string()),
            content,
            server,
            _files: files,
        }
    }
}

impl Drop for FakeApi {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn answer(
    State(content): State<Arc<Content>>,
    Query(query): Query<HashMap<String, String>>,
    uri: Uri,
) -> Response {
    if query.contains_key("watch") {
        let silence = futures::stream::pending::<Result<Bytes, Infallible>>();
        return Body::from_stream(silence).into_response();
    }
    let text = |key| query.get(key).map_or("", String::as_str);
    let labels = Selector::labels(text("labelSelector")).unwrap();
    let fields = Selector::fields(text("fieldSelector")).unwrap();
    let selects = |object: &Value| labels.matches_labels(object) && fields.matches_fields(object);
    let missing =
        json!({"status": "Failure", "reason": "NotFound", "message": "none", "code": 404});
    match content.read(uri.path(), selects) {
        Some(found) => Json(found).into_response(),
        None => (StatusCode::NOT_FOUND, Json(missing)).into_response(),
    }
}

impl Content {
    /// Each kind is its own plural.
    fn read(&self, path: &str, selects: impl Fn(&Value) -> bool) -> Option<Value> {
        let path = path.strip_prefix("/api/").or(path.strip_prefix("/apis/"))?;
        // A path with no namespace goes from the version to the kind, and here has an empty one.
        let everywhere = path.find(char::is_uppercase).map(|kind| path.split_at(kind - 1));
        let (api_version, rest) =
            path.split_once("/namespaces/").or(everywhere).unwrap_or((path, ""));
        let mut parts = rest.split('/');
        let (Some(namespace), Some(kind)) = (parts.next(), parts.next()) else {
            let kinds = self.kinds.iter().filter(|kind| kind.api_version == api_version);
            let resources = kinds.map(|ResourceKind { kind, .. }| {
                let namespaced = !kind.starts_with("Cluster") && !CLUSTER_SCOPED.contains(&&**kind);
                json!({"name": kind, "kind": kind, "singularName": "", "namespaced": namespaced, "verbs": []})
            });
            return Some(
                json!({"groupVersion": api_version, "resources": Value::from_iter(resources)}),
            );
        };
        let objects = self.objects.lock().unwrap();
        let mut objects = objects.iter().filter(|object| {
            object["apiVersion"] == api_version
                && object["kind"] == kind
                && (namespace.is_empty() || object["metadata"]["namespace"] == namespace)
                && selects(object)
        });
        match parts.next() {
            Some(name) => objects.find(|object| object["metadata"]["name"] == name).cloned(),
            None => Some(json!({
                "metadata": {"resourceVersion": "1"},
                "items": Value::from_iter(objects.cloned()),
            })),
        }
    }
}
