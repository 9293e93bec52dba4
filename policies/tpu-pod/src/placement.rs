use slicegate_kit::Finding;
use slicegate_kit::names::is_dns_label;
use slicegate_tpu::codes::INVALID_NAME;
use slicegate_tpu::keys::{RAY_CLUSTER, RAY_GROUP};
use slicegate_tpu::names::{self, Peers};

use crate::affinity::Domain;
use crate::shape::PodShape;
use crate::slot::{Choice, Slot, SlotSource};
use crate::torch::Torch;
use crate::worker::{RayWorker, labels_path};

/// All that is written into a pod, checked.
pub struct Placement {
    pub namespace: String,
    pub cluster: String,
    pub group: String,
    pub service: String,
    pub slot: Slot,
    pub hosts: u32,
    /// The indices of the TPU containers.
    pub containers: Vec<usize>,
    pub has_worker_per_container: bool,
    pub pod_name: Option<String>,
    /// For the next pod whose slot is looked up, which must not join a slice of another shape.
    pub shape: Option<String>,
    pub torch: Torch,
    pub domain: Option<Domain>,
}

impl Placement {
    pub fn new(
        worker: &RayWorker,
        choice: &Choice,
        service: String,
        domain: Option<Domain>,
    ) -> Result<Self, Finding> {
        let RayWorker { tpu, group, hosts, .. } = worker;
        let peers = Peers { group, replica: choice.slot.replica, hosts: *hosts, service: &service };
        check(worker, &peers)?;
        Ok(Self {
            namespace: worker.namespace.into(),
            cluster: worker.cluster.into(),
            group: worker.group.into(),
            slot: choice.slot,
            hosts: *hosts,
            containers: tpu.containers.iter().map(|container| container.index).collect(),
            has_worker_per_container: tpu.has_worker_per_container(),
            pod_name: choice.pod_name.clone(),
            shape: matches!(choice.source, SlotSource::Lookup | SlotSource::OtherWebhook)
                .then(|| PodShape::of(tpu).text(*hosts)),
            torch: Torch::new(tpu, &peers),
            domain,
            service,
        })
    }

    pub fn peers(&self) -> Peers<'_> {
        Peers {
            group: &self.group,
            replica: self.slot.replica,
            hosts: self.hosts,
            service: &self.service,
        }
    }

    pub fn slice_name(&self) -> String {
        names::slice(&self.group, self.slot.replica)
    }
}

/// Denies a pod whose names or lists Kubernetes or Linux would refuse.
fn check(worker: &RayWorker, peers: &Peers) -> Result<(), Finding> {
    let group_path = labels_path().key(RAY_GROUP);
    peers.check_names(&group_path)?;
    worker.tpu.check_list_sizes(peers, &group_path)?;
    if peers.hosts == 1 || is_dns_label(peers.service) {
        return Ok(());
    }
    let (path, service) = (labels_path().key(RAY_CLUSTER), peers.service);
    let problem = format!(
        "{path} gives the subdomain {service:?}, which is not a DNS label of at most 63 characters."
    );
    Err(INVALID_NAME
        .error(&path, problem)
        .with_fix("Name the cluster with at most 53 lowercase letters, digits and '-'."))
}
