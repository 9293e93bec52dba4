//! Pods into slices, and the slices that have no pod yet.

use std::collections::{BTreeMap, HashSet};

use slicegate_workloads::ending;

use crate::nodes::Nodes;
use crate::snapshot::{Phase, Pod, SliceShape, Worker};
use crate::workload::{LiveGroup, LiveWorkload};

/// The most slices without pods that one group gets rows for. They all have the same cause.
pub(crate) const MAX_EMPTY_SLICES: u64 = 1000;

pub(crate) struct LiveSlice<'a> {
    pub workload: &'a LiveWorkload<'a>,
    pub group: Option<&'a LiveGroup<'a>>,
    pub group_name: &'a str,
    pub name: String,
    pub shape: &'a SliceShape,
    /// Those that are meant to stay.
    pub pods: Vec<&'a Pod>,
    pub leaving: Vec<&'a Pod>,
    pub ended: Vec<&'a Pod>,
}

pub(crate) fn of_workload<'a>(
    workload: &'a LiveWorkload<'a>,
    nodes: Option<&Nodes<'a>>,
) -> Vec<LiveSlice<'a>> {
    let workers = workload.workers.iter().filter_map(|pod| Some((*pod, pod.worker.as_deref()?)));
    // With index labels, KubeRay replaces a whole slice once any of its pods goes.
    let replaced =
        workers.clone().filter(|(pod, _)| pod.is_terminating && workload.is_by_webhook());
    let replaced: HashSet<_> = replaced.filter_map(|(_, it)| it.incarnation.as_ref()).collect();
    let mut groups = BTreeMap::<&str, BTreeMap<_, LiveSlice>>::new();
    for (pod, worker) in workers {
        let Some(name) = worker.slice.as_deref() else { continue };
        // Shorter names first, so that tpu-2 comes before tpu-10.
        let slice = (groups.entry(&worker.group).or_default().entry((name.len(), name)))
            .or_insert_with(|| LiveSlice::new(workload, &worker.group, name.into(), &worker.shape));
        if pod.has_ended() {
            slice.ended.push(pod);
        } else if !pod.is_live
            || worker.incarnation.as_ref().is_some_and(|it| replaced.contains(it))
        {
            slice.leaving.push(pod);
        } else {
            if slice.pods.is_empty() || worker.shape.hosts > slice.shape.hosts {
                slice.shape = &worker.shape;
            }
            slice.pods.push(pod);
        }
    }
    workload.groups.iter().for_each(|group| _ = groups.entry(&group.model.name).or_default());
    let groups = groups.into_iter();
    groups
        .flat_map(|(name, seen)| {
            complete(workload, name, seen.into_values().flat_map(|it| it.split(nodes)))
        })
        .collect()
}

/// Keeps slices without a live pod only as far as the group wants them, and adds the rest.
fn complete<'a>(
    workload: &'a LiveWorkload<'a>,
    name: &'a str,
    seen: impl Iterator<Item = LiveSlice<'a>>,
) -> Vec<LiveSlice<'a>> {
    let (mut slices, mut empty): (Vec<_>, Vec<_>) = seen.partition(|slice| !slice.pods.is_empty());
    let Some(group) = workload.group(name) else {
        // With nothing to say what is wanted, failed pods are all that is left of a slice.
        let is_unknown = workload.object.is_none() && !workload.is_gone;
        let may_be_replaced = !workload.has_peers() && !slices.is_empty();
        empty.retain(|slice| is_unknown && !may_be_replaced && slice.has_ended_as(Phase::Failed));
        slices.extend(empty);
        return slices;
    };
    let wanted = group.layout.slices.saturating_sub(slices.len() as u64).min(MAX_EMPTY_SLICES);
    let total = slices.len() + wanted as usize;
    empty.sort_by_key(|slice| std::cmp::Reverse(slice.changed()));
    slices.extend(empty.into_iter().take(wanted as usize));
    let taken: HashSet<_> = slices.iter().map(|slice| slice.name.clone()).collect();
    let names =
        (0..).map(|number| group.model.slice_name(number)).filter(|name| !taken.contains(name));
    let names = names.take(total - slices.len()).collect::<Vec<_>>();
    slices.extend(names.into_iter().map(|own| LiveSlice::new(workload, name, own, &group.shape)));
    slices.sort_by(|a, b| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
    slices
}

impl<'a> LiveSlice<'a> {
    fn new(
        workload: &'a LiveWorkload<'a>,
        group_name: &'a str,
        name: String,
        shape: &'a SliceShape,
    ) -> Self {
        let (group, [pods, leaving, ended]) = (workload.group(group_name), Default::default());
        Self { workload, group, group_name, name, shape, pods, leaving, ended }
    }

    /// Pods that nothing numbers fill several slices by the pools that they land in.
    fn split(mut self, nodes: Option<&Nodes<'a>>) -> Vec<Self> {
        let is_loose = |group: &&LiveGroup| group.layout.pods < group.model.pods.value;
        let group =
            self.group.filter(is_loose).filter(|it| self.pods.len() > it.layout.pods as usize);
        let Some((group, nodes)) = group.zip(nodes) else { return vec![self] };
        let size = (group.layout.pods as usize).max(1);
        let pools = nodes.pools_of(&self.pods);
        let placed: HashSet<_> = pools.values().flatten().map(|pod| &pod.name).collect();
        self.pods.retain(|pod| !placed.contains(&pod.name));
        let mut parts: Vec<Vec<_>> =
            pools.values().flat_map(|pods| pods.chunks(size)).map(<[_]>::to_vec).collect();
        // No more slices are shown than the pods could fill.
        let whole = (placed.len() + self.pods.len()).div_ceil(size);
        parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
        let mut rest: Vec<_> =
            parts.drain(whole.min(parts.len())..).flatten().chain(self.pods.drain(..)).collect();
        parts.resize(whole, Vec::new());
        parts
            .iter_mut()
            .for_each(|part| part.extend(rest.drain(..rest.len().min(size - part.len()))));
        let first = self.name.clone();
        let slices = parts.into_iter().enumerate().map(|(number, pods)| {
            let name = if number == 0 { first.clone() } else { format!("{first}/{number}") };
            let [leaving, ended] = [&mut self.leaving, &mut self.ended].map(std::mem::take);
            Self { name, pods, leaving, ended, ..self }
        });
        slices.collect()
    }

    pub fn all_pods(&self) -> impl Iterator<Item = &'a Pod> {
        self.pods.iter().chain(&self.leaving).chain(&self.ended).copied()
    }

    pub fn workers(&self) -> impl Iterator<Item = (&'a Pod, &'a Worker)> + Clone {
        self.pods.iter().filter_map(|pod| Some((*pod, pod.worker.as_deref()?)))
    }

    pub fn hosts(&self) -> usize {
        self.shape.hosts.unwrap_or(1) as usize
    }

    /// Whether it has several hosts, which must all be there and know each other.
    pub fn needs_peers(&self) -> bool {
        self.hosts() > 1
            && self.workload.has_peers()
            && self.workers().all(|(_, worker)| !worker.is_self_managed)
    }

    /// The pods that its controller will make.
    pub fn size(&self) -> usize {
        match self.group {
            Some(group) if self.workload.has_peers() => group.layout.pods as usize,
            None if self.needs_peers() => self.hosts(),
            _ => self.pods.len().max(1),
        }
    }

    pub fn is_short(&self) -> bool {
        self.pods.len() < self.size()
    }

    pub fn is_bound(&self) -> bool {
        !self.is_short() && self.pods.iter().all(|pod| pod.node.is_some())
    }

    pub fn has_ended_as(&self, phase: Phase) -> bool {
        self.ended.iter().any(|pod| pod.status.phase == phase)
    }

    /// Whether its pods are on their way out, with their work done or their workload over.
    pub fn is_ending(&self) -> bool {
        let workload = self.workload;
        workload.is_suspended
            || workload.object.and_then(ending).is_some()
            || workload.facts.runs_to_completion && self.has_ended_as(Phase::Succeeded)
    }

    pub fn passes_own_probes(&self) -> bool {
        !self.pods.is_empty()
            && self.workers().all(|(pod, worker)| worker.is_probed && pod.status.is_ready)
    }

    pub fn newest_pod(&self) -> Option<i64> {
        self.all_pods().filter_map(|pod| pod.created).max()
    }

    /// When it, or its workload, last moved on.
    pub fn changed(&self) -> Option<i64> {
        let scheduled = self.pods.iter().filter_map(|pod| pod.status.scheduled).max();
        let ended = self.ended.iter().filter_map(|pod| pod.status.ended).max();
        self.newest_pod().max(scheduled).max(ended).max(self.workload.changed)
    }

    /// `tpu-0 of ml/train`.
    pub fn title(&self) -> String {
        format!("{} of {}/{}", self.name, self.workload.key.namespace, self.workload.key.name)
    }
}
