//! One trial in the namespace `lab`: Pod → Job `tune-a1` → Trial `tune-a1`.

use serde_json::{Value, json};
use slicegate_kit::Severity;
use slicegate_kit::object::items;
use wasm_tests::Subject;

use crate::host;

pub const COLLECTOR_IMAGE: &str = "file-metrics-collector:1";

const KATIB_CONFIG: &str = "\
apiVersion: config.kubeflow.org/v1beta1
kind: KatibConfig
runtime:
  metricsCollectors:
    - kind: StdOut
      image: file-metrics-collector:1
    - kind: File
      image: file-metrics-collector:1
    - kind: TensorFlowEvent
      image: tfevent-metrics-collector:1
      resources:
        limits:
          memory: 1Gi
";

/// An object that is null does not exist.
#[derive(Clone)]
pub struct Lab {
    pub pod: Value,
    pub job: Value,
    pub trial: Value,
    pub suggestion: Value,
    pub others: Vec<Value>,
    /// The text in `katib-config`.
    pub config: Option<String>,
    pub katib_namespace: String,
    pub settings: Value,
    pub user: &'static str,
    /// A kind whose reads fail.
    pub unreadable: Option<&'static str>,
    pub read_error: &'static str,
    /// What the registry says of any image.
    pub image_config: Option<Value>,
}

pub struct Outcome {
    pub denial: Option<String>,
    pub warnings: Vec<String>,
    pub notes: String,
    pub pod: Value,
}

pub fn object(api_version: &str, kind: &str, name: &str, owners: &[&Value]) -> Value {
    let owners: Vec<_> = owners.iter().map(|owner| reference(owner)).collect();
    let uid = format!("uid-of-{kind}-{name}");
    let metadata = json!({"namespace": "lab", "name": name, "uid": uid, "ownerReferences": owners});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

pub fn reference(owner: &Value) -> Value {
    let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
    json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid})
}

pub fn primary(pod: &Value) -> &Value {
    items(&pod["spec"]["containers"]).iter().find(|each| each["name"] == "fit").unwrap()
}

pub fn sidecar(pod: &Value) -> &Value {
    items(&pod["spec"]["containers"])[1..].last().expect("a sidecar")
}

pub fn sidecar_args(pod: &Value) -> String {
    let args = items(&sidecar(pod)["args"]).iter().map(|arg| arg.as_str().unwrap());
    args.collect::<Vec<_>>().join(" ")
}

impl Lab {
    pub fn new() -> Self {
        let mut trial = object("kubeflow.org/v1beta1", "Trial", "tune-a1", &[]);
        trial["metadata"]["labels"] = json!({"katib.kubeflow.org/experiment": "tune"});
        trial["spec"] = json!({
            "primaryContainerName": "fit",
            "objective": {"type": "minimize", "objectiveMetricName": "loss", "additionalMetricNames": ["f1"]},
            "metricsCollector": {"collector": {"kind": "StdOut"}},
        });
        let mut suggestion = object("kubeflow.org/v1beta1", "Suggestion", "tune", &[]);
        suggestion["spec"] = json!({"algorithm": {"algorithmName": "tpe"}});
        let pod = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"generateName": "tune-a1-"},
            "spec": {"containers": [{"name": "fit", "image": "fit:1"}]},
        });
        let lab = Self {
            pod,
            job: Value::Null,
            trial,
            suggestion,
            others: Vec::new(),
            config: Some(KATIB_CONFIG.into()),
            katib_namespace: "kubeflow".into(),
            settings: json!({}),
            user: "system:serviceaccount:kube-system:job-controller",
            unreadable: None,
            read_error: "connection refused",
            image_config: None,
        };
        lab.run_by("batch/v1", "Job").running(&["python", "fit.py", "--tag=a b"])
    }

    pub fn run_by(mut self, api_version: &str, kind: &str) -> Self {
        self.job = object(api_version, kind, "tune-a1", &[&self.trial]);
        self.pod["metadata"]["ownerReferences"] = json!([reference(&self.job)]);
        self
    }

    pub fn running(mut self, command: &[&str]) -> Self {
        self.pod["spec"]["containers"][0]["command"] = json!(command);
        self
    }

    pub fn wrapping(mut self, mode: &str) -> Self {
        self.pod["metadata"]["annotations"] = json!({"slicegate.io/katib-wrapping": mode});
        self
    }

    /// An empty `path` is left out.
    pub fn collecting(mut self, kind: &str, path: &str) -> Self {
        let collector = &mut self.trial["spec"]["metricsCollector"];
        collector["collector"]["kind"] = json!(kind);
        if !path.is_empty() {
            collector["source"]["fileSystemPath"]["path"] = json!(path);
        }
        self
    }

    pub fn stopping_early(mut self) -> Self {
        let rule = json!({"name": "loss", "comparison": "greater", "value": "2.5"});
        self.trial["spec"]["earlyStoppingRules"] = json!([rule]);
        self
    }

    pub fn sharing_with_the_algorithm(mut self, folder: &str) -> Self {
        let settings = json!([{"name": "seed", "value": "1"}, {"name": "suggestion_trial_dir", "value": folder}]);
        self.suggestion["spec"]["algorithm"]["algorithmSettings"] = settings;
        self
    }

    pub fn config_map(&self) -> Option<Value> {
        Some(json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"namespace": self.katib_namespace, "name": "katib-config"},
            "data": {"katib-config.yaml": self.config.as_ref()?},
        }))
    }

    pub fn objects(&self) -> Vec<Value> {
        let own = [&self.job, &self.trial, &self.suggestion].into_iter().chain(&self.others);
        own.filter(|object| !object.is_null()).cloned().chain(self.config_map()).collect()
    }

    pub fn request(&self) -> Value {
        json!({
            "uid": "1",
            "operation": "CREATE",
            "kind": {"group": "", "version": "v1", "kind": "Pod"},
            "resource": {"group": "", "version": "v1", "resource": "pods"},
            "namespace": "lab",
            "userInfo": {"username": self.user},
            "object": self.pod,
        })
    }

    /// In slicegate's host, unless the case needs a failing read or a registry.
    pub fn admit(&self) -> Outcome {
        if self.unreadable.is_some() || self.settings["imageLookup"] == true {
            let (reply, _) = host::validate(self);
            return Outcome {
                denial: host::findings(self, Severity::Error).pop(),
                warnings: host::findings(self, Severity::Warning),
                notes: String::new(),
                pod: Some(&reply["mutated_object"])
                    .filter(|it| !it.is_null())
                    .unwrap_or(&self.pod)
                    .clone(),
            };
        }
        let subject = Subject::new("katib-sidecar").settings(self.settings.clone());
        let answer = subject.context(self.objects()).review(&json!({"request": self.request()}));
        let notes = answer.findings.iter().filter(|finding| finding.severity == Severity::Note);
        Outcome {
            notes: notes.map(|note| note.text()).collect(),
            denial: answer.message,
            warnings: answer.warnings,
            pod: answer.object,
        }
    }

    pub fn reads(&self) -> Vec<String> {
        host::validate(self).1
    }

    #[track_caller]
    pub fn injected(&self) -> Value {
        self.changed().pod
    }

    /// The pod, which is changed but has no new container.
    #[track_caller]
    pub fn without_collector(&self, reason: &str) -> Value {
        let Outcome { pod, notes, .. } = self.changed();
        assert!(notes.contains(reason), "{notes:?} lacks {reason:?}");
        assert_eq!(items(&pod["spec"]["containers"]).len(), 1);
        pod
    }

    #[track_caller]
    fn changed(&self) -> Outcome {
        let outcome = self.admit();
        assert_eq!(outcome.denial, None);
        assert_ne!(outcome.pod, self.pod, "{}", outcome.notes);
        outcome
    }

    #[track_caller]
    pub fn assert_skipped(&self, reason: &str) {
        let Outcome { denial, pod, notes, .. } = self.admit();
        assert_eq!((denial, &pod), (None, &self.pod));
        assert!(notes.contains(reason), "{notes:?} lacks {reason:?}");
    }

    #[track_caller]
    pub fn denial(&self) -> String {
        self.admit().denial.expect("a denial")
    }

    #[track_caller]
    pub fn assert_denied(&self, part: &str) {
        let denial = self.denial();
        assert!(denial.contains(part), "{denial:?} lacks {part:?}");
    }
}
