//! The values of PyTorch's two variables.

use slicegate_kit::Finding;
use slicegate_tpu::codes::VARIABLE_TOO_LONG;
use slicegate_tpu::env::is_set;
use slicegate_tpu::names::{MAX_VARIABLE_BYTES, Peers, TORCH_ADDRESSES_VARIABLE, local_addresses};
use slicegate_tpu::{TpuPod, catalog, count};

/// More than any host has, and few enough to give each a port.
const MAX_DEVICES: u64 = 1024;

pub struct Torch {
    /// `None` where only `slicegate.io/hosts` tells the size of the slice, and nothing its shape.
    pub topology: Option<String>,
    /// One address for each device of the slice, unless Linux would refuse that list.
    pub addresses: Option<String>,
}

impl Torch {
    pub fn new(tpu: &TpuPod, peers: &Peers) -> Self {
        let accelerator = tpu.accelerator().ok().flatten();
        let per_chip = accelerator
            .and_then(|(name, _)| catalog::generation(name))
            .map_or(1, |known| known.devices_per_chip);
        let devices = Some(tpu.chips().saturating_mul(per_chip)).filter(|n| *n <= MAX_DEVICES);
        Self {
            topology: topology(tpu, peers.hosts, per_chip),
            addresses: devices.and_then(|devices| addresses(peers, devices as u32)),
        }
    }

    /// JAX needs no such list, so a slice that is too large for it is still admitted.
    pub fn warning(&self, tpu: &TpuPod, hosts: u32) -> Option<Finding> {
        let lacks_it = |container: &&_| !is_set(tpu.env(container), TORCH_ADDRESSES_VARIABLE, 0);
        let container =
            tpu.containers.iter().filter(|_| self.addresses.is_none()).find(lacks_it)?;
        let path = tpu.container_path(container).key("env");
        let problem = format!(
            "{path} gets no {TORCH_ADDRESSES_VARIABLE}: for {} it would pass Linux's limit of 128 KiB on one variable.",
            count(hosts, "host")
        );
        Some(VARIABLE_TOO_LONG.warning(&path, problem).with_fix(
            "Only PyTorch reads it. If you use that, set it in the program, from TPU_WORKER_HOSTNAMES.",
        ))
    }
}

/// Always three sides, and then the devices of a chip if it has several.
fn topology(tpu: &TpuPod, hosts: u32, devices_per_chip: u64) -> Option<String> {
    let (topology, _) = tpu.slice_topology().ok()??;
    if topology.chips() != tpu.chips().saturating_mul(hosts.into()) {
        return None;
    }
    let mut sides = topology.dimensions().to_vec();
    sides.resize(sides.len().max(3), 1);
    sides.extend((devices_per_chip > 1).then_some(devices_per_chip));
    Some(sides.iter().map(u64::to_string).collect::<Vec<_>>().join(","))
}

fn addresses(peers: &Peers, devices: u32) -> Option<String> {
    if peers.hosts == 1 {
        return Some(local_addresses(devices));
    }
    let fits = peers.torch_addresses_bytes(devices) <= MAX_VARIABLE_BYTES as u64;
    fits.then(|| peers.addresses(devices))
}
