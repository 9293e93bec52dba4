use slicegate_kit::Finding;
use slicegate_kit::names::is_dns_label;
use slicegate_tpu::keys::{RAY_CLUSTER, RAY_GROUP};
use slicegate_tpu::names::{self, Peers};

use crate::slot::Slot;
use crate::worker::{Worker, labels_path};

/// All that is written into a pod, checked.
pub struct Placement {
    pub cluster: String,
    pub group: String,
    pub service: String,
    pub slot: Slot,
    pub hosts: u32,
    /// The indices of the TPU containers.
    pub containers: Vec<usize>,
    pub has_worker_per_container: bool,
    pub pod_name: Option<String>,
}

impl Placement {
    pub fn new(
        worker: &Worker,
        slot: Slot,
        pod_name: Option<String>,
        service: String,
    ) -> Result<Self, Finding> {
        let placement = Self {
            cluster: worker.cluster.into(),
            group: worker.group.into(),
            hosts: worker.hosts,
            containers: worker.tpu.containers.iter().map(|container| container.index).collect(),
            has_worker_per_container: worker.tpu.has_worker_per_container(),
            service,
            slot,
            pod_name,
        };
        let (peers, group_path) = (placement.peers(), labels_path().key(RAY_GROUP));
        peers.check_names(&group_path)?;
        worker.tpu.check_list_sizes(&peers, &group_path)?;
        if peers.hosts > 1 && !is_dns_label(peers.service) {
            let (path, service) = (labels_path().key(RAY_CLUSTER), peers.service);
            let problem = format!(
                "{path} gives the subdomain {service:?}, which is not a DNS label of at most 63 characters."
            );
            return Err(Finding::error(&path, problem)
                .with_fix("Name the cluster with at most 53 lowercase letters, digits and '-'."));
        }
        Ok(placement)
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
