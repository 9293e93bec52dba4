//! Pods into slices.

use std::collections::{BTreeMap, HashSet};

use super::fault::{Check, Fault, Kubectl};
use super::pod::Pod;

pub(super) struct Slice<'a> {
    pub name: &'a str,
    /// Those that are meant to stay. Never empty.
    pub pods: Vec<&'a Pod>,
    /// Pods that KubeRay will replace one by one, once they are gone.
    pub terminating: usize,
}

/// The slices that have a pod which is meant to stay.
pub(super) fn group<'a>(pods: impl Iterator<Item = &'a Pod> + Clone) -> Vec<Slice<'a>> {
    // With index labels, KubeRay replaces a whole slice once any of its pods goes.
    let replica = |pod: &'a Pod| Some((&pod.namespace, &pod.cluster, pod.replica_name.as_ref()?));
    let leaving: HashSet<_> =
        pods.clone().filter(|pod| pod.is_terminating).filter_map(replica).collect();
    let mut slices = BTreeMap::new();
    for pod in pods.filter(|pod| replica(pod).is_none_or(|key| !leaving.contains(&key))) {
        let Some(name) = pod.slice.as_deref().filter(|_| pod.is_admitted) else { continue };
        // Shorter names first, so that tpu-2 comes before tpu-10.
        let key = (&pod.namespace, &pod.cluster, &pod.group, name.len(), name);
        let slice = slices.entry(key).or_insert(Slice { name, pods: Vec::new(), terminating: 0 });
        match pod.is_terminating {
            true => slice.terminating += 1,
            false => slice.pods.push(pod),
        }
    }
    slices.into_values().filter(|slice| !slice.pods.is_empty()).collect()
}

impl Slice<'_> {
    pub fn hosts(&self) -> Option<u32> {
        self.pods.iter().filter_map(|pod| pod.hosts).max()
    }

    pub fn is_multi_host(&self) -> bool {
        self.hosts().is_some_and(|hosts| hosts > 1)
    }

    /// A fault that only new pods can mend: neither variables nor nodes change in a running one.
    pub fn needs_restart(
        &self,
        check: Check,
        pods: &[&Pod],
        message: String,
        kubectl: &Kubectl,
    ) -> Fault {
        Fault::new(check, pods, message).mended_by(
            "Delete the slice's pods. KubeRay creates them again, and they start together.",
            kubectl.delete(&self.pods),
        )
    }
}
