//! The RayCluster behind a Ray resource.

use serde_json::{Value, json};
use slicegate_kit::object::non_empty;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::{keys, names};

use crate::codes::MISSING_FIELD;
use crate::identity::{generated_name, uid};

#[derive(Debug)]
pub(super) struct Cluster {
    pub object: Value,
    pub name: String,
    pub namespace: String,
    pub is_for_service: bool,
}

impl Cluster {
    pub fn new(
        owner: &Value,
        spec: &Value,
        namespace: &str,
        infix: Option<&str>,
    ) -> Result<Self, Finding> {
        let metadata = &owner["metadata"];
        let namespace = non_empty(&metadata["namespace"]).unwrap_or(namespace).to_owned();
        let generated = || Some(generated_name(non_empty(&metadata["generateName"])?, 0));
        let name = non_empty(&metadata["name"]).map(String::from).or_else(generated);
        let mut name = name.ok_or_else(|| {
            MISSING_FIELD.error(&FieldPath::new("/metadata/name"), "metadata.name is not set.")
        })?;
        if let Some(infix) = infix {
            name = generated_name(&format!("{name}{infix}"), 0);
        }
        let own_uid = non_empty(&metadata["uid"]).filter(|_| infix.is_none());
        let mut object = json!({
            "apiVersion": "ray.io/v1",
            "kind": "RayCluster",
            "metadata": {
                "name": name,
                "namespace": namespace,
                "uid": own_uid.map_or_else(|| uid(&namespace, &name), String::from),
            },
            "spec": spec,
        });
        for key in ["labels", "annotations"].into_iter().filter(|key| metadata[key].is_object()) {
            object["metadata"][key] = metadata[key].clone();
        }
        Ok(Self { object, name, namespace, is_for_service: owner["kind"] == "RayService" })
    }

    pub fn spec(&self) -> &Value {
        &self.object["spec"]
    }

    pub fn head_service(&self) -> String {
        let own = non_empty(&self.spec()["headGroupSpec"]["headService"]["metadata"]["name"]);
        own.map_or_else(|| format!("{}-head-svc", self.name), String::from)
    }

    pub fn head_host(&self) -> String {
        format!("{}.{}.svc.cluster.local", self.head_service(), self.namespace)
    }

    pub fn head_port(&self) -> &str {
        non_empty(&self.spec()["headGroupSpec"]["rayStartParams"]["port"]).unwrap_or("6379")
    }

    pub fn head_address(&self) -> String {
        format!("{}:{}", self.head_host(), self.head_port())
    }

    pub fn owner_reference(&self) -> Value {
        json!({
            "apiVersion": "ray.io/v1",
            "kind": "RayCluster",
            "name": self.name,
            "uid": self.object["metadata"]["uid"],
            "controller": true,
            "blockOwnerDeletion": true,
        })
    }

    pub fn headless_service(&self) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {
                "name": names::headless_service(&self.name),
                "namespace": self.namespace,
                "labels": {"ray.io/headless-worker-svc": self.name},
                "ownerReferences": [self.owner_reference()],
            },
            "spec": {
                "type": "ClusterIP",
                "clusterIP": "None",
                "publishNotReadyAddresses": true,
                "selector": {keys::RAY_CLUSTER: self.name, keys::RAY_NODE_TYPE: "worker"},
            },
        })
    }
}
