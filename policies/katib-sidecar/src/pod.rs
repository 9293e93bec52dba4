//! The edits to the pod. Each adds at the end of its list, and refuses to make the pod invalid.

use serde_json::{Value, json};
use slicegate_kit::object::{items, label, list_at, set_label};
use slicegate_kit::{FieldPath, Finding};

use crate::field::Field;
use crate::hugging_face;
use crate::metrics_path::clean;
use crate::trial::{Suggestion, TRIAL_LABEL, Trial};

const TRIAL_ENV: &str = "KATIB_TRIAL_NAME";
const METRICS_VOLUME: &str = "metrics-volume";
const SUGGESTION_VOLUME: &str = "suggestion-volume";

/// A pod whose `spec.containers` is a list of maps.
pub struct TrialPod(Value);

impl TrialPod {
    pub fn new(json: Value) -> Result<Self, Finding> {
        for container in Field::pod(&json).at("spec.containers")?.items()? {
            container.key("name")?.text()?;
        }
        Ok(Self(json))
    }

    pub fn json(&self) -> &Value {
        &self.0
    }

    pub fn into_json(self) -> Value {
        self.0
    }

    fn containers(&self) -> &[Value] {
        items(&self.0["spec"]["containers"])
    }

    pub fn container(&self, index: usize) -> &Value {
        &self.containers()[index]
    }

    pub fn container_field(&self, index: usize) -> Result<Field<'_>, Finding> {
        Ok(self.spec("containers")?.items()?.swap_remove(index))
    }

    pub fn container_named(&self, name: &str) -> Option<usize> {
        self.containers().iter().position(|container| container["name"] == name)
    }

    /// Whether this policy, or Katib's own webhook, has injected the pod before.
    pub fn has_collector_of(&self, trial: &Trial) -> bool {
        let name = trial.collector_kind().and_then(|kind| trial.sidecar_name(kind));
        label(&self.0, TRIAL_LABEL) == Some(&trial.name)
            && self.0["spec"]["shareProcessNamespace"] == true
            && name.is_ok_and(|name| self.container_named(name).is_some())
    }

    /// Lists names only: a container's env may be secret.
    pub fn lacks_primary_container(&self, trial: &Trial) -> Result<Finding, Finding> {
        let names: Vec<_> = self.containers().iter().filter_map(|c| c["name"].as_str()).collect();
        let wanted = trial.primary_container()?;
        let fault = format!("has {names:?}, but the primaryContainerName of {trial} is {wanted:?}");
        let fix =
            "Set primaryContainerName in the Experiment's trialTemplate to the training container.";
        let public = format!("No container has the primaryContainerName of the pod's Trial. {fix}");
        Ok(self.spec("containers")?.fault(&fault).with_fix(fix).withheld_as(&public))
    }

    pub fn add_labels(&mut self, trial: &Trial) -> Result<(), Finding> {
        for (key, value) in trial.labels()? {
            set_label(&mut self.0, key, value)?;
        }
        set_label(&mut self.0, TRIAL_LABEL, &trial.name)
    }

    pub fn add_trial_env(&mut self, container: usize) -> Result<(), Finding> {
        let env = self.container_list(container, "env")?;
        if !env.iter().any(|variable| variable["name"] == TRIAL_ENV) {
            let source = format!("metadata.labels['{TRIAL_LABEL}']");
            env.push(json!({"name": TRIAL_ENV, "valueFrom": {"fieldRef": {"fieldPath": source}}}));
        }
        Ok(())
    }

    /// Gives the sidecar's index.
    pub fn add_sidecar(&mut self, sidecar: Value) -> Result<usize, Finding> {
        self.refuse_name_in("initContainers", &sidecar["name"])?;
        self.append("containers", sidecar)?;
        Ok(self.containers().len() - 1)
    }

    pub fn share_processes(&mut self) -> Result<(), Finding> {
        let host_pid = self.spec("hostPID")?;
        if host_pid.flag()? == Some(true) {
            return Err(host_pid
                .fault("is true, but the collector needs shareProcessNamespace, which excludes it")
                .with_fix("Remove hostPID, or use the collector Push."));
        }
        self.0["spec"]["shareProcessNamespace"] = true.into();
        Ok(())
    }

    pub fn add_suggestion_volume(
        &mut self,
        container: usize,
        folder: &str,
        suggestion: &Suggestion,
        trial: &Trial,
    ) -> Result<(), Finding> {
        let claim = json!({"claimName": suggestion.resource_name});
        self.append("volumes", json!({"name": SUGGESTION_VOLUME, "persistentVolumeClaim": claim}))?;
        let mount = self.mount(container, SUGGESTION_VOLUME, folder)?;
        mount["subPath"] = format!("{}/{}", suggestion.experiment, trial.name).into();
        Ok(())
    }

    pub fn add_metrics_volume(
        &mut self,
        containers: [usize; 2],
        folder: &str,
    ) -> Result<(), Finding> {
        self.append("volumes", json!({"name": METRICS_VOLUME, "emptyDir": {}}))?;
        containers.into_iter().try_for_each(|at| self.mount(at, METRICS_VOLUME, folder).map(drop))
    }

    /// For a container whose arguments no shell will read.
    pub fn unquote_sdk_args(&mut self, container: usize) {
        if let Some(Value::Array(args)) = self.0["spec"]["containers"][container].get_mut("args") {
            hugging_face::unquote(args);
        }
    }

    pub fn set_command(&mut self, container: usize, command: Vec<String>, args: Vec<String>) {
        let container = &mut self.0["spec"]["containers"][container];
        container["command"] = command.into();
        container["args"] = args.into();
    }

    fn mount(
        &mut self,
        container: usize,
        volume: &str,
        folder: &str,
    ) -> Result<&mut Value, Finding> {
        for mount in self.container_field(container)?.key("volumeMounts")?.items()? {
            let path = mount.key("mountPath")?;
            if clean(path.text()?) == clean(folder) {
                return Err(path
                    .fault(&format!("is {}, where Katib's {volume} must be mounted", path.value))
                    .with_fix(
                        "Mount that volume elsewhere, or change the path in the Experiment.",
                    ));
            }
        }
        let mounts = self.container_list(container, "volumeMounts")?;
        Ok(mounts.push_mut(json!({"name": volume, "mountPath": folder})))
    }

    fn append(&mut self, list: &str, item: Value) -> Result<(), Finding> {
        self.refuse_name_in(list, &item["name"])?;
        list_at(&mut self.0, &FieldPath::new("/spec").key(list))?.push(item);
        Ok(())
    }

    fn refuse_name_in(&self, list: &str, name: &Value) -> Result<(), Finding> {
        match self.spec(list)?.items()?.iter().find(|item| item.value["name"] == *name) {
            Some(taken) => Err(taken
                .key("name")?
                .fault(&format!("is {name}, a name that metrics collection needs"))
                .with_fix("Rename it.")),
            None => Ok(()),
        }
    }

    fn spec(&self, key: &str) -> Result<Field<'_>, Finding> {
        Field::pod(&self.0).key("spec")?.key(key)
    }

    fn container_list(&mut self, container: usize, key: &str) -> Result<&mut Vec<Value>, Finding> {
        list_at(&mut self.0, &FieldPath::new("/spec/containers").index(container).key(key))
    }
}
