//! Makes the order of documents irrelevant. `kubectl apply` and Helm create them all within
//! moments, so a workload finds its Service or its runtime wherever that is written.

use std::collections::HashSet;

use serde_json::Value;
use slicegate_kit::object::non_empty;
use slicegate_manifests::Source;

use crate::admitter::{Admitter, Surroundings};
use crate::coverage;
use crate::evaluator::Evaluator;

/// What makes two objects the same one to a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectName {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl<E: Evaluator, S: Surroundings> Admitter<E, S> {
    /// The name of an object that is context from the start. Pods and reviews keep their order, as
    /// a pod's slot depends on the pods before it. A patch is no whole object.
    pub fn foreseeable(&self, object: &Value) -> Option<ObjectName> {
        let kind =
            non_empty(&object["kind"]).filter(|kind| !["Pod", "AdmissionReview"].contains(kind))?;
        let name = ObjectName {
            api_version: non_empty(&object["apiVersion"])?.into(),
            kind: kind.into(),
            namespace: non_empty(&object["metadata"]["namespace"])
                .unwrap_or(self.namespace())
                .into(),
            name: non_empty(&object["metadata"]["name"])?.into(),
        };
        coverage::unrendered(object, &|| false).is_none().then_some(name)
    }

    /// Takes the source's objects to exist. Of several with one name, each holds from where it is
    /// admitted, and the first also above.
    pub fn foresee(&self, source: &Source) {
        let mut seen = HashSet::new();
        for manifest in source.manifests().flatten() {
            if self.foreseeable(&manifest.object).is_some_and(|name| seen.insert(name)) {
                self.remember(manifest.object);
            }
        }
    }
}
