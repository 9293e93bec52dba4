//! What a Trial and its Suggestion ask of a pod.

use std::fmt;

use serde_json::Value;
use slicegate_kit::Finding;
use slicegate_kit::object::label;

use crate::codes::{TRIAL_INVALID, TRIAL_MISSING};
use crate::field::{Field, owners_path};
use crate::metrics_path::MetricsPath;
use crate::namespace::TrialNamespace;
use crate::owners::{API_VERSION, TrialJob, has_uid};

pub const TRIAL_LABEL: &str = "katib.kubeflow.org/trial";
const EXPERIMENT_LABEL: &str = "katib.kubeflow.org/experiment";

/// The labels that the training operators have put on a master pod, newest first.
const ROLE_LABELS: [&str; 4] =
    ["training.kubeflow.org/job-role", "job-role", "tf-job-role", "pytorch-job-role"];

/// Without `runSpec`, which holds the whole job.
const TRIAL_FIELDS: [&str; 5] = [
    "spec.earlyStoppingRules",
    "spec.metricsCollector",
    "spec.objective",
    "spec.primaryContainerName",
    "spec.primaryPodLabels",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CollectorKind<'a> {
    StdOut,
    File,
    TensorFlowEvent,
    Custom,
    Push,
    Other(&'a str),
}

impl<'a> CollectorKind<'a> {
    fn named(name: &'a str) -> Self {
        let known = [Self::StdOut, Self::File, Self::TensorFlowEvent, Self::Custom, Self::Push];
        known.into_iter().find(|kind| kind.name() == name).unwrap_or(Self::Other(name))
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::StdOut => "StdOut",
            Self::File => "File",
            Self::TensorFlowEvent => "TensorFlowEvent",
            Self::Custom => "Custom",
            Self::Push => "Push",
            Self::Other(name) => name,
        }
    }
}

pub struct Trial {
    pub name: String,
    title: String,
    json: Value,
}

pub struct Suggestion {
    pub experiment: String,
    /// The name of its Service and of its volume claim.
    pub resource_name: String,
    pub namespace: String,
    /// Where the primary container shares files with the algorithm.
    pub trial_dir: Option<String>,
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)
    }
}

impl Trial {
    pub fn read(job: &TrialJob, namespace: TrialNamespace) -> Result<Self, Finding> {
        let (name, title) = (&job.name, format!("Trial {:?}", job.name));
        let fault = match namespace.get(API_VERSION, "Trial", name, &TRIAL_FIELDS)? {
            Some(json) if has_uid(&json, job.trial_uid.as_deref()) => {
                return Ok(Self { name: name.clone(), title, json });
            }
            Some(_) => "was replaced by another of that name".into(),
            None => format!("is not found in namespace {:?}", namespace.name),
        };
        let problem = format!("{} {name:?} belongs to a Trial, but {title} {fault}.", job.kind);
        Err(TRIAL_MISSING
            .error(&owners_path(), problem)
            .with_fix(format!("Delete the {}, or run it without that owner.", job.kind)))
    }

    fn root(&self) -> Field<'_> {
        Field::root(&self.title, TRIAL_INVALID, &self.json)
    }

    pub fn spec(&self, keys: &str) -> Result<Field<'_>, Finding> {
        self.root().key("spec")?.at(keys)
    }

    pub fn labels(&self) -> Result<Vec<(&str, &str)>, Finding> {
        self.root().at("metadata.labels")?.pairs()
    }

    pub fn primary_container(&self) -> Result<&str, Finding> {
        self.spec("primaryContainerName")?.required_text()
    }

    /// `None` if the pod, as it came, is the one whose metrics count.
    pub fn why_not_primary(&self, pod: &Value, job_kind: &str) -> Result<Option<String>, Finding> {
        let wanted = self.spec("primaryPodLabels")?.pairs()?;
        if wanted.is_empty() && matches!(job_kind, "TFJob" | "PyTorchJob") {
            let is_master = ROLE_LABELS.iter().any(|key| label(pod, key) == Some("master"));
            return Ok((!is_master).then(|| {
                format!(
                    "{self} has no primaryPodLabels, and the pod is not the {job_kind}'s master"
                )
            }));
        }
        // On a second pass, a label that the Trial has too may be the first pass's copy.
        let second_pass = label(pod, TRIAL_LABEL) == Some(&self.name);
        let lacking = wanted.iter().find(|&&(key, value)| {
            let copied = second_pass && label(&self.json, key) == Some(value);
            copied || label(pod, key) != Some(value)
        });
        Ok(lacking.map(|(key, value)| {
            format!("the pod lacks the label {key}={value} from the primaryPodLabels of {self}")
        }))
    }

    pub fn collector_is_none(&self) -> bool {
        self.json["spec"]["metricsCollector"]["collector"]["kind"] == "None"
    }

    pub fn collector_kind(&self) -> Result<CollectorKind<'_>, Finding> {
        self.spec("metricsCollector.collector.kind")?.required_text().map(CollectorKind::named)
    }

    pub fn custom_collector(&self) -> Result<&Value, Finding> {
        let container = self.spec("metricsCollector.collector.customCollector")?;
        container.map()?.ok_or_else(|| container.missing())?;
        container.key("name")?.required_text()?;
        Ok(container.value)
    }

    pub fn sidecar_name(&self, kind: CollectorKind) -> Result<&str, Finding> {
        Ok(match kind {
            CollectorKind::StdOut | CollectorKind::File => "metrics-logger-and-collector",
            CollectorKind::Custom => self.custom_collector()?["name"].as_str().unwrap_or_default(),
            _ => "metrics-collector",
        })
    }

    pub fn metrics_path(&self, kind: CollectorKind) -> Result<Option<MetricsPath>, Finding> {
        let source = self.spec("metricsCollector.source.fileSystemPath")?;
        let path = source.key("path")?;
        let read = match kind {
            CollectorKind::StdOut => return Ok(Some(MetricsPath::standard_output())),
            CollectorKind::File => MetricsPath::file,
            CollectorKind::TensorFlowEvent => MetricsPath::folder,
            CollectorKind::Custom if path.text()?.is_empty() => return Ok(None),
            CollectorKind::Custom if source.key("kind")?.text()? == "File" => MetricsPath::file,
            CollectorKind::Custom => MetricsPath::folder,
            _ => return Ok(None),
        };
        let text = path.required_text()?;
        read(text).map(Some).map_err(|fault| {
            let fix = "Use an absolute path below a folder of its own, such as /var/log/katib.";
            path.fault(&format!("is {text:?}, which {fault}")).with_fix(fix)
        })
    }

    pub fn stop_rules(&self) -> Result<Vec<Field<'_>>, Finding> {
        self.spec("earlyStoppingRules")?.items()
    }

    pub fn suggestion(&self, namespace: TrialNamespace) -> Result<Suggestion, Finding> {
        let name = self.root().at("metadata.labels")?.key(EXPERIMENT_LABEL)?.required_text()?;
        let title = format!("Suggestion {name:?}");
        let Some(json) = namespace.get(API_VERSION, "Suggestion", name, &["spec.algorithm"])?
        else {
            let problem = format!(
                "{title}, which {self} needs, is not found in namespace {:?}.",
                namespace.name
            );
            return Err(TRIAL_MISSING
                .error(&owners_path(), problem)
                .with_fix(format!("Check that Experiment {name:?} is still running.")));
        };
        let algorithm = Field::root(&title, TRIAL_INVALID, &json).at("spec.algorithm")?;
        let mut trial_dir = None;
        for setting in algorithm.key("algorithmSettings")?.items()? {
            if trial_dir.is_none() && setting.value["name"] == "suggestion_trial_dir" {
                trial_dir = Some(setting.key("value")?.text()?).filter(|dir| !dir.is_empty());
            }
        }
        Ok(Suggestion {
            experiment: name.into(),
            resource_name: format!("{name}-{}", algorithm.key("algorithmName")?.required_text()?),
            namespace: namespace.name.into(),
            trial_dir: trial_dir.map(Into::into),
        })
    }
}
