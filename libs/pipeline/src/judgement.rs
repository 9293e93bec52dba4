use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use slicegate_kit::object::non_empty;
use slicegate_kit::{FieldPath, Finding, GroupVersionKind};
use slicegate_workloads::{display_name, referred_types};

use crate::chain::Chain;
use crate::evaluator::Evaluator;
use crate::outcome::Outcome;
use crate::request::AdmissionRequest;

/// Files do not tell which kinds have no namespace. These are the ones that charts commonly hold.
const CLUSTER_WIDE_KINDS: [&str; 15] = [
    "APIService",
    "CSIDriver",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingWebhookConfiguration",
];

pub(crate) fn is_namespaced(kind: &GroupVersionKind) -> bool {
    let is_built_in = kind.group.is_empty() || kind.group.ends_with(".k8s.io");
    let is_custom = (&*kind.group, &*kind.kind) == ("kuscia.secretflow", "TaskResourceGroup")
        || referred_types().any(|known| {
            !known.is_namespaced
                && known.kind == kind.kind
                && GroupVersionKind::new(known.api_versions[0], known.kind).group == kind.group
        });
    !(is_custom || is_built_in && CLUSTER_WIDE_KINDS.contains(&kind.kind.as_str()))
}

/// One object, and what the policies made of it.
pub struct Judgement {
    request: AdmissionRequest,
    pub outcome: Outcome,
    pub original: Value,
    changed: Option<Value>,
    /// Where the object is in its manifest.
    pub root: FieldPath,
    /// Why an object that concerns TPUs was not checked.
    pub gap: Option<Finding>,
}

impl Judgement {
    pub(crate) fn unjudged(request: AdmissionRequest, original: Value) -> Self {
        let (outcome, root) = Default::default();
        Self { request, outcome, original, changed: None, root, gap: None }
    }

    pub(crate) async fn by(
        chain: &Chain<impl Evaluator>,
        request: AdmissionRequest,
        original: Value,
    ) -> Result<Self> {
        let (outcome, changed) = chain.admit_and_edit(&request, &original).await?;
        Ok(Self { outcome, changed, ..Self::unjudged(request, original) })
    }

    pub fn kind(&self) -> &str {
        &self.request.kind.kind
    }

    pub fn namespace(&self) -> Option<&str> {
        let asked = self.request.namespace.as_deref().filter(|name| !name.is_empty());
        let own = asked.or(non_empty(&self.original["metadata"]["namespace"]));
        own.filter(|_| is_namespaced(&self.request.kind))
    }

    pub fn name(&self) -> &str {
        match display_name(self.object()) {
            "" => self.request.name.as_deref().unwrap_or_default(),
            name => name,
        }
    }

    /// After mutation. Null for a DELETE.
    pub fn object(&self) -> &Value {
        self.changed.as_ref().unwrap_or(&self.original)
    }

    pub(crate) fn into_object(self) -> Value {
        self.changed.unwrap_or(self.original)
    }

    pub fn is_changed(&self) -> bool {
        self.changed.is_some()
    }

    /// Each with its policy's name.
    pub fn findings(&self) -> impl Iterator<Item = (&Arc<str>, &Finding)> {
        let verdicts = self.outcome.verdicts.iter();
        verdicts.flat_map(|verdict| verdict.findings.iter().map(|each| (&verdict.policy, each)))
    }

    /// The policies that looked at the object. With none, "admitted" says nothing about it.
    pub fn checked_by(&self) -> impl Iterator<Item = &str> {
        let verdicts = self.outcome.verdicts.iter();
        verdicts.filter(|verdict| verdict.has_checked()).map(|verdict| &*verdict.policy)
    }

    pub fn is_checked(&self) -> bool {
        self.checked_by().next().is_some()
    }

    pub fn review(&self) -> impl Serialize {
        self.outcome.review(&self.request)
    }
}
