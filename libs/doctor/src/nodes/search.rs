//! Which pools can take a slice.

use std::collections::{BTreeMap, HashSet};

use slicegate_tpu::keys::NODE_POOL;

use super::index::Nodes;
use super::obstacle::{NodeStage, Obstacle, STAGES, Shortfall, failure};
use super::unmatched;
use crate::snapshot::{Demand, Key, Node};
use crate::text::count;

#[derive(Clone, PartialEq, Eq, Hash)]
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

pub(crate) struct Room<'a> {
    /// The usable nodes of each place that can take the slice.
    pub places: Vec<Vec<&'a Node>>,
    /// What is wrong with the nearest of the other places, if there are any.
    pub obstacle: Option<Obstacle<'a>>,
}

impl<'a> Nodes<'a> {
    pub fn search(&self, ask: &Ask) -> Room<'a> {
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
            return self.search(&Ask { pool: None, own: Vec::new(), ..*ask });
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
            let obstacle = Some(unmatched::explain(self, demand, &selected));
            return Room { places: Vec::new(), obstacle };
        }

        let own: HashSet<_> = ask.own.iter().copied().collect();
        let (mut places, mut shortfalls) = (Vec::new(), Vec::new());
        for (pool, members) in pools {
            let others = members.iter().copied().filter(|node| !own.contains(node.name.as_str()));
            let failures: Vec<_> = others.map(|node| (node, failure(self, node, demand))).collect();
            let failing = |is: &dyn Fn(NodeStage) -> bool| {
                let failing = failures.iter().filter(|(_, stage)| stage.is_some_and(is));
                failing.map(|(node, _)| *node).collect::<Vec<_>>()
            };
            let good = |stage| members.len() - failing(&|failed| failed <= stage).len();
            let Some(stage) = STAGES.into_iter().find(|stage| good(*stage) < ask.hosts) else {
                places.push(failures.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect());
                continue;
            };
            let place = pool.map_or("The cluster".into(), |pool| format!("Node pool {pool}"));
            let (good, failing) = (good(stage), failing(&|failed| failed == stage));
            let mut holders = failing.iter().flat_map(|node| self.holders(node));
            if stage == NodeStage::Free
                && ask.workload.is_some_and(|own| holders.all(|pod| pod.is_of(own)))
            {
                continue;
            }
            let taken = failures.iter().filter(|(node, _)| self.holders(node).next().is_some());
            shortfalls.push((
                taken.count(),
                Shortfall { place, needed: ask.hosts, good, stage, failing },
            ));
        }
        // A pool that others use as they should is the least likely to be this slice's.
        let nearest =
            shortfalls.iter().min_by_key(|(taken, it)| (*taken, it.needed - it.good, it.stage));
        let mut obstacle = nearest.map(|(_, shortfall)| shortfall.explain(self, ask));
        if let Some(obstacle) = obstacle.as_mut().filter(|_| shortfalls.len() > 1) {
            let others = count(shortfalls.len() - 1, "other matching pool");
            obstacle.message += &format!(" Nor can {others} take it.");
        }
        Room { places, obstacle }
    }
}
