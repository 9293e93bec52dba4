//! Plants things in one namespace of a [`Lab`](crate::lab::Lab), and reads its share of a report.

use serde_json::{Value, json};
use slicegate_harness::{Cluster, eventually};

pub const POOL: &str = "cloud.google.com/gke-nodepool";

/// One namespace, whose workloads select only its own nodes.
pub struct Site<'a> {
    pub cluster: &'a Cluster,
    pub kind: &'static str,
    pub namespace: String,
}

pub fn api_version(kind: &str) -> &'static str {
    slicegate_workloads::types().find(|known| known.kind == kind).unwrap().api_version
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

impl Site<'_> {
    pub fn node(&self, pool: &str, host: usize) -> String {
        format!("{}-{pool}{host}", self.namespace)
    }

    /// Two nodes, as a slice of 2x4 needs. `first` is merged into the first.
    pub fn pool(&self, pool: &str, first: &Value) {
        for host in 0..2 {
            let labels = json!({
                "site": self.namespace, POOL: format!("{}-{pool}", self.namespace),
                "cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice", "cloud.google.com/gke-tpu-topology": "2x4",
            });
            self.cluster.add_node(&self.node(pool, host), &labels, &json!({"google.com/tpu": "4"}));
            if host == 0 && !first.is_null() {
                self.cluster.objects("v1", "Node", "").patch(&self.node(pool, 0), first);
            }
        }
    }

    /// One slice of 2x4. The `metadata`, `spec` and `container` of `edit` are merged into its pod template.
    pub fn manifest(&self, name: &str, edit: &Value) -> Value {
        let mut template = json!({"metadata": {"labels": {"workload": name}}, "spec": {
            "nodeSelector": {
                "site": self.namespace,
                "cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice", "cloud.google.com/gke-tpu-topology": "2x4",
            },
            "containers": [{"name": "main", "image": "app", "resources": {"limits": {"google.com/tpu": "4"}}}],
        }});
        if !edit.is_null() {
            json_patch::merge(
                &mut template["spec"]["containers"][0],
                edit.get("container").unwrap_or(&json!({})),
            );
            for key in ["metadata", "spec"] {
                json_patch::merge(&mut template[key], edit.get(key).unwrap_or(&json!({})));
            }
        }
        if !["LeaderWorkerSet", "Deployment"].contains(&self.kind) {
            template["spec"]["restartPolicy"] = "Never".into();
        }
        let spec = match self.kind {
            "Job" => {
                let spec = json!({"clusterIP": "None", "selector": {"workload": name}});
                self.create("v1", "Service", name, json!({"spec": spec}));
                template["spec"]["subdomain"] = name.into();
                json!({"completionMode": "Indexed", "parallelism": 2, "completions": 2, "template": template})
            }
            "Deployment" => {
                json!({"replicas": 2, "selector": {"matchLabels": {"workload": name}}, "template": template})
            }
            "LeaderWorkerSet" => {
                json!({"leaderWorkerTemplate": {"size": 2, "restartPolicy": "None", "workerTemplate": template}})
            }
            "JobSet" => {
                let job = json!({"parallelism": 2, "completions": 2, "backoffLimit": 0, "template": template});
                json!({"replicatedJobs": [{"name": "tpu", "template": {"spec": job}}]})
            }
            _ => {
                let head = json!({"spec": {"containers": [{"name": "main", "image": "ray"}]}});
                let group = json!({"groupName": "tpu", "replicas": 1, "maxReplicas": 1, "numOfHosts": 2, "template": template});
                json!({"headGroupSpec": {"template": head}, "workerGroupSpecs": [group]})
            }
        };
        let metadata = json!({"namespace": self.namespace, "name": name});
        json!({"apiVersion": api_version(self.kind), "kind": self.kind, "metadata": metadata, "spec": spec})
    }

    pub fn submit(&self, name: &str, edit: &Value) {
        self.cluster.create(&self.manifest(name, edit));
    }

    /// Waits until the workload has its two pods with TPUs, in this phase.
    pub fn pods(&self, workload: &str, phase: &str) -> Vec<Value> {
        let selector = format!("workload={workload}");
        eventually(&format!("{}/{workload} has two pods that are {phase}", self.namespace), || {
            let pods = self.cluster.pods(&self.namespace).select(&selector);
            (pods.len() == 2 && pods.iter().all(|pod| pod["status"]["phase"] == phase))
                .then_some(pods)
        })
    }

    /// Places a pod as the scheduler would not, but as a race between two can.
    pub fn bind(&self, pod: &Value, node: &str) {
        let path = format!("{}/{}/binding", self.cluster.pods(&self.namespace).path(), name(pod));
        let binding = json!({"metadata": {"name": name(pod)}, "target": {"name": node}});
        self.cluster.request("POST", &path, &binding).unwrap();
    }

    pub fn create(&self, api_version: &str, kind: &str, name: &str, mut object: Value) -> Value {
        (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        (object["metadata"]["namespace"], object["metadata"]["name"]) =
            (self.namespace.as_str().into(), name.into());
        self.cluster.create(&object)
    }

    /// The report's `findings` or `slices` of this namespace.
    pub fn share<'a>(&self, report: &'a Value, list: &str) -> Vec<&'a Value> {
        report[list]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["namespace"] == *self.namespace)
            .collect()
    }

    /// Whether the site has just this finding, with this text in its message.
    pub fn has(&self, report: &Value, code: &str, text: &str) -> Result<(), String> {
        match self.share(report, "findings")[..] {
            [only] if only["code"] == code && only["message"].as_str().unwrap().contains(text) => {
                Ok(())
            }
            ref found => Err(format!(
                "{} has no {code} with {text:?}, but {:#}",
                self.namespace,
                json!([found, self.share(report, "slices")])
            )),
        }
    }

    /// Whether the workload's slice is in this state, with this text in its detail.
    pub fn is(
        &self,
        report: &Value,
        workload: &str,
        state: &str,
        text: &str,
    ) -> Result<(), String> {
        let slices = self.share(report, "slices");
        let is_it = |it: &&Value| {
            it["workload"] == format!("{}/{workload}", self.kind)
                && it["state"] == state
                && it["detail"].as_str().unwrap().contains(text)
        };
        slices.iter().any(is_it).then_some(()).ok_or_else(|| {
            format!(
                "{workload} is not {state}: {:#}",
                json!([slices, self.share(report, "findings")])
            )
        })
    }
}
