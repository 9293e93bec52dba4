//! The whole story, with the real JobSet controller, Kueue, Job controller and scheduler.

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Serve, Webhook, eventually};

use crate::support::Rig;
use crate::support::pools::NODE_POOL;
use crate::support::workload::{ACCELERATOR, API_VERSION, TOPOLOGY};

const KUEUE: &str = "kueue.x-k8s.io/v1beta2";
const RESERVATION: &str = "cloud.google.com/reservation-name";
const SPOT: &str = "cloud.google.com/gke-spot";
const FLAVORS: [&str; 4] = ["reserved", "spot", "on-demand", "static"];

struct Team<'a> {
    cluster: &'a Cluster,
    namespace: &'a str,
}

impl Team<'_> {
    fn apply(&self, kind: &str, name: &str, mut object: Value) {
        (object["apiVersion"], object["kind"]) = (KUEUE.into(), kind.into());
        object["metadata"]["name"] = name.into();
        self.cluster.apply(&object);
    }

    fn set_up_kueue(&self) {
        let toleration = json!({"key": SPOT, "operator": "Exists"});
        for (name, spec) in FLAVORS.into_iter().zip([
            json!({"nodeLabels": {RESERVATION: "r"}}),
            json!({"nodeLabels": {SPOT: "true"}, "tolerations": [toleration]}),
            json!({}),
            json!({"nodeLabels": {NODE_POOL: "static"}}),
        ]) {
            self.apply("ResourceFlavor", name, json!({"spec": spec}));
        }
        for (name, value) in [("low", 1), ("high", 2)] {
            self.apply("WorkloadPriorityClass", name, json!({"value": value}));
        }
        self.give_quota("reserved");
        let queue =
            json!({"metadata": {"namespace": self.namespace}, "spec": {"clusterQueue": "tpus"}});
        self.apply("LocalQueue", "tpus", queue);
    }

    /// Room for one slice, on that flavor only.
    fn give_quota(&self, flavor: &str) {
        let flavors = FLAVORS.map(|name| {
            let quota = if name == flavor { 8 } else { 0 };
            json!({"name": name, "resources": [{"name": "google.com/tpu", "nominalQuota": quota}]})
        });
        let spec = json!({
            "namespaceSelector": {},
            "preemption": {"withinClusterQueue": "LowerPriority"},
            "resourceGroups": [{"coveredResources": ["google.com/tpu"], "flavors": flavors}],
        });
        self.apply("ClusterQueue", "tpus", json!({"spec": spec}));
    }

    /// Two hosts of v6e. The name is also the priority.
    fn submit(&self, name: &str) {
        let resources = json!({"limits": {"google.com/tpu": 4}});
        let pod = json!({"spec": {
            "restartPolicy": "Never",
            "nodeSelector": {ACCELERATOR: "tpu-v6e-slice", TOPOLOGY: "2x4"},
            "containers": [{"name": "train", "image": "train", "resources": resources}],
        }});
        let job = json!({"spec": {"parallelism": 2, "completions": 2, "template": pod}});
        self.cluster.create(&json!({
            "apiVersion": API_VERSION,
            "kind": "JobSet",
            "metadata": {
                "namespace": self.namespace,
                "name": name,
                "labels": {
                    "kueue.x-k8s.io/queue-name": "tpus",
                    "kueue.x-k8s.io/priority-class": name,
                },
                "annotations": {"alpha.jobset.sigs.k8s.io/exclusive-topology": NODE_POOL},
            },
            "spec": {"replicatedJobs": [{"name": "w", "template": job}]},
        }));
    }

    /// Does a kubelet's work, and gives the JobSet's pods that have not ended.
    fn pods(&self, jobset: &str) -> Vec<Value> {
        let pods = self.cluster.pods(self.namespace);
        let mut all = pods.list();
        all.retain(|pod| !matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed")));
        for pod in all.iter().filter(|pod| pod["spec"]["nodeName"].is_string()) {
            let name = pod["metadata"]["name"].as_str().unwrap();
            let is_deleted = pod["metadata"]["deletionTimestamp"].is_string();
            let phase = if is_deleted { "Failed" } else { "Running" };
            let _gone =
                pods.try_patch(&format!("{name}/status"), &json!({"status": {"phase": phase}}));
            if is_deleted {
                pods.delete_now(name);
            }
        }
        all.retain(|pod| pod["metadata"]["labels"]["jobset.sigs.k8s.io/jobset-name"] == jobset);
        all
    }

    /// Waits until both pods run, and checks which of the flavors' labels and keys they and their
    /// nodes have.
    #[track_caller]
    fn assert_runs(&self, jobset: &str, selectors: &[&str], node_labels: &[&str]) {
        let pods = eventually(&format!("{jobset} runs with {selectors:?}"), || {
            let pods = self.pods(jobset);
            let running = pods.iter().filter(|pod| pod["status"]["phase"] == "Running");
            let states: Vec<_> =
                pods.iter().map(|it| json!([it["spec"]["nodeSelector"], it["status"]])).collect();
            if running.count() == 2 { Ok(pods) } else { Err(json!(states)) }
        });
        let present = |map: &Value, keys: &[&'static str]| -> Vec<_> {
            keys.iter().copied().filter(|key| map[key].is_string()).collect()
        };
        for pod in pods {
            let selector = &pod["spec"]["nodeSelector"];
            assert_eq!(present(selector, &["job-key", RESERVATION, SPOT]), selectors);
            let node = self
                .cluster
                .objects("v1", "Node", "")
                .get(pod["spec"]["nodeName"].as_str().unwrap());
            let labels = &node.unwrap()["metadata"]["labels"];
            assert_eq!(present(labels, &["job-key", RESERVATION, SPOT]), node_labels);
        }
    }

    fn evict_to(&self, jobset: &str, flavor: &str) {
        let workloads = self.cluster.objects(KUEUE, "Workload", self.namespace);
        let is_ours = |it: &Value| it["metadata"]["ownerReferences"][0]["name"] == jobset;
        let workload = workloads.list().into_iter().find(is_ours).unwrap();
        let name = workload["metadata"]["name"].as_str().unwrap();
        workloads.patch(name, &json!({"spec": {"active": false}}));
        eventually("it has given its quota back", || {
            self.pods(jobset).is_empty()
                && workloads.get(name).unwrap()["status"]["admission"].is_null()
        });
        self.give_quota(flavor);
        eventually("Kueue has the new quota", || {
            let queue = self.cluster.objects(KUEUE, "ClusterQueue", "").get("tpus").unwrap();
            queue["status"]["conditions"][0]["observedGeneration"]
                == queue["metadata"]["generation"]
        });
        workloads.patch(name, &json!({"spec": {"active": true}}));
    }

    fn finish(&self, jobset: &str) {
        for pod in self.pods(jobset) {
            let name = pod["metadata"]["name"].as_str().unwrap();
            self.cluster.pods(self.namespace).patch_status(name, &json!({"phase": "Succeeded"}));
        }
        let jobsets = self.cluster.objects(API_VERSION, "JobSet", self.namespace);
        eventually("it has completed", || {
            jobsets.get(jobset).unwrap()["status"]["terminalState"] == "Completed"
        });
    }
}

#[test]
#[ignore = "needs SLICEGATE_PEER_JOBSET and _KUEUE, and the same with _SOURCE"]
fn peer_kueue_admits_preempts_and_moves_a_jobset_that_runs_on_every_flavor() {
    let cluster: &Cluster = Box::leak(Box::new(Cluster::start()));
    let _scheduler = cluster.start_scheduler();
    let _controllers = cluster.start_controller_manager(&["job"]);
    let _jobset = cluster.start_jobset();
    let _kueue = cluster.start_kueue(&["batch/job", "jobset.x-k8s.io/jobset"]);
    let serve = Serve::builder().config(json!({"policies": [{"name": "job-key"}]})).start();
    let webhook = Webhook::mutating(&serve.url("/mutate"));
    cluster.register(webhook.rule(&["CREATE", "UPDATE"], "batch", &["jobs"]));
    // One pool at most stands for a full reservation.
    let env = json!({"PROVIDER": "mock", "MAX_NODE_POOLS": 1});
    let rig = Rig::on(cluster, json!({"env": env}));
    let provisioner = rig.start(&[]);
    let team = Team { cluster, namespace: &rig.namespace };
    let nodes = cluster.objects("v1", "Node", "");
    let pools_are_gone = || eventually("no pool is left", || nodes.select("job-key").is_empty());
    team.set_up_kueue();

    let (reserved, spot) = (["job-key", RESERVATION], ["job-key", SPOT]);
    team.submit("low");
    team.assert_runs("low", &reserved, &reserved);

    team.submit("high");
    team.assert_runs("high", &reserved, &reserved);
    provisioner.wait_for_log("low-w-0: Kueue has evicted its JobSet");

    team.give_quota("spot");
    provisioner.wait_for_log("must wait: MAX_NODE_POOLS (1) is reached");
    team.finish("high");
    team.assert_runs("low", &spot, &spot);

    // This flavor has no label that could show that the spot selector is stale.
    team.evict_to("low", "on-demand");
    team.assert_runs("low", &["job-key"], &["job-key"]);

    let labels = json!({NODE_POOL: "static", ACCELERATOR: "tpu-v6e-slice", TOPOLOGY: "2x4"});
    for name in ["static-0", "static-1"] {
        cluster.add_node(name, &labels, &json!({"google.com/tpu": "4"}));
    }
    team.evict_to("low", "static");
    team.assert_runs("low", &[], &[]);
    pools_are_gone();

    team.evict_to("low", "reserved");
    team.assert_runs("low", &reserved, &reserved);
    team.finish("low");
    pools_are_gone();
    assert!(!provisioner.log().contains("NodePoolCreationFailed"), "{}", provisioner.log());
}
