use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use slicegate_kit::names::is_dns_label;

use crate::resources;

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// The namespace that Katib runs in. It holds `katib-config`.
    pub(crate) katib_namespace: String,
    /// Where collectors report, as `host:port`. If empty, `katib-db-manager.<katibNamespace>:6789`.
    db_manager_address: String,
    /// Collectors, written like `runtime.metricsCollectors` in `katib-config`. If any is given,
    /// that ConfigMap is not read.
    pub(crate) collectors: Vec<Collector>,
    /// Whether the collector gets the primary container's security context. If unset,
    /// `init.controller.injectSecurityContext` in `katib-config` decides.
    pub(crate) inject_security_context: Option<bool>,
    /// `argv` passes arguments as written. `join` joins them with spaces for the shell to split,
    /// as Katib does. The pod annotation `slicegate.io/katib-wrapping` overrides it.
    pub(crate) wrapping: Wrapping,
    /// The `entrypoint` and `cmd` of images, for containers with no `command`. A key without tag
    /// or digest stands for every version.
    pub(crate) image_commands: BTreeMap<String, ImageCommand>,
    /// Whether to ask the registry for the command of an image that `imageCommands` lacks.
    pub(crate) image_lookup: bool,
    /// The kinds of owner that are read on the way from a pod to its Trial.
    pub(crate) owner_kinds: Vec<OwnerKind>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Collector {
    /// Such as `StdOut`, `File` or `TensorFlowEvent`. The last entry of a kind wins.
    pub kind: String,
    pub image: String,
    /// `IfNotPresent` unless it is `Always` or `Never`.
    #[serde(default)]
    pub image_pull_policy: String,
    /// `requests` and `limits`. An amount of -1 removes a default.
    #[serde(default)]
    pub resources: Map<String, Value>,
    /// Whether the collector waits for every container of the pod, or only the primary one.
    pub wait_all_processes: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Wrapping {
    Argv,
    Join,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ImageCommand {
    pub entrypoint: Vec<String>,
    pub cmd: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct OwnerKind {
    pub api_version: String,
    pub kind: String,
}

/// What stock Katib runs, and JobSet, which stands between a TrainJob and its Jobs.
const STOCK_OWNER_KINDS: [(&str, &str); 7] = [
    ("batch/v1", "Job"),
    ("kubeflow.org/v1", "TFJob"),
    ("kubeflow.org/v1", "PyTorchJob"),
    ("kubeflow.org/v1", "MPIJob"),
    ("kubeflow.org/v1", "XGBoostJob"),
    ("trainer.kubeflow.org/v1alpha1", "TrainJob"),
    ("jobset.x-k8s.io/v1alpha2", "JobSet"),
];

/// What Katib's guides add. Most of their pods are no trial's, so a role that may not read them
/// denies nothing.
pub(crate) const OPTIONAL_OWNER_KINDS: [(&str, &str); 6] = [
    ("kubeflow.org/v2beta1", "MPIJob"),
    ("argoproj.io/v1alpha1", "Workflow"),
    ("tekton.dev/v1", "TaskRun"),
    ("tekton.dev/v1", "PipelineRun"),
    ("tekton.dev/v1beta1", "TaskRun"),
    ("tekton.dev/v1beta1", "PipelineRun"),
];

impl Default for Settings {
    fn default() -> Self {
        let owner_kind = |&(api_version, kind): &(&str, &str)| OwnerKind {
            api_version: api_version.into(),
            kind: kind.into(),
        };
        Self {
            katib_namespace: "kubeflow".into(),
            db_manager_address: String::new(),
            collectors: Vec::new(),
            inject_security_context: None,
            wrapping: Wrapping::Argv,
            image_commands: BTreeMap::new(),
            image_lookup: false,
            owner_kinds: STOCK_OWNER_KINDS
                .iter()
                .chain(&OPTIONAL_OWNER_KINDS)
                .map(owner_kind)
                .collect(),
        }
    }
}

impl Settings {
    pub(crate) fn controller_user(&self) -> String {
        format!("system:serviceaccount:{}:katib-controller", self.katib_namespace)
    }

    pub(crate) fn db_manager_address(&self) -> String {
        match self.db_manager_address.as_str() {
            "" => format!("katib-db-manager.{}:6789", self.katib_namespace),
            address => address.into(),
        }
    }
}

impl slicegate_kit::Settings for Settings {
    fn check(&self) -> Result<(), String> {
        if !is_dns_label(&self.katib_namespace) {
            let namespace = &self.katib_namespace;
            return Err(format!("katibNamespace is {namespace:?}, which is not a namespace name"));
        }
        let address = self.db_manager_address();
        let parts = address.rsplit_once(':');
        if !parts.is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok()) {
            return Err(format!("dbManagerAddress is {address:?}, but must be host:port"));
        }
        for (index, collector) in self.collectors.iter().enumerate() {
            if collector.image.trim().is_empty() {
                return Err(format!("collectors[{index}].image is blank"));
            }
            resources::with_defaults(&collector.resources)
                .map_err(|fault| format!("collectors[{index}].{fault}"))?;
        }
        for (image, command) in &self.image_commands {
            if command.entrypoint.is_empty() && command.cmd.is_empty() {
                return Err(format!("imageCommands[{image:?}] has neither entrypoint nor cmd"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_schema_is_current() {
        slicegate_kit::testing::assert_schema_is_current::<super::Settings>(env!(
            "CARGO_MANIFEST_DIR"
        ));
    }
}
