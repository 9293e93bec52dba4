//! Reading and writing objects as JSON values.

use std::fmt;

use serde_json::{Value, json};

use super::Cluster;
use crate::{call_in_time, eventually};

/// A refusal by the API server. `code` is 0 if no answer came.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiError {
    pub code: u16,
    pub message: String,
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for ApiError {}

impl Cluster {
    /// Any call as the administrator. `Null` sends no body, and a PATCH is a merge patch.
    pub fn request(&self, method: &str, path: &str, body: &Value) -> Result<Value, ApiError> {
        let format = if method == "PATCH" { "merge-patch+json" } else { "json" };
        self.send(method, path, format, body)
    }

    /// The objects of one kind in a namespace. An empty namespace means the whole cluster.
    pub fn objects(&self, api_version: &str, kind: &str, namespace: &str) -> Objects<'_> {
        let root = if api_version.contains('/') { "apis" } else { "api" };
        let root = format!("/{root}/{api_version}");
        let key = (api_version.to_owned(), kind.to_owned());
        let known = self.resources.lock().expect("a plain map").get(&key).cloned();
        let (plural, namespaced) = known.unwrap_or_else(|| self.discover(&root, kind));
        self.resources.lock().expect("a plain map").insert(key, (plural.clone(), namespaced));
        let path = if namespaced && !namespace.is_empty() {
            format!("{root}/namespaces/{namespace}/{plural}")
        } else {
            format!("{root}/{plural}")
        };
        Objects { cluster: self, path }
    }

    pub fn pods(&self, namespace: &str) -> Objects<'_> {
        self.objects("v1", "Pod", namespace)
    }

    /// Creates `object`, in `default` if it names no namespace, and returns it as stored.
    #[track_caller]
    pub fn create(&self, object: &Value) -> Value {
        expect(call_in_time(|| self.try_create(object)))
    }

    pub fn try_create(&self, object: &Value) -> Result<Value, ApiError> {
        self.request("POST", &self.home_of(object).path, object)
    }

    /// What [`Self::try_create`] would return. Nothing is stored.
    pub fn dry_run(&self, object: &Value) -> Result<Value, ApiError> {
        self.request("POST", &format!("{}?dryRun=All", self.home_of(object).path), object)
    }

    /// Creates or updates `object` by server-side apply, which refuses unknown fields.
    #[track_caller]
    pub fn apply(&self, object: &Value) -> Value {
        expect(call_in_time(|| self.try_apply(object)))
    }

    pub fn try_apply(&self, object: &Value) -> Result<Value, ApiError> {
        let name = object["metadata"]["name"].as_str().expect("metadata.name");
        let path = format!("{}/{name}?fieldManager=test&force=true", self.home_of(object).path);
        self.send("PATCH", &path, "apply-patch+yaml", object)
    }

    fn home_of(&self, object: &Value) -> Objects<'_> {
        let text = |key| object[key].as_str().unwrap_or_else(|| panic!("no {key} in {object}"));
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        self.objects(text("apiVersion"), text("kind"), namespace)
    }

    fn discover(&self, root: &str, kind: &str) -> (String, bool) {
        eventually(&format!("{root} serves {kind}"), || {
            let list = self.request("GET", root, &Value::Null).ok()?;
            list["resources"].as_array()?.iter().find_map(|resource| {
                let name = resource["name"].as_str().filter(|name| !name.contains('/'))?;
                (resource["kind"] == kind).then(|| (name.into(), resource["namespaced"] == true))
            })
        })
    }

    fn send(
        &self,
        method: &str,
        path: &str,
        format: &str,
        body: &Value,
    ) -> Result<Value, ApiError> {
        let (token, format) = (format!("Bearer {}", self.token), format!("application/{format}"));
        let headers = [("authorization", &*token), ("content-type", &*format)];
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let reply = self.http.send(method, &format!("{}{path}", self.url()), &headers, body);
        let reply = reply.map_err(|message| ApiError { code: 0, message })?;
        let value = serde_json::from_str(&reply.body).unwrap_or_else(|_| json!(reply.body));
        if reply.status < 300 {
            return Ok(value);
        }
        let message = value["message"].as_str().unwrap_or(&reply.body).to_owned();
        Err(ApiError { code: reply.status, message })
    }
}

/// See [`Cluster::objects`].
#[derive(Clone)]
pub struct Objects<'a> {
    cluster: &'a Cluster,
    path: String,
}

impl Objects<'_> {
    /// The collection's path, for [`Cluster::request`].
    pub fn path(&self) -> &str {
        &self.path
    }

    #[track_caller]
    pub fn get(&self, name: &str) -> Option<Value> {
        found(self.call("GET", name, &Value::Null))
    }

    #[track_caller]
    pub fn list(&self) -> Vec<Value> {
        self.select("")
    }

    /// The objects that match a label selector.
    #[track_caller]
    pub fn select(&self, selector: &str) -> Vec<Value> {
        let selector: String = selector.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let path = format!("{}?labelSelector={selector}", self.path);
        // A list gets a 429 while the API server fills its cache of the kind.
        let mut list = expect(eventually("the API server takes lists", || {
            match self.cluster.request("GET", &path, &Value::Null) {
                Err(error) if error.code == 429 => Err(error),
                other => Ok(other),
            }
        }));
        let kind = json!(list["kind"].as_str().and_then(|kind| kind.strip_suffix("List")));
        let Value::Array(mut items) = list["items"].take() else { return Vec::new() };
        for item in &mut items {
            item["apiVersion"] = list["apiVersion"].clone();
            item["kind"] = kind.clone();
        }
        items
    }

    /// Applies a JSON merge patch.
    #[track_caller]
    pub fn patch(&self, name: &str, patch: &Value) -> Value {
        expect(call_in_time(|| self.try_patch(name, patch)))
    }

    pub fn try_patch(&self, name: &str, patch: &Value) -> Result<Value, ApiError> {
        self.call("PATCH", name, patch)
    }

    /// Merges `status` into the object's status.
    #[track_caller]
    pub fn patch_status(&self, name: &str, status: &Value) -> Value {
        self.patch(&format!("{name}/status"), &json!({"status": status}))
    }

    /// Deletes the object, if it exists.
    #[track_caller]
    pub fn delete(&self, name: &str) {
        found(self.call("DELETE", name, &json!({"propagationPolicy": "Background"})));
    }

    /// Deletes a pod without a grace period, as a kubelet does once the containers have stopped.
    #[track_caller]
    pub fn delete_now(&self, name: &str) {
        found(self.call("DELETE", name, &json!({"gracePeriodSeconds": 0})));
    }

    #[track_caller]
    pub fn delete_all(&self) {
        let options = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
        expect(self.cluster.request("DELETE", &self.path, &options));
    }

    fn call(&self, method: &str, name: &str, body: &Value) -> Result<Value, ApiError> {
        self.cluster.request(method, &format!("{}/{name}", self.path), body)
    }
}

#[track_caller]
fn found(result: Result<Value, ApiError>) -> Option<Value> {
    match result {
        Err(ApiError { code: 404, .. }) => None,
        other => Some(expect(other)),
    }
}

#[track_caller]
fn expect(result: Result<Value, ApiError>) -> Value {
    match result {
        Ok(value) => value,
        Err(error) => panic!("the API server answered {error}"),
    }
}
