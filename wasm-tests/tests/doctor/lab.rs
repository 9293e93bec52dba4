//! A cluster with the real scheduler, controller manager and webhook, and a stand-in for the kubelet.

use std::collections::HashSet;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use slicegate_harness::{
    Cluster, Process, Scratch, Serve, Webhook, eventually, peer, ray, run, tool,
};
use slicegate_kit::context::MemoryContext;
use slicegate_workloads::{PlanOptions, plan};

use crate::support::{Output, slicegate};

pub const KINDS: [&str; 2] = ["RayCluster", "JobSet"];
pub const POOL: &str = "cloud.google.com/gke-nodepool";

pub struct Lab {
    pub cluster: Cluster,
    pub files: Scratch,
    /// Without KubeRay and JobSet, the lab itself creates what `plan` says that they would.
    pub has_operators: bool,
    _webhook: Serve,
    _processes: Vec<Process>,
}

/// One namespace, whose workloads select only its own nodes.
pub struct Site<'a> {
    pub cluster: &'a Cluster,
    pub kind: &'static str,
    pub namespace: String,
}

fn api_version(kind: &str) -> &'static str {
    if kind == "JobSet" { "jobset.x-k8s.io/v1alpha2" } else { "ray.io/v1" }
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

impl Lab {
    pub fn start(has_operators: bool) -> Self {
        let cluster = Cluster::start();
        let mut processes = vec![cluster.start_scheduler()];
        if has_operators {
            ray::install_crds(&cluster);
            processes.push(cluster.start_jobset());
            let mut kuberay = Command::new(peer("KUBERAY"));
            kuberay.env("KUBECONFIG", cluster.kubeconfig());
            let flags = [
                "--enable-leader-election=false",
                "--metrics-addr=0",
                "--health-probe-bind-address=0",
            ];
            processes.push(Process::spawn(kuberay.args(flags)));
        } else {
            KINDS.iter().for_each(|kind| cluster.install_minimal_crd(api_version(kind), kind));
        }
        processes.push(cluster.start_controller_manager(&[
            "job",
            "garbagecollector",
            "resourcequota",
        ]));
        let webhook = Serve::builder().kubeconfig(cluster.kubeconfig()).start();
        let of_ray = json!({"matchExpressions": [{"key": "ray.io/cluster", "operator": "Exists"}]});
        let mutator = Webhook::mutating(&webhook.url("/mutate")).rule(&["CREATE"], "", &["pods"]);
        cluster.register(mutator.set("objectSelector", of_ray));
        Self {
            cluster,
            files: Scratch::new(),
            has_operators,
            _webhook: webhook,
            _processes: processes,
        }
    }

    pub fn site(&self, kind: &'static str) -> Site<'_> {
        Site {
            cluster: &self.cluster,
            kind,
            namespace: self.cluster.namespace(&kind.to_lowercase()),
        }
    }

    /// Runs `test` while the stand-ins do their work.
    pub fn run(&self, test: impl FnOnce()) {
        struct Stop<'a>(&'a AtomicBool);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        let (is_over, mut served) = (AtomicBool::new(false), HashSet::new());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    let pods = self.cluster.pods("").list();
                    pods.iter().for_each(|pod| self.be_kubelet(pod));
                    if !self.has_operators {
                        self.be_operators(&pods, &mut served);
                    }
                    std::thread::sleep(Duration::from_millis(500));
                }
            });
            let _stop = Stop(&is_over);
            test();
        });
    }

    fn be_kubelet(&self, pod: &Value) {
        let pods = self.cluster.pods(pod["metadata"]["namespace"].as_str().unwrap());
        if !pod["metadata"]["deletionTimestamp"].is_null() {
            pods.delete_now(name(pod));
        } else if pod["spec"]["nodeName"].is_string() && pod["status"]["phase"] == "Pending" {
            let state = json!({"running": {"startedAt": pod["metadata"]["creationTimestamp"]}});
            let status =
                json!({"phase": "Running", "containerStatuses": [container_status(state)]});
            // It may have been deleted since.
            _ = pods.try_patch(&format!("{}/status", name(pod)), &json!({"status": status}));
        }
    }

    /// Makes a workload's Service once, and its pods or Jobs whenever it has none.
    fn be_operators(&self, pods: &[Value], served: &mut HashSet<Value>) {
        let jobs = self.cluster.objects("batch/v1", "Job", "").list();
        let owners: HashSet<_> = pods
            .iter()
            .chain(&jobs)
            .map(|it| &it["metadata"]["ownerReferences"][0]["uid"])
            .collect();
        let workloads =
            KINDS.iter().flat_map(|kind| self.cluster.objects(api_version(kind), kind, "").list());
        for workload in workloads
            .filter(|it| !owners.contains(&it["metadata"]["uid"]) && it["status"].is_null())
        {
            let (namespace, uid) =
                (workload["metadata"]["namespace"].as_str().unwrap(), &workload["metadata"]["uid"]);
            let options =
                PlanOptions { namespace, index_labels: true, context: &MemoryContext::default() };
            let plan = plan(&workload, &options).unwrap().unwrap();
            if served.insert(uid.clone()) {
                plan.context.iter().filter(|it| it["kind"] == "Service").for_each(|it| {
                    let metadata = json!({"namespace": namespace, "name": name(it)});
                    self.cluster.create(&json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": it["spec"]}));
                });
            }
            for mut child in
                plan.batches.iter().flat_map(|batch| batch.children()).map(|child| child.object)
            {
                let (api_version, kind) = (&workload["apiVersion"], &workload["kind"]);
                child["metadata"]["ownerReferences"] = json!([{"apiVersion": api_version, "kind": kind, "name": name(&workload), "uid": uid, "controller": true}]);
                if let Err(refusal) =
                    slicegate_harness::call_in_time(|| self.cluster.try_create(&child))
                {
                    let failure = json!({"type": "ReplicaFailure", "status": "True", "message": refusal.message});
                    let objects = self.cluster.objects(
                        api_version.as_str().unwrap(),
                        kind.as_str().unwrap(),
                        namespace,
                    );
                    objects.patch_status(name(&workload), &json!({"conditions": [failure]}));
                    break;
                }
            }
        }
    }

    pub fn doctor(&self, flags: &[&str]) -> Output {
        let kubeconfig = self.cluster.kubeconfig().to_str().unwrap();
        slicegate(&[&["doctor", "-o", "report", "--kubeconfig", kubeconfig], flags].concat())
    }

    /// Waits for a report that `check` has nothing against, and sees that the dump gives the same.
    #[track_caller]
    pub fn report_when(&self, what: &str, check: impl Fn(&Value) -> Result<(), String>) -> Value {
        let dump = self.files.path().join("dump.json");
        let live = eventually(what, || {
            let report = self.doctor(&["--dump", dump.to_str().unwrap()]).json();
            check(&report).map(|()| report)
        });
        let flag = format!(" --kubeconfig={}", self.cluster.kubeconfig().display());
        let from_dump = slicegate(&["doctor", "-o", "report", dump.to_str().unwrap()]).json();
        assert_eq!(from_dump.to_string(), live.to_string().replace(&flag, ""));
        live
    }

    /// Runs a finding's command as it is printed.
    pub fn follow(&self, finding: &Value) {
        let tools = tool("kubectl").parent().unwrap().display().to_string();
        let mut shell = Command::new("sh");
        shell.env("PATH", format!("{tools}:{}", std::env::var("PATH").unwrap()));
        run(shell
            .env("KUBECACHEDIR", self.files.path())
            .args(["-c", finding["command"].as_str().unwrap()]));
    }
}

pub fn container_status(state: Value) -> Value {
    json!({"name": "main", "image": "app", "imageID": "", "ready": true, "restartCount": 0, "state": state})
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

    /// One slice of 2x4. `edit` is merged into its pod template.
    pub fn manifest(&self, name: &str, edit: &Value) -> Value {
        let mut template = json!({"spec": {
            "restartPolicy": "Never",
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
            json_patch::merge(&mut template["spec"], edit.get("spec").unwrap_or(&json!({})));
        }
        let spec = match self.kind {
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
        let selector = match self.kind {
            "JobSet" => format!("jobset.sigs.k8s.io/jobset-name={workload}"),
            _ => format!("ray.io/cluster={workload},ray.io/group=tpu"),
        };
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
