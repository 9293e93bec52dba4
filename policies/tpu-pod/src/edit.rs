use serde_json::Value;
use slicegate_kit::names::is_dns_label;
use slicegate_kit::object::{list_at, map_at, non_empty};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::keys::{HOST, RAY_CLUSTER, RAY_GROUP, SLICE};
use slicegate_tpu::names::{self, Peers};

use crate::slot::Slot;
use crate::worker::{Worker, labels_path};
use crate::{affinity, env};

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
    pod_name: Option<String>,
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

    /// Gives a warning for each value of the user's that had to go.
    pub fn write(&self, pod: &mut Value) -> Result<Vec<Finding>, Finding> {
        if let Some(name) = &self.pod_name {
            map_at(pod, &FieldPath::new("/metadata"))?.insert("name".into(), name.as_str().into());
        }
        let labels = map_at(pod, &labels_path())?;
        labels.insert(SLICE.into(), self.slice_name().into());
        labels.insert(HOST.into(), self.slot.host.to_string().into());

        for (position, index) in self.containers.iter().enumerate() {
            let path = FieldPath::new("/spec/containers").index(*index).key("env");
            env::write(list_at(pod, &path)?, self, position);
        }
        if self.hosts == 1 {
            return Ok(Vec::new());
        }
        affinity::add(pod, self)?;
        self.write_address(pod)
    }

    fn write_address(&self, pod: &mut Value) -> Result<Vec<Finding>, Finding> {
        let hostname = names::hostname(&self.group, self.slot.replica, self.slot.host);
        let spec_path = FieldPath::new("/spec");
        let spec = map_at(pod, &spec_path)?;
        let mut warnings = Vec::new();
        for (key, value) in [("hostname", &hostname), ("subdomain", &self.service)] {
            let old = spec.insert(key.into(), value.as_str().into());
            if let Some(old) = old.as_ref().and_then(non_empty).filter(|old| old != value) {
                let path = spec_path.key(key);
                let problem = format!(
                    "{path} was {old:?}, and is now {value:?}, by which the slice's other hosts find this one."
                );
                warnings.push(
                    Finding::warning(&path, problem).with_fix("Remove it from the template."),
                );
            }
        }
        Ok(warnings)
    }
}
