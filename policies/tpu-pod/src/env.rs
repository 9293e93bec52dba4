//! The variables of one TPU container.

use serde_json::{Value, json};
use slicegate_tpu::env::{
    COORDINATOR, MEGASCALE_PORT, NUM_SLICES, PLUGIN_ADDRESS, PLUGIN_HOST_IP, PROCESS_PORT,
    SLICE_ID, SLICE_NAME, TORCH_TOPOLOGY, WORKER_ID, is_placeholder,
};
use slicegate_tpu::names::{
    ADDRESSES_VARIABLE, FIRST_PROCESS_PORT, HOSTNAMES_VARIABLE, TORCH_ADDRESSES_VARIABLE, hostname,
};

use crate::placement::Placement;

const FIRST_MEGASCALE_PORT: u32 = 8081;
const PLUGIN_PORT: u16 = 2112;

/// `position` counts the pod's TPU containers from 0. The order is the Go webhook's.
pub fn write(list: &mut Vec<Value>, placement: &Placement, position: usize) {
    let mut env = WorkerEnv::new(list, position);
    let (slot, peers) = (placement.slot, placement.peers());
    let per_container = placement.has_worker_per_container;
    let (workers, offset) = match per_container {
        true => (placement.containers.len() as u32, position as u32),
        false => (1, 0),
    };

    if env.is_set(NUM_SLICES) {
        let coordinator = format!("{}.{}", hostname(peers.group, 0, 0), peers.service);
        env.offer(SLICE_ID, || slot.replica.to_string());
        env.offer(COORDINATOR, || match per_container {
            true => format!("{coordinator}:{FIRST_MEGASCALE_PORT}"),
            false => coordinator,
        });
        env.offer(MEGASCALE_PORT, || (FIRST_MEGASCALE_PORT + offset).to_string());
    }
    if peers.hosts > 1 {
        env.offer(HOSTNAMES_VARIABLE, || peers.hostnames());
    }
    // On one host the device plugin lists no peers, and JAX would count one process.
    if per_container && (peers.hosts > 1 || workers > 1) {
        let local = (0..workers).map(|it| format!("localhost:{}", FIRST_PROCESS_PORT + it));
        env.offer(ADDRESSES_VARIABLE, || match peers.hosts {
            1 => Vec::from_iter(local).join(","),
            _ => peers.addresses(workers),
        });
        env.offer(PROCESS_PORT, || (FIRST_PROCESS_PORT + offset).to_string());
    }
    env.offer(WORKER_ID, || {
        (u64::from(slot.host) * u64::from(workers) + u64::from(offset)).to_string()
    });
    env.offer(SLICE_NAME, || placement.slice_name());
    env.offer_plugin_address();
    if let Some(topology) = &placement.torch.topology {
        env.offer(TORCH_TOPOLOGY, || topology.clone());
    }
    if let Some(addresses) = &placement.torch.addresses {
        env.offer(TORCH_ADDRESSES_VARIABLE, || addresses.clone());
    }
}

struct WorkerEnv<'a> {
    list: &'a mut Vec<Value>,
    /// The name of each entry, which is much quicker to search than the entries.
    names: Vec<String>,
    position: usize,
}

impl<'a> WorkerEnv<'a> {
    fn new(list: &'a mut Vec<Value>, position: usize) -> Self {
        let names = list.iter().map(|entry| entry["name"].as_str().unwrap_or_default().into());
        Self { names: names.collect(), list, position }
    }

    fn is_set(&self, name: &str) -> bool {
        self.index(name).is_some_and(|index| !is_placeholder(&self.list[index], self.position))
    }

    /// The last entry of a name is the one that takes effect.
    fn index(&self, name: &str) -> Option<usize> {
        self.names.iter().rposition(|known| known == name)
    }

    /// The entry for `name`, appended if there is none.
    fn entry(&mut self, name: &str) -> &mut Value {
        let index = self.index(name).unwrap_or_else(|| {
            self.list.push(json!({"name": name}));
            self.names.push(name.into());
            self.list.len() - 1
        });
        &mut self.list[index]
    }

    /// Sets the variable, unless the user did. Tells whether it did.
    fn offer(&mut self, name: &str, value: impl FnOnce() -> String) -> bool {
        let is_free = !self.is_set(name);
        if is_free {
            self.entry(name)["value"] = value().into();
        }
        is_free
    }

    fn offer_plugin_address(&mut self) {
        let wrote_ip = !self.is_set(PLUGIN_HOST_IP);
        if wrote_ip {
            let entry = self.entry(PLUGIN_HOST_IP);
            entry["valueFrom"] = json!({"fieldRef": {"fieldPath": "status.hostIP"}});
            entry.as_object_mut().map(|entry| entry.remove("value"));
        }
        let wrote_address =
            self.offer(PLUGIN_ADDRESS, || format!("$({PLUGIN_HOST_IP}):{PLUGIN_PORT}"));
        // The kubelet expands only variables that come earlier in the list.
        if let (Some(ip), Some(address)) = (self.index(PLUGIN_HOST_IP), self.index(PLUGIN_ADDRESS))
            && address < ip
        {
            let steps = match (wrote_ip, wrote_address) {
                (true, _) => ip - address,
                (false, true) => 1,
                (false, false) => 0,
            };
            self.list[address..=ip].rotate_left(steps);
            self.names[address..=ip].rotate_left(steps);
        }
    }
}
