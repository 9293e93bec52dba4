//! What one pool has for a slice.

use std::collections::HashSet;

use super::index::Nodes;
use super::obstacle::{NodeStage, failure, lack};
use super::search::Ask;
use crate::snapshot::{Key, Node, Resources};

/// A pool, or the whole cluster for a slice that may span pools.
pub(super) struct Place<'a> {
    pub pool: Option<&'a str>,
    /// How many of its nodes the slice has, and how many others hold.
    own: usize,
    taken: usize,
    /// The nodes that fail, whatever CPU and memory are asked for.
    barred: Vec<(&'a Node, NodeStage)>,
    /// The rest, with what each has left.
    open: Vec<(&'a Node, Option<Resources>)>,
    /// The stage before [`NodeStage::Roomy`] that leaves too few nodes, and how many it leaves.
    short: Option<(NodeStage, usize)>,
    /// The workload that keeps the slice out by holding nodes, if there is just one.
    pub holder: Option<&'a Key>,
}

/// Places that are alike in this take and refuse the same slices.
pub(super) type Room = (usize, usize, Vec<Option<Resources>>);

impl<'a> Place<'a> {
    pub fn new(
        nodes: &Nodes<'a>,
        ask: &Ask,
        pool: Option<&'a str>,
        members: &[&'a Node],
        own: &HashSet<&str>,
    ) -> Self {
        let (mut barred, mut open, mut taken) = (Vec::new(), Vec::new(), 0);
        for &node in members.iter().filter(|node| !own.contains(node.name.as_str())) {
            taken += usize::from(nodes.holders(node).next().is_some());
            match failure(nodes, node, ask.demand) {
                Some(stage) => barred.push((node, stage)),
                None => open.push((node, nodes.free(node))),
            }
        }
        let good = |stage| members.len() - barred.iter().filter(|it| it.1 <= stage).count();
        let stages = [NodeStage::Sound, NodeStage::Tolerated, NodeStage::Free];
        let short = stages.map(|it| (it, good(it))).into_iter().find(|it| it.1 < ask.hosts);
        let is_taken = matches!(short, Some((NodeStage::Free, _)));
        let held = barred.iter().filter(|it| is_taken && it.1 == NodeStage::Free);
        let mut holders = held
            .flat_map(|it| nodes.holders(it.0))
            .map(|pod| pod.worker.as_ref().map(|it| &it.workload));
        let holder = holders.next().flatten().filter(|first| holders.all(|it| it == Some(*first)));
        let own = members.len() - barred.len() - open.len();
        Self { pool, own, taken, barred, open, short, holder }
    }

    /// `None` if it is too small, whatever CPU and memory are asked for.
    pub fn room(&self) -> Option<Room> {
        let free = || self.open.iter().map(|it| it.1).collect();
        self.short.is_none().then(|| (self.own, self.taken, free()))
    }

    /// Its open nodes that have room for the pod, or those that have not.
    pub fn with_room(&self, ask: &Ask, has_room: bool) -> impl Iterator<Item = &'a Node> {
        let asked = ask.demand.requests;
        let fits = move |free: Option<Resources>| free.is_none_or(|it| lack(asked, it).is_none());
        self.open.iter().filter(move |it| fits(it.1) == has_room).map(|it| it.0)
    }

    /// The first stage that leaves too few nodes, and how many it leaves.
    pub fn shortfall(&self, ask: &Ask) -> Option<(NodeStage, usize)> {
        self.short.or_else(|| {
            let good = self.own + self.with_room(ask, true).count();
            (good < ask.hosts).then_some((NodeStage::Roomy, good))
        })
    }

    /// How far it is from taking the slice. A pool that others use as they should is the least
    /// likely to be this slice's.
    pub fn distance(&self, ask: &Ask) -> Option<(usize, usize, NodeStage)> {
        self.shortfall(ask).map(|(stage, good)| (self.taken, ask.hosts - good, stage))
    }

    pub fn failing_at(&self, stage: NodeStage, ask: &Ask) -> Vec<&'a Node> {
        let barred = self.barred.iter().filter(|it| it.1 == stage).map(|it| it.0);
        barred.chain(self.with_room(ask, false).filter(|_| stage == NodeStage::Roomy)).collect()
    }
}
