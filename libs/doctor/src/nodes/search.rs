//! Which pools can take a slice.

use std::collections::{BTreeMap, HashSet};

use slicegate_tpu::keys::NODE_POOL;

use super::index::Nodes;
use super::obstacle::{NodeStage, Obstacle, Shortfall, failure, lack};
use super::unmatched;
use crate::snapshot::{Demand, Key, Node, Resources};
use crate::text::count;

#[derive(Clone)]
pub(crate) struct Ask<'a> {
    pub demand: &'a Demand,
    /// The nodes that it needs, with those that it has.
    pub hosts: usize,
    /// They may lie in several pools.
    pub may_span: bool,
    /// The pool that it has begun to fill.
    pub pool: Option<&'a str>,
    /// The nodes that its own pods are on.
    pub own: Vec<&'a str>,
    /// What the pods of this workload hold is no obstacle to name.
    pub workload: Option<&'a Key>,
}

/// Asks that differ only in their workload, CPU and memory share a [`Survey`].
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct SurveyKey<'a>(Demand, usize, bool, Option<&'a str>, Vec<&'a str>);

/// One look at every node that matches. Each slice then costs only a look at each pool.
pub(crate) enum Survey<'a> {
    Unmatched(Obstacle<'a>),
    Places(Vec<Place<'a>>),
}

/// A pool, or the whole cluster for a slice that may span pools.
pub(crate) struct Place<'a> {
    pool: Option<&'a str>,
    /// How many of its nodes the slice has, and how many others hold.
    own: usize,
    taken: usize,
    /// The nodes that fail, whatever CPU and memory are asked for.
    barred: Vec<(&'a Node, NodeStage)>,
    /// The rest, with what each has left.
    open: Vec<(&'a Node, Option<Resources>)>,
    /// The stage before [`NodeStage::Roomy`] that leaves too few nodes, and how many it leaves.
    short: Option<(NodeStage, usize)>,
    /// The workload that holds all nodes that are not free, if there is just one.
    holder: Option<&'a Key>,
}

impl<'a> Ask<'a> {
    pub fn survey_key(&self) -> SurveyKey<'a> {
        let mut demand = self.demand.clone();
        (demand.requests.cpu, demand.requests.memory) = (0, 0);
        SurveyKey(demand, self.hosts, self.may_span, self.pool, self.own.clone())
    }
}

impl<'a> Nodes<'a> {
    pub fn survey(&self, ask: &Ask) -> Survey<'a> {
        let demand = ask.demand;
        let selected = match ask.pool {
            Some(pool) => self
                .labelled(NODE_POOL, pool)
                .iter()
                .copied()
                .filter(|it| demand.selects(it))
                .collect(),
            None => self.selected_by(demand),
        };
        if selected.is_empty() && ask.pool.is_some() {
            return self.survey(&Ask { pool: None, own: Vec::new(), ..*ask });
        }
        // The two layouts of 2x4 have the same labels. A node with no chips is of either, and broken.
        let chips = demand.requests.whole_chips();
        let mut pools = BTreeMap::<_, Vec<_>>::new();
        for node in
            selected.iter().filter(|it| it.chips().is_none_or(|has| has == 0 || has == chips))
        {
            pools.entry(node.pool().filter(|_| !ask.may_span)).or_default().push(*node);
        }
        if pools.is_empty() {
            return Survey::Unmatched(unmatched::explain(self, demand, &selected));
        }
        let own: HashSet<_> = ask.own.iter().copied().collect();
        let places = pools.into_iter().map(|(pool, members)| self.place(ask, pool, &members, &own));
        Survey::Places(places.collect())
    }

    fn place(
        &self,
        ask: &Ask,
        pool: Option<&'a str>,
        members: &[&'a Node],
        own: &HashSet<&str>,
    ) -> Place<'a> {
        let (mut barred, mut open, mut taken) = (Vec::new(), Vec::new(), 0);
        for &node in members.iter().filter(|node| !own.contains(node.name.as_str())) {
            taken += usize::from(self.holders(node).next().is_some());
            match failure(self, node, ask.demand) {
                Some(stage) => barred.push((node, stage)),
                None => open.push((node, self.free(node))),
            }
        }
        let good = |stage| members.len() - barred.iter().filter(|it| it.1 <= stage).count();
        let stages = [NodeStage::Sound, NodeStage::Tolerated, NodeStage::Free];
        let short = stages.map(|it| (it, good(it))).into_iter().find(|it| it.1 < ask.hosts);
        let held = barred.iter().filter(|it| it.1 == NodeStage::Free);
        let mut holders = held
            .flat_map(|it| self.holders(it.0))
            .map(|pod| pod.worker.as_ref().map(|it| &it.workload));
        let holder = holders.next().flatten().filter(|first| holders.all(|it| it == Some(*first)));
        let own = members.len() - barred.len() - open.len();
        Place { pool, own, taken, barred, open, short, holder }
    }
}

impl<'a> Place<'a> {
    /// Its open nodes that have room for the pod, or those that have not.
    fn with_room(&self, asked: Resources, has_room: bool) -> impl Iterator<Item = &'a Node> {
        let fits = move |free: Option<Resources>| free.is_none_or(|it| lack(asked, it).is_none());
        self.open.iter().filter(move |it| fits(it.1) == has_room).map(|it| it.0)
    }

    /// The first stage that leaves too few nodes, and how many it leaves.
    fn shortfall(&self, ask: &Ask) -> Option<(NodeStage, usize)> {
        self.short.or_else(|| {
            let good = self.own + self.with_room(ask.demand.requests, true).count();
            (good < ask.hosts).then_some((NodeStage::Roomy, good))
        })
    }
}

impl<'a> Survey<'a> {
    /// The usable nodes of each place that can take the slice.
    pub fn places(&self, ask: &Ask) -> impl Iterator<Item = Vec<&'a Node>> {
        let all = match self {
            Self::Unmatched(_) => &[],
            Self::Places(all) => all.as_slice(),
        };
        let fitting = all.iter().filter(|place| place.shortfall(ask).is_none());
        fitting.map(|place| place.with_room(ask.demand.requests, true).collect())
    }

    /// What is wrong with the nearest of the other places, if there are any.
    pub fn obstacle(&self, nodes: &Nodes<'a>, ask: &Ask) -> Option<Obstacle<'a>> {
        let places = match self {
            Self::Unmatched(obstacle) => return Some(obstacle.clone()),
            Self::Places(places) => places,
        };
        let is_own = |place: &Place, stage| {
            stage == NodeStage::Free && ask.workload.is_some() && place.holder == ask.workload
        };
        let mut failing = 0;
        let short = places.iter().filter_map(|place| Some((place, place.shortfall(ask)?)));
        // A pool that others use as they should is the least likely to be this slice's.
        let (place, (stage, good)) = short
            .filter(|(place, (stage, _))| !is_own(place, *stage))
            .inspect(|_| failing += 1)
            .min_by_key(|(place, (stage, good))| (place.taken, ask.hosts - good, *stage))?;

        let mut at_fault: Vec<_> =
            place.barred.iter().filter(|it| it.1 == stage).map(|it| it.0).collect();
        if stage == NodeStage::Roomy {
            at_fault.extend(place.with_room(ask.demand.requests, false));
        }
        let name = place.pool.map_or("The cluster".into(), |pool| format!("Node pool {pool}"));
        let shortfall =
            Shortfall { place: name, needed: ask.hosts, good, stage, failing: at_fault };
        let mut obstacle = shortfall.explain(nodes, ask);
        if failing > 1 {
            let others = format!(" Nor can {} take it.", count(failing - 1, "other matching pool"));
            obstacle
                .nameless
                .iter_mut()
                .chain([&mut obstacle.message])
                .for_each(|it| *it += &others);
        }
        Some(obstacle)
    }
}
