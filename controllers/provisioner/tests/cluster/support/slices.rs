//! Static pools' ConfigMap, workloads that ask for Slices, and GKE's side of a Slice.

use serde_json::{Value, json};
use slicegate_harness::{Cluster, eventually, repository, upstream_if_set};

use super::Rig;
use super::workload::{ACCELERATOR, API_VERSION, TOPOLOGY};

pub const SLICE_API: &str = "accelerator.gke.io/v1beta1";
pub const LWS_API: &str = "leaderworkerset.x-k8s.io/v1";
pub const SLICE: &str = "cloud.google.com/gke-tpu-slice";
pub const MODE: &str = "tpu-provisioner.cloud.google.com/slice-autoprovisioning";
pub const SELECTION: &str = "tpu-provisioner.cloud.google.com/slice-selection";
pub const CONFIG_MAP: &str = "tpu-provisioner-static-nodepools-config";
const INJECT: &str = "tpu-provisioner.cloud.google.com/inject-slice-selector";
const GKE_FINALIZER: &str = "accelerator.gke.io/slice-finalizer";

/// The shape of each pool and each Slice: two hosts.
pub const SHAPE: &str = "2x2x2";
pub const PARTITION: &str = "cloud.google.com/gke-tpu-partition-2x2x2-id";

pub fn install_slice_crd(cluster: &Cluster) {
    let own = || repository().join("controllers/provisioner/demo/slice-crd.yaml");
    cluster.install_crd_file(
        upstream_if_set().map_or_else(own, |it| it.join("slice/accelerator.gke.io_slices.yaml")),
    );
}

fn pod() -> Value {
    let container =
        json!({"name": "train", "image": "train", "resources": {"limits": {"google.com/tpu": 4}}});
    json!({
        "metadata": {"labels": {INJECT: "true"}, "annotations": {TOPOLOGY: SHAPE}},
        "spec": {"nodeSelector": {ACCELERATOR: "tpu7x"}, "containers": [container], "terminationGracePeriodSeconds": 0},
    })
}

/// The annotation that gives each replica one partition.
pub fn selection(partitions: &[&str]) -> Value {
    let lists: Vec<_> = partitions.iter().map(|id| [id]).collect();
    json!({SELECTION: json!({"workers": lists}).to_string()})
}

impl Rig {
    /// With static pools and Slices turned on. A Slice has no namespace, so `cluster` must be the test's own.
    pub fn with_slices(cluster: &'static Cluster, mut env: Value) -> Self {
        install_slice_crd(cluster);
        env["ENABLE_SLICE_CONTROLLER"] = true.into();
        let rig = Self::on(cluster, json!({"env": env}));
        eventually("it may make Slices", || rig.may("create", "accelerator.gke.io", "slices"));
        rig
    }

    /// Declares a pool `<prefix>-<number>` on each of those sub-blocks.
    pub fn declare(&self, prefix: &str, subblocks: &str) {
        self.write_config_map(&format!(
            "- {{name: r, gscBlocks: [{{name: b, subblocks: '{subblocks}', nodepoolPrefix: {prefix}}}]}}"
        ));
    }

    pub fn write_config_map(&self, reservations: &str) {
        let config = format!(
            "machineType: tpu7x-standard-4t\ntopology: {SHAPE}\nplacementPolicy: provision-only-{SHAPE}"
        );
        self.cluster.apply(&json!({
            "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": self.namespace, "name": CONFIG_MAP},
            "data": {"reservations": reservations, "nodepoolConfig": config},
        }));
    }

    #[track_caller]
    pub fn wait_for_pools(&self, names: &[&str]) {
        eventually(&format!("the pools are {names:?}"), || {
            let state = self.gke.state();
            state.pools.keys().eq(names)
                && state.pools.values().all(|pool| pool["status"] == "RUNNING")
        });
    }

    fn asking(&self, name: &str, mode: &str, partitions: &[&str]) -> Value {
        json!({"namespace": self.namespace, "name": name, "labels": {MODE: mode}, "annotations": selection(partitions)})
    }

    /// A replica for each partition.
    pub fn slice_jobset(&self, name: &str, mode: &str, partitions: &[&str]) -> Value {
        let mut pod = pod();
        pod["spec"]["restartPolicy"] = "Never".into();
        let job = json!({"parallelism": 2, "completions": 2, "template": pod});
        let job = json!({"metadata": {"labels": {INJECT: "true"}}, "spec": job});
        let spec = json!({"replicatedJobs": [{"name": "workers", "replicas": partitions.len(), "template": job}]});
        let metadata = self.asking(name, mode, partitions);
        json!({"apiVersion": API_VERSION, "kind": "JobSet", "metadata": metadata, "spec": spec})
    }

    pub fn slice_lws(&self, name: &str, partitions: &[&str]) -> Value {
        let spec = json!({"replicas": partitions.len(), "leaderWorkerTemplate": {"size": 2, "workerTemplate": pod()}});
        let metadata = self.asking(name, "async", partitions);
        json!({"apiVersion": LWS_API, "kind": "LeaderWorkerSet", "metadata": metadata, "spec": spec})
    }

    pub fn slices(&self) -> Vec<Value> {
        self.cluster.objects(SLICE_API, "Slice", "").list()
    }

    /// Waits until the Slices, in the order of their names, have just these partitions.
    #[track_caller]
    pub fn wait_for_slices(&self, partitions: &[&str]) -> Vec<Value> {
        eventually(&format!("the Slices have {partitions:?}"), || {
            self.release_slices();
            let slices = self.slices();
            let is_right =
                slices.iter().map(|slice| &slice["spec"]["partitionIds"][0]).eq(partitions.iter())
                    && slices.iter().all(|slice| slice["metadata"]["deletionTimestamp"].is_null());
            is_right.then_some(slices)
        })
    }

    /// As GKE does: takes the Slice in hand, labels its nodes, and says how it is.
    pub fn set_slice_state(&self, slice: &Value, reason: &str) {
        let (name, slices) = (
            slice["metadata"]["name"].as_str().unwrap(),
            self.cluster.objects(SLICE_API, "Slice", ""),
        );
        slices.patch(name, &json!({"metadata": {"finalizers": [GKE_FINALIZER]}}));
        self.label_nodes(slice, name.into());
        let status = if reason == "ACTIVE" { "True" } else { "False" };
        let since = "2026-01-01T00:00:00Z";
        let ready = json!({
            "type": "Ready", "status": status, "reason": reason, "message": "", "lastTransitionTime": since,
        });
        slices.patch_status(name, &json!({"conditions": [ready]}));
    }

    /// As GKE does with each Slice that is being deleted.
    pub fn release_slices(&self) {
        for slice in
            self.slices().iter().filter(|slice| !slice["metadata"]["deletionTimestamp"].is_null())
        {
            self.label_nodes(slice, Value::Null);
            let name = slice["metadata"]["name"].as_str().unwrap();
            self.cluster
                .objects(SLICE_API, "Slice", "")
                .patch(name, &json!({"metadata": {"finalizers": null}}));
        }
    }

    fn label_nodes(&self, slice: &Value, value: Value) {
        let nodes = self.cluster.objects("v1", "Node", "");
        for node in nodes
            .select(&format!("{PARTITION}={}", slice["spec"]["partitionIds"][0].as_str().unwrap()))
        {
            nodes.patch(
                node["metadata"]["name"].as_str().unwrap(),
                &json!({"metadata": {"labels": {SLICE: value}}}),
            );
        }
    }
}
