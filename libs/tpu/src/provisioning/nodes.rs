//! What is known of a pool's nodes before they exist.

use super::keys::{HOSTNAME, QUEUED, RESERVATION_AFFINITY, ZONE};
use super::labels::{Pairs, is_from_gke};
use crate::keys::{
    COMPUTE_CLASS, FLEX_START, NODE_POOL_GROUP, PLACEMENT_POLICY, RESERVATION_NAME, SPOT,
    TOPOLOGY_BLOCK, TOPOLOGY_HOST, TOPOLOGY_SUBBLOCK, TPU_SLICE,
};

/// On every TPU node of a cluster with Workload Identity, which the provisioner needs.
pub const ALWAYS: [(&str, &str); 7] = [
    ("kubernetes.io/os", "linux"),
    ("kubernetes.io/arch", "amd64"),
    ("beta.kubernetes.io/os", "linux"),
    ("beta.kubernetes.io/arch", "amd64"),
    ("cloud.google.com/gke-os-distribution", "cos"),
    ("cloud.google.com/gke-container-runtime", "containerd"),
    ("iam.gke.io/gke-metadata-server-enabled", "true"),
];

/// GKE's labels for kinds of pool. A node lacks them unless its pool was made so.
const ONLY_IF_ASKED: [&str; 11] = [
    COMPUTE_CLASS,
    FLEX_START,
    NODE_POOL_GROUP,
    PLACEMENT_POLICY,
    QUEUED,
    RESERVATION_AFFINITY,
    RESERVATION_NAME,
    SPOT,
    TPU_SLICE,
    "cloud.google.com/gke-accelerator",
    "cloud.google.com/gke-preemptible",
];

const ZONES: [&str; 3] = [ZONE, "topology.gke.io/zone", "failure-domain.beta.kubernetes.io/zone"];
const REGIONS: [&str; 2] =
    ["topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known<'a> {
    Is(&'a str),
    Absent,
    /// Every node has a value of its own, which no pod can name yet.
    Unique,
    /// It has a value, which GKE picks.
    Present,
    /// It depends on the zone, which the caller does not know.
    Anywhere,
    /// GKE may set it.
    Unknown,
}

pub fn is_place(key: &str) -> bool {
    ZONES.contains(&key) || REGIONS.contains(&key)
}

pub fn zone_labels(zone: &str) -> impl Iterator<Item = (&'static str, &str)> {
    let region = zone.rsplit_once('-').map_or(zone, |(region, _)| region);
    ZONES.map(|key| (key, zone)).into_iter().chain(REGIONS.map(|key| (key, region)))
}

pub fn lookup<'a>(labels: &Pairs<'a>, key: &str) -> Known<'a> {
    match labels.get(key) {
        Some(value) => Known::Is(value),
        None if key == HOSTNAME => Known::Unique,
        None if [TOPOLOGY_BLOCK, TOPOLOGY_SUBBLOCK, TOPOLOGY_HOST].contains(&key) => Known::Present,
        None if is_place(key) => Known::Anywhere,
        None if is_from_gke(key) && !ONLY_IF_ASKED.contains(&key) => Known::Unknown,
        None => Known::Absent,
    }
}
