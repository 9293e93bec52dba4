use std::sync::{Arc, OnceLock};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use slicegate_kit::object::non_empty;
use slicegate_kit::{FieldPath, Finding, GroupVersionKind};
use slicegate_workloads::{display_name, referred_types};

use crate::chain::Chain;
use crate::evaluator::Evaluator;
use crate::glances::Glances;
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
    object: Value,
    is_changed: bool,
    /// Of a changed object. Few are asked for it, so it is parsed from the request when they are.
    original: OnceLock<Value>,
    /// Where the object is in its manifest.
    pub root: FieldPath,
    /// Why an object that concerns TPUs was not checked.
    pub gap: Option<Finding>,
}

impl Judgement {
    pub(crate) fn unjudged(request: AdmissionRequest, object: Value) -> Self {
        let (outcome, original, root) = Default::default();
        Self { request, outcome, object, is_changed: false, original, root, gap: None }
    }

    pub(crate) async fn by(
        chain: &Chain<impl Evaluator>,
        request: AdmissionRequest,
        object: Value,
        glances: &mut Glances,
    ) -> Result<Self> {
        let (outcome, object) = chain.admit_and_edit(&request, object, glances).await?;
        let is_changed = outcome.allowed() && outcome.patches().next().is_some();
        Ok(Self { outcome, is_changed, ..Self::unjudged(request, object) })
    }

    /// Before mutation.
    pub fn original(&self) -> &Value {
        match self.is_changed {
            true => self.original.get_or_init(|| self.request.object().unwrap_or_default()),
            false => &self.object,
        }
    }

    pub fn kind(&self) -> &str {
        &self.request.kind.kind
    }

    pub fn namespace(&self) -> Option<&str> {
        let asked = self.request.namespace.as_deref().filter(|name| !name.is_empty());
        let own = asked.or_else(|| non_empty(&self.original()["metadata"]["namespace"]));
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
        &self.object
    }

    pub(crate) fn into_object(self) -> Value {
        self.object
    }

    pub fn is_changed(&self) -> bool {
        self.is_changed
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_that_workloads_refer_to_states_its_own_scope() {
        let kinds = ["ClusterTrainingRuntime", "TrainingRuntime"];
        let of = |group: &str| kinds.map(|kind| is_namespaced(&GroupVersionKind::new(group, kind)));
        assert_eq!(of("trainer.kubeflow.org/v1alpha1"), [false, true]);
        assert_eq!(of("example.com/v1"), [true, true]);
    }
}
