//! What a webhook has already written into a new pod: the Go webhook, or an earlier pass of this
//! policy. Each keeps the other's variables and overwrites its hostname, so a pod that has passed
//! both can be a mix of two slots.

use serde_json::Value;
use slicegate_kit::object::{label, non_empty};
use slicegate_tpu::env::{self, COORDINATOR, SLICE_ID, SLICE_NAME, WORKER_ID};
use slicegate_tpu::keys::{HOST, SLICE};
use slicegate_tpu::names::{self, HOSTNAMES_VARIABLE, PEER_LISTS};

use crate::affinity;
use crate::slot::Slot;
use crate::worker::RayWorker;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbered {
    No,
    /// All that is derived from a slot agrees on this one.
    As(Slot),
    Mixed,
}

impl Numbered {
    pub fn read(worker: &RayWorker) -> Self {
        let RayWorker { pod, group, tpu, hosts, .. } = worker;
        let labelled = label(pod, SLICE).and_then(|name| replica_in(group, name));
        let address = pod["spec"]["hostname"].as_str().and_then(|name| slot_in(group, name));
        let envs = || tpu.containers.iter().map(|container| tpu.env(container));
        let has_variables =
            |env| [WORKER_ID, SLICE_NAME].iter().all(|it| env::find(env, it).is_some());
        let slot = match (address, labelled) {
            _ if !envs().all(has_variables) => return Self::No,
            (Some(slot), _) => slot,
            (None, Some(replica)) if *hosts == 1 => Slot { replica, host: 0 },
            (None, Some(_)) => return Self::Mixed,
            (None, None) => return Self::No,
        };
        let agrees = labelled.is_none_or(|replica| replica == slot.replica)
            && label(pod, HOST).is_none_or(|host| host.parse() == Ok(slot.host))
            && envs().enumerate().all(|(position, env)| env_agrees(worker, env, position, slot));
        if agrees { Self::As(slot) } else { Self::Mixed }
    }

    /// Whether the pod would be a mix if it got this slot and subdomain.
    pub fn conflicts_with(self, worker: &RayWorker, slot: Slot, service: &str) -> bool {
        let has_subdomain = worker.hosts == 1 || worker.pod["spec"]["subdomain"] == service;
        self != Self::No && !(self == Self::As(slot) && has_subdomain)
    }
}

/// A value that does not have a webhook's form is the user's, and agrees with any slot.
fn env_agrees(worker: &RayWorker, env: &[Value], position: usize, slot: Slot) -> bool {
    let value = |name| non_empty(&env::find(env, name)?.1["value"]);
    let replica = value(SLICE_NAME).and_then(|name| replica_in(worker.group, name));
    let peers = value(HOSTNAMES_VARIABLE).filter(|list| is_peer_list(worker.group, list));
    let subdomain = worker.pod["spec"]["subdomain"].as_str().unwrap_or_default();
    let first_peer = format!("{}.{subdomain}", names::hostname(worker.group, slot.replica, 0));
    let workers =
        if worker.tpu.has_worker_per_container() { worker.tpu.containers.len() as u64 } else { 1 };
    // After a pass of ours, which sets this label, another ID is the user's, unless it was appended.
    let entries = env.iter().filter(|entry| entry["name"] == WORKER_ID).count();
    let id = value(WORKER_ID).filter(|_| label(worker.pod, HOST).is_none() || entries > 1);
    let id = id.and_then(|id| id.parse::<u64>().ok());
    replica.is_none_or(|replica| replica == slot.replica)
        && peers.is_none_or(|list| {
            list.starts_with(&first_peer) && list.split(',').count() == worker.hosts as usize
        })
        && id.is_none_or(|id| id == u64::from(slot.host) * workers + position as u64 % workers)
}

/// The pod without all that a webhook derives from a slot, to be numbered afresh.
pub fn erased(worker: &RayWorker) -> Value {
    let (mut pod, group) = (worker.pod.clone(), worker.group);
    let address = pod["spec"]["hostname"].as_str().and_then(|name| slot_in(group, name));
    for container in &worker.tpu.containers {
        let named = worker.tpu.env(container).iter().filter(|entry| entry["name"] == SLICE_NAME);
        let slices =
            named.filter_map(|entry| entry["value"].as_str()).chain(label(worker.pod, SLICE));
        let replicas: Vec<u32> = slices.filter_map(|name| replica_in(group, name)).collect();
        let is_derived = |name: &str, value: &str| match name {
            WORKER_ID => value.parse::<u64>().is_ok(),
            SLICE_NAME => replica_in(group, value).is_some(),
            SLICE_ID => value.parse().is_ok_and(|replica| replicas.contains(&replica)),
            _ => (name == COORDINATOR || PEER_LISTS.contains(&name)) && is_peer_list(group, value),
        };
        if let Some(env) = pod["spec"]["containers"][container.index]["env"].as_array_mut() {
            env.retain(|entry| {
                let texts = entry["name"].as_str().zip(entry["value"].as_str());
                !texts.is_some_and(|(name, value)| is_derived(name, value))
            });
        }
    }
    if let Some(spec) = pod["spec"].as_object_mut().filter(|_| address.is_some()) {
        spec.retain(|key, _| key != "hostname" && key != "subdomain");
    }
    affinity::remove_terms_on_slice_label(&mut pod);
    pod
}

/// `r` of `G-r`.
fn replica_in(group: &str, name: &str) -> Option<u32> {
    name.strip_prefix(group)?.strip_prefix('-')?.parse().ok()
}

/// The slot of `G-r-h`.
fn slot_in(group: &str, hostname: &str) -> Option<Slot> {
    let (slice, host) = hostname.rsplit_once('-')?;
    Some(Slot { replica: replica_in(group, slice)?, host: host.parse().ok()? })
}

/// Whether it starts with the first host of one of the group's slices.
fn is_peer_list(group: &str, list: &str) -> bool {
    let first = list.split_once('.').and_then(|(hostname, _)| slot_in(group, hostname));
    first.is_some_and(|slot| slot.host == 0)
}
