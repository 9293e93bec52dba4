use serde_json::{Value, json};
use slicegate_doctor::{Coverage, Fault, Report, Settings, Snapshot, State, dump, examine};
use slicegate_kit::context::MemoryContext;
use slicegate_kit::{Policy, Request};
use slicegate_tpu::{Topology, keys, requests_tpu};
use slicegate_workloads::{PlanOptions, as_stored, member, plan};
use tpu_pod::TpuPodPolicy;

pub const NOW: i64 = 1_800_000_000;
pub const HOUR: i64 = 3600;
pub const KINDS: [&str; 4] = ["RayCluster", "JobSet", "Job", "LeaderWorkerSet"];
pub const V6E: &str = "tpu-v6e-slice";

pub fn ago(seconds: i64) -> String {
    jiff::Timestamp::from_second(NOW - seconds).unwrap().to_string()
}

pub fn hosts(topology: &str) -> usize {
    topology.parse::<Topology>().unwrap().chips() as usize / 4
}

pub fn template(topology: &str) -> Value {
    let resources = json!({"limits": {keys::TPU_RESOURCE: "4"}, "requests": {"cpu": "100"}});
    json!({"metadata": {}, "spec": {
        "nodeSelector": {keys::ACCELERATOR: V6E, keys::TOPOLOGY: topology},
        "containers": [{"name": "main", "image": "app", "resources": resources, "env": []}],
    }})
}

/// `name` is `<namespace>/<name>`. A Job has one slice.
pub fn manifest(kind: &str, name: &str, template: &Value, hosts: usize, slices: usize) -> Value {
    let (namespace, name) = name.split_once('/').unwrap();
    let mut job = json!({"completionMode": "Indexed", "parallelism": hosts, "completions": hosts, "template": template});
    job["template"]["spec"]["restartPolicy"] = "Never".into();
    let (api_version, spec) = match kind {
        "RayCluster" => {
            let head =
                json!({"template": {"spec": {"containers": [{"name": "head", "image": "ray"}]}}});
            let group = json!({"groupName": "tpu", "replicas": slices, "numOfHosts": hosts, "template": template});
            ("ray.io/v1", json!({"headGroupSpec": head, "workerGroupSpecs": [group]}))
        }
        "JobSet" => {
            let entry = json!({"name": "tpu", "replicas": slices, "template": {"spec": job}});
            ("jobset.x-k8s.io/v1alpha2", json!({"replicatedJobs": [entry]}))
        }
        "Job" => {
            job["template"]["spec"]["subdomain"] = name.into();
            ("batch/v1", job)
        }
        "LeaderWorkerSet" => {
            let group = json!({"size": hosts, "workerTemplate": template});
            (
                "leaderworkerset.x-k8s.io/v1",
                json!({"replicas": slices, "leaderWorkerTemplate": group}),
            )
        }
        _ => {
            let mut template = template.clone();
            template["metadata"]["labels"] = json!({"app": name});
            let selector = json!({"matchLabels": {"app": name}});
            (
                "apps/v1",
                json!({"replicas": hosts * slices, "selector": selector, "template": template}),
            )
        }
    };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": name}, "spec": spec})
}

/// `ml/train`: one slice of 4x4.
pub fn train(kind: &str) -> Value {
    manifest(kind, "ml/train", &template("4x4"), 4, 1)
}

#[derive(Clone, Default)]
pub struct World {
    pub objects: Vec<Value>,
    pub namespace: Option<String>,
}

impl World {
    /// `ml/train`, whose pods the scheduler has refused, and the empty pool `a`.
    pub fn pending(kind: &str) -> Self {
        let mut world = Self::default();
        world.pool("a", "4x4");
        world.submit(train(kind));
        world
    }

    pub fn running(kind: &str) -> Self {
        let mut world = Self::pending(kind);
        world.bind("train", "a", 0..4);
        world
    }

    pub fn add(&mut self, api_version: &str, kind: &str, name: &str, mut object: Value) {
        let (namespace, name) = name.split_once('/').unwrap_or(("", name));
        (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        (object["metadata"]["namespace"], object["metadata"]["name"]) =
            (namespace.into(), name.into());
        self.objects.push(object);
    }

    /// Its nodes are `<name>-0` and so on.
    pub fn pool(&mut self, name: &str, topology: &str) {
        for host in 0..hosts(topology) {
            let labels =
                json!({keys::NODE_POOL: name, keys::ACCELERATOR: V6E, keys::TOPOLOGY: topology});
            let status = json!({
                "allocatable": {keys::TPU_RESOURCE: "4", "cpu": "180", "memory": "700Gi", "pods": "110"},
                "conditions": [{"type": "Ready", "status": "True"}],
            });
            self.add(
                "v1",
                "Node",
                &format!("{name}-{host}"),
                json!({"metadata": {"labels": labels}, "status": status}),
            );
        }
    }

    /// Adds the workload and all that comes of it, an hour old.
    pub fn submit(&mut self, object: Value) {
        let (namespace, name) =
            (object["metadata"]["namespace"].clone(), &object["metadata"]["name"]);
        if object["kind"] == "Job" {
            let spec = json!({"clusterIP": "None", "selector": {"job-name": name}});
            let name = format!("{}/{}", namespace.as_str().unwrap(), name.as_str().unwrap());
            self.add("v1", "Service", &name, json!({"spec": spec}));
        }
        self.create(object, namespace.as_str().unwrap());
    }

    fn create(&mut self, mut object: Value, namespace: &str) {
        let context = MemoryContext::default();
        if object["kind"] == "Pod" {
            let decision =
                TpuPodPolicy::admit(Request::create(object.clone()), &Default::default(), &context);
            if !decision.allowed() {
                return;
            }
            object = decision.object.unwrap_or(object);
            let refused = json!({"type": "PodScheduled", "status": "False", "message": "0/4 nodes are available."});
            object["status"] = json!({"phase": "Pending", "conditions": [refused]});
        }
        let mut object = as_stored(object, namespace, self.objects.len() as u64);
        object["metadata"]["creationTimestamp"] = ago(HOUR).into();
        self.objects.push(object.clone());
        let options = PlanOptions { namespace, index_labels: true, context: &context };
        let Some(plan) = plan(&object, &options).unwrap().filter(|_| object["kind"] != "Pod")
        else {
            return;
        };
        self.objects.extend(
            plan.context
                .iter()
                .map(|it| as_stored(it.clone(), namespace, 0))
                .filter(|it| it["kind"] == "Service"),
        );
        for child in plan.batches.iter().flat_map(|batch| batch.children()) {
            self.create(child.object, namespace);
        }
    }

    /// The workload's pods with TPUs, slice by slice.
    pub fn pods(&mut self, workload: &str) -> Vec<&mut Value> {
        let is_its = |it: &&mut Value| {
            it["kind"] == "Pod" && requests_tpu(it) && member(it).unwrap().workload == workload
        };
        let mut pods: Vec<_> = self.objects.iter_mut().filter(is_its).collect();
        pods.sort_by_key(|pod| member(pod).map(|it| (it.replica, it.slice, it.host)));
        pods
    }

    /// Runs the workload's next pods that have no node on these nodes of a pool.
    pub fn bind(&mut self, workload: &str, pool: &str, nodes: std::ops::Range<usize>) {
        let pods = self.pods(workload).into_iter().filter(|pod| pod["spec"]["nodeName"].is_null());
        for (pod, node) in pods.zip(nodes) {
            pod["spec"]["nodeName"] = format!("{pool}-{node}").into();
            let container = json!({"name": "main", "state": {"running": {"startedAt": ago(HOUR)}}});
            pod["status"] = json!({"phase": "Running", "containerStatuses": [container]});
        }
    }

    /// Removes the workload's pods but for the first few.
    pub fn keep_pods(&mut self, workload: &str, kept: usize) {
        self.pods(workload).into_iter().skip(kept).for_each(|pod| *pod = Value::Null);
        self.objects.retain(|object| !object.is_null());
    }

    pub fn remove(&mut self, kinds: &[&str]) {
        self.objects.retain(|object| !kinds.iter().any(|kind| object["kind"] == *kind));
    }

    #[track_caller]
    pub fn get(&mut self, kind: &str, name: &str) -> &mut Value {
        self.objects
            .iter_mut()
            .find(|it| it["kind"] == kind && it["metadata"]["name"] == name)
            .unwrap()
    }

    pub fn event(&mut self, about: &Value, reason: &str, message: &str, age: i64) {
        let is_normal = reason.contains("Trigger");
        let event = json!({
            "involvedObject": {"kind": about["kind"], "name": about["metadata"]["name"]},
            "type": if is_normal { "Normal" } else { "Warning" },
            "reason": reason, "message": message, "lastTimestamp": ago(age),
        });
        self.add("v1", "Event", &format!("ml/event-{}", self.objects.len()), event);
    }

    pub fn quota(&mut self, hard: u32, used: u32) {
        let chips = |amount: u32| json!({"requests.google.com/tpu": amount.to_string()});
        self.add(
            "v1",
            "ResourceQuota",
            "ml/chips",
            json!({"spec": {"hard": chips(hard)}, "status": {"used": chips(used)}}),
        );
    }

    /// Says that these kinds were listed, as the host does.
    pub fn cover(&mut self, kinds: &[&str]) {
        let mut coverage = Coverage::default();
        kinds.iter().chain(&["Pod", "Node", "Service"]).for_each(|kind| coverage.add(kind, None));
        self.objects.push(coverage.to_object());
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        self.objects.iter().for_each(|object| snapshot.add(object.clone()));
        snapshot
    }

    pub fn settings(&self) -> Settings {
        Settings { now: NOW, namespace: self.namespace.clone(), ..Settings::default() }
    }

    /// It must be the same from the trimmed objects, in another order.
    #[track_caller]
    pub fn report(&self) -> Report {
        let report = examine(&self.snapshot(), &self.settings());
        let objects = self
            .objects
            .iter()
            .rev()
            .cloned()
            .filter_map(|it| dump::trim(it, self.namespace.as_deref()))
            .collect();
        assert_eq!(
            examine(&Self { objects, ..Self::default() }.snapshot(), &self.settings()),
            report
        );
        report
    }

    /// The one finding, which must have this code and say all of `texts`.
    #[track_caller]
    pub fn finds(&self, code: &str, texts: &[&str]) -> Fault {
        let mut report = self.report();
        let codes: Vec<_> = report.findings.iter().map(|it| it.code.as_str()).collect();
        assert_eq!(codes, [code], "{:#?}", (&report.findings, &report.slices));
        let fault = report.findings.remove(0);
        let said = format!("{} {} {}", fault.message, fault.fix, fault.ends);
        texts.iter().for_each(|text| assert!(said.contains(text), "no {text:?} in: {said}"));
        fault
    }

    /// As [`Self::finds`], for a finding that must have no command.
    #[track_caller]
    pub fn explains(&self, code: &str, texts: &[&str]) {
        assert_eq!(self.finds(code, texts).command, "");
    }

    /// There is no finding, and the last slice is in this state.
    #[track_caller]
    pub fn is(&self, state: State, detail: &str) {
        let report = self.report();
        assert_eq!(report.findings, []);
        let slice = report.slices.last().unwrap();
        assert!(slice.state == state && slice.detail.contains(detail), "{slice:#?}");
        assert_eq!(report.summary().contains("No faults"), state == State::Running);
    }
}

pub fn set_variable(pod: &mut Value, name: &str, value: &str) {
    let env = slicegate_kit::object::list_at(
        pod,
        &slicegate_kit::FieldPath::new("/spec/containers/0/env"),
    )
    .unwrap();
    let entry = json!({"name": name, "value": value});
    match env.iter_mut().rfind(|entry| entry["name"] == name) {
        Some(known) => *known = entry,
        None => env.push(entry),
    }
}

pub fn condition(kind: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": ago(300)})
}
