//! TPU node pools, labelled as GKE labels them.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};
use slicegate_harness::{Cluster, eventually};

pub const POOL_KEY: &str = "cloud.google.com/gke-nodepool";
/// Shared by four nodes.
pub const SUBBLOCK_KEY: &str = "cloud.google.com/gce-topology-subblock";
/// Shared by two nodes.
pub const HOST_KEY: &str = "cloud.google.com/gce-topology-host";

/// Nodes that only the pods of one test select.
pub struct Pools<'a> {
    cluster: &'a Cluster,
    owner: String,
    labels: HashMap<String, Value>,
}

impl<'a> Pools<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self { cluster, owner: format!("t{}", NEXT.fetch_add(1, Relaxed)), labels: HashMap::new() }
    }

    pub fn selector(&self, topology: &str) -> Value {
        json!({
            "cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice",
            "cloud.google.com/gke-tpu-topology": topology,
            "test": self.owner,
        })
    }

    pub fn add(&mut self, topology: &str, hosts: usize, pools: usize) {
        let prefix = format!("{}-{topology}", self.owner);
        for node in 0..pools * hosts {
            let (name, mut labels) = (format!("{prefix}-{node}"), self.selector(topology));
            for (key, size) in [(POOL_KEY, hosts), (SUBBLOCK_KEY, 4), (HOST_KEY, 2)] {
                labels[key] = format!("{prefix}-{}", node / size).into();
            }
            let mut stored = self.cluster.add_node(&name, &labels, &json!({"google.com/tpu": "4"}));
            self.labels.insert(name, stored["metadata"]["labels"].take());
        }
    }

    /// The value of a label of the pod's node.
    pub fn domain(&self, pod: &Value, key: &str) -> &str {
        self.labels[pod["spec"]["nodeName"].as_str().unwrap()][key].as_str().unwrap()
    }

    pub fn wait_until_bound(&self, namespace: &str, selector: &str, count: usize) -> Vec<Value> {
        eventually(&format!("{count} pods are bound"), || {
            let mut pods = self.cluster.pods(namespace).select(selector);
            let states: Value = pods.iter().map(|pod| pod["status"].clone()).collect();
            pods.retain(|pod| pod["spec"]["nodeName"].is_string());
            if pods.len() == count { Ok(pods) } else { Err(states) }
        })
    }
}
