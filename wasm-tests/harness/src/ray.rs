//! Ray resources and their TPU workers, as KubeRay writes them.

use serde_json::{Value, json};

use crate::Cluster;

/// Worker group `tpu` of the RayCluster `ray`, on v5e hosts of four chips.
#[derive(Clone)]
pub struct Group {
    pub namespace: String,
    pub hosts: usize,
    /// The RayCluster's UID.
    pub owner: String,
}

impl Group {
    pub fn new(namespace: &str, hosts: usize) -> Self {
        let owner = "00000000-0000-4000-8000-000000000001".to_owned();
        Self { namespace: namespace.to_owned(), hosts, owner }
    }

    /// A worker from an operator that sets no index labels. Admitting it takes cluster context.
    pub fn pod(&self) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                "namespace": self.namespace,
                "generateName": "ray-tpu-worker-",
                "labels": {
                    "app.kubernetes.io/name": "kuberay",
                    "app.kubernetes.io/created-by": "kuberay-operator",
                    "ray.io/cluster": "ray",
                    "ray.io/group": "tpu",
                    "ray.io/is-ray-node": "yes",
                    "ray.io/node-type": "worker",
                },
                "ownerReferences": [{
                    "apiVersion": "ray.io/v1", "kind": "RayCluster", "name": "ray",
                    "uid": self.owner, "controller": true,
                }],
            },
            "spec": self.pod_spec(),
        })
    }

    /// A worker that carries its slot in KubeRay's labels, and so needs no context.
    pub fn indexed_pod(&self, replica: usize, host: usize) -> Value {
        let mut pod = self.pod();
        let labels = &mut pod["metadata"]["labels"];
        labels["ray.io/worker-group-replica-index"] = replica.to_string().into();
        if self.hosts > 1 {
            labels["ray.io/replica-host-index"] = host.to_string().into();
            labels["ray.io/worker-group-replica-name"] = format!("tpu-abcd{replica}").into();
        }
        pod
    }

    /// The `RayCluster`, `RayJob` or `RayService` with `replicas` slices of this group.
    pub fn resource(&self, kind: &str, replicas: usize) -> Value {
        let head = json!({"spec": {"containers": [{"name": "head", "image": "ray"}]}});
        let spec = json!({
            "headGroupSpec": {"rayStartParams": {}, "template": head},
            "workerGroupSpecs": [{
                "groupName": "tpu",
                "replicas": replicas,
                "minReplicas": 0,
                "maxReplicas": 100,
                "numOfHosts": self.hosts,
                "rayStartParams": {},
                "template": {"spec": self.pod_spec()},
            }],
        });
        let spec = match kind {
            "RayJob" => json!({"entrypoint": "true", "rayClusterSpec": spec}),
            "RayService" => json!({"rayClusterConfig": spec}),
            _ => spec,
        };
        let metadata = json!({"namespace": self.namespace, "name": "ray"});
        json!({"apiVersion": "ray.io/v1", "kind": kind, "metadata": metadata, "spec": spec})
    }

    fn pod_spec(&self) -> Value {
        let topology = match self.hosts {
            1 => "2x2",
            4 => "4x4",
            16 => "8x8",
            64 => "16x16",
            hosts => panic!("no topology for {hosts} hosts"),
        };
        let chips = json!({"google.com/tpu": "4"});
        json!({
            "nodeSelector": {
                "cloud.google.com/gke-tpu-accelerator": "tpu-v5-lite-podslice",
                "cloud.google.com/gke-tpu-topology": topology,
            },
            "containers": [{
                "name": "worker",
                "image": "ray",
                "env": [{"name": "RAY_PORT", "value": "6379"}],
                "resources": {"limits": chips, "requests": chips},
            }],
        })
    }
}

/// The value of a variable in a pod's first container.
pub fn env<'a>(pod: &'a Value, name: &str) -> Option<&'a str> {
    let variables = pod["spec"]["containers"][0]["env"].as_array()?;
    variables.iter().find(|variable| variable["name"] == name)?["value"].as_str()
}

/// The slice and the rank that a worker's processes will see.
#[track_caller]
pub fn slot(pod: &Value) -> (usize, usize) {
    let last_number = |name| env(pod, name)?.rsplit('-').next()?.parse().ok();
    let slot = last_number("TPU_NAME").zip(last_number("TPU_WORKER_ID"));
    slot.unwrap_or_else(|| panic!("no TPU_NAME and TPU_WORKER_ID in {pod}"))
}

pub const KINDS: [&str; 3] = ["RayCluster", "RayJob", "RayService"];

pub fn install_crds(cluster: &Cluster) {
    for kind in KINDS {
        let file = format!("kuberay/crds/ray.io_{}s.yaml", kind.to_lowercase());
        cluster.install_crd("ray.io/v1", kind, &file);
    }
}
