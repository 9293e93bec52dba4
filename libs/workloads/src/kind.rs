//! What each kind of workload has to say of itself.

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::{Context, Finding};

use crate::member::Member;
use crate::plan::{Plan, PlanOptions};
use crate::workload::Workload;
use crate::wrapper::Parts;

/// A type of object that is a workload, and all that holds for every object of it. What differs
/// from one object to the next is in its [`Workload`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkloadType {
    /// The version to write today. Any version of the group is read.
    pub api_version: &'static str,
    /// Other versions that the webhook is registered for.
    pub older_versions: &'static [&'static str],
    pub kind: &'static str,
    /// The plural, as in the API's paths.
    pub resource: &'static str,
    /// All that is read of it. A dump keeps this, and nothing else.
    pub fields: &'static [ReadFields],
    /// The types of object that it takes parts of its spec from.
    pub refers_to: &'static [Referred],
    /// The workloads that it makes, and that its pods name in its place: each kind, with what
    /// follows its own name in theirs. `?` stands for any one character.
    pub makes: &'static [(&'static str, &'static str)],
    /// What it makes needs no check of its own.
    pub accounts_for_parts: bool,
    /// Its pods name it, and not the Job or StatefulSet in between.
    pub hides_parts: bool,
    /// It has no slices of its own, only runs that have some.
    pub is_schedule: bool,
    /// Its controller brings images, so a manifest without any is whole.
    pub has_default_images: bool,
    /// It has the subresource `scale`.
    pub is_scalable: bool,
    pub peers: Joining,
    /// A pod that has succeeded is not replaced.
    pub runs_to_completion: bool,
    pub restart: Restart,
    /// The labels in which all its pods have its name.
    pub name_labels: &'static [&'static str],
    /// The annotation that gives each of its slices a node pool.
    pub exclusive_key: Option<&'static str>,
    /// What people call its controller.
    pub controller: &'static str,
}

/// What joins a kind's pods into slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joining {
    /// Nothing: its pods know nothing of each other.
    Apart,
    ByController,
    /// The tpu-pod policy, or the Go webhook, which writes each pod's place into it.
    ByWebhook,
}

/// How a slice gets new pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restart {
    /// Nothing is known to make them again.
    Unknown,
    /// Delete its pods.
    Pods,
    /// Delete its pods, each of which counts as a failure.
    CountedPods,
    /// Delete the object of this kind that owns its pods.
    Owner(&'static str),
}

/// Paths with white space between them, in which lists need no index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadFields {
    /// All the paths start here.
    pub below: &'static str,
    /// These hold no free text.
    pub values: &'static str,
    /// Of these, it only matters that they are set.
    pub marks: &'static str,
    /// Objects with a pod's `metadata` and `spec`.
    pub templates: &'static str,
    pub pod_specs: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Referred {
    /// The newest first.
    pub api_versions: &'static [&'static str],
    pub kind: &'static str,
    pub resource: &'static str,
    pub is_namespaced: bool,
    pub fields: &'static [ReadFields],
}

impl ReadFields {
    pub const SPEC: Self =
        Self { below: "spec", values: "", marks: "", templates: "", pod_specs: "" };

    pub(crate) const fn below(self, below: &'static str) -> Self {
        Self { below, ..self }
    }
}

impl WorkloadType {
    /// The facts of a kind that nothing is known of.
    pub(crate) const UNKNOWN: Self = Self::new("", "", "");

    pub(crate) const fn new(
        api_version: &'static str,
        kind: &'static str,
        resource: &'static str,
    ) -> Self {
        Self {
            api_version,
            older_versions: &[],
            kind,
            resource,
            fields: &[],
            refers_to: &[],
            makes: &[],
            accounts_for_parts: true,
            hides_parts: false,
            is_schedule: false,
            has_default_images: false,
            is_scalable: false,
            peers: Joining::Apart,
            runs_to_completion: false,
            restart: Restart::Unknown,
            name_labels: &[],
            exclusive_key: None,
            controller: kind,
        }
    }

    /// Whether `object`, or an owner reference, is of this type.
    pub fn is_type_of(&self, object: &Value) -> bool {
        is_of(self.api_version, self.kind, object)
    }

    pub fn versions(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.api_version).chain(self.older_versions.iter().copied())
    }

    /// Whether its object `name` would give that kind and name to a workload that it makes.
    pub fn would_make(&self, name: &str, kind: &str, other: &str) -> bool {
        let Some(ending) = other.strip_prefix(name) else { return false };
        let fits = |pattern: &str| {
            pattern.len() == ending.len()
                && pattern
                    .bytes()
                    .zip(ending.bytes())
                    .all(|(a, b)| a == b || a == b'?' && b != b'-')
        };
        self.makes.iter().any(|(made, pattern)| *made == kind && fits(pattern))
    }
}

impl Referred {
    pub fn is_type_of(&self, object: &Value) -> bool {
        is_of(self.api_versions[0], self.kind, object)
    }
}

fn is_of(api_version: &str, kind: &str, object: &Value) -> bool {
    let group = |version: &'_ str| version.rfind('/').map_or(0, |slash| slash + 1);
    let its = object["apiVersion"].as_str().unwrap_or_default();
    object["kind"] == kind && api_version[..group(api_version)] == its[..group(its)]
}

/// These are functions and not a table, so that a module links only the answers that it asks for.
/// A kind that only makes other workloads implements [`Wrapper`](crate::wrapper::Wrapper) instead.
pub(crate) trait Kind {
    const TYPES: &[WorkloadType];

    /// The other objects that `read` and `plan` will get from their context.
    fn references(_object: &Value, _namespace: &str) -> Vec<Get> {
        Vec::new()
    }

    fn parts(_object: &Value, _namespace: &str, _: &dyn Context) -> Option<Result<Parts, Finding>> {
        None
    }

    fn read<'a>(object: &'a Value, context: &dyn Context) -> Result<Workload<'a>, Finding>;

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding>;

    /// The name of the workload of this kind that `object` shows by its labels to be a part of.
    fn maker_named_by(_object: &Value) -> Option<&str> {
        None
    }

    /// `None` for a pod that is not of this kind, or that a kind further down the list accounts for.
    fn member(_pod: &Value) -> Option<Member<'_>> {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::facts_of;

    #[test]
    fn a_name_that_only_starts_alike_is_not_made() {
        let makes = |name| facts_of("RayJob").would_make("run1", "RayCluster", name);
        assert!(makes("run1-abcde") && makes("run1-raycluster-abcde"));
        assert!(!makes("run10-abcde") && !makes("run1-b-abcde") && !makes("run1-a-bcd"));
    }
}
