//! Which pools can take a slice.

use std::collections::{BTreeMap, HashMap, HashSet};

use slicegate_tpu::keys::NODE_POOL;

use super::index::Nodes;
use super::obstacle::{Obstacle, Shortfall};
use super::place::Place;
use super::unmatched;
use crate::snapshot::{Demand, Key, Node};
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

/// One look at every node that matches. Each slice then costs only a look at each sort of pool.
pub(crate) enum Survey<'a> {
    Unmatched(Obstacle<'a>),
    Places(Places<'a>),
}

#[derive(Default)]
pub(crate) struct Places<'a> {
    all: Vec<Place<'a>>,
    /// Of those that may have room: the first of each sort, and how many are like it.
    sorts: Vec<(usize, usize)>,
    /// Of the rest: the nearest, and the nearest that has another holder.
    nearest: Vec<usize>,
    /// How many of the rest each workload holds, and how many there are.
    held_by: HashMap<&'a Key, usize>,
    too_small: usize,
}

impl<'a> Ask<'a> {
    pub fn survey_key(&self) -> SurveyKey<'a> {
        SurveyKey(self.demand.of_any_size(), self.hosts, self.may_span, self.pool, self.own.clone())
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
        let place = |(pool, members): (_, Vec<_>)| Place::new(self, ask, pool, &members, &own);
        Survey::Places(Places::new(pools.into_iter().map(place).collect(), ask))
    }
}

impl<'a> Places<'a> {
    fn new(all: Vec<Place<'a>>, ask: &Ask) -> Self {
        let (mut places, mut sorts, mut rest) = (Self::default(), HashMap::new(), Vec::new());
        for (index, place) in all.iter().enumerate() {
            match place.room() {
                Some(room) => sorts.entry(room).or_insert((index, 0)).1 += 1,
                None => rest.push(index),
            }
            place.holder.into_iter().for_each(|key| *places.held_by.entry(key).or_default() += 1);
        }
        places.too_small = rest.len();
        rest.sort_by_key(|index| all[*index].distance(ask));
        rest.dedup_by_key(|index| all[*index].holder);
        rest.truncate(2);
        Self { all, sorts: sorts.into_values().collect(), nearest: rest, ..places }
    }

    /// The nearest place that fails the slice, and how many do. The asker's own are left out.
    fn failing(&self, ask: &Ask) -> Option<(&Place<'a>, usize)> {
        let is_own =
            |index: &usize| ask.workload.is_some() && self.all[*index].holder == ask.workload;
        let own = ask.workload.and_then(|key| self.held_by.get(key)).unwrap_or(&0);
        let mut failing = self.too_small - own;
        let full = self.sorts.iter().filter(|(index, _)| self.all[*index].shortfall(ask).is_some());
        let full = full.inspect(|(_, alike)| failing += alike).map(|(index, _)| index);
        let candidates = self.nearest.iter().filter(|index| !is_own(index)).chain(full);
        let nearest = candidates.min_by_key(|index| (self.all[**index].distance(ask), **index))?;
        Some((&self.all[*nearest], failing))
    }
}

impl<'a> Survey<'a> {
    /// The usable nodes of each place that can take the slice.
    pub fn places(&self, ask: &Ask) -> impl Iterator<Item = Vec<&'a Node>> {
        let all = match self {
            Self::Unmatched(_) => &[],
            Self::Places(places) => places.all.as_slice(),
        };
        let fitting = all.iter().filter(|place| place.shortfall(ask).is_none());
        fitting.map(|place| place.with_room(ask, true).collect())
    }

    pub fn has_room(&self, ask: &Ask) -> bool {
        matches!(self, Self::Places(Places { all, sorts, .. })
            if sorts.iter().any(|(index, _)| all[*index].shortfall(ask).is_none()))
    }

    /// What is wrong with the nearest of the other places, if there are any.
    pub fn obstacle(&self, nodes: &Nodes<'a>, ask: &Ask) -> Option<Obstacle<'a>> {
        let (place, failing) = match self {
            Self::Unmatched(obstacle) => return Some(obstacle.clone()),
            Self::Places(places) => places.failing(ask)?,
        };
        let (stage, good) = place.shortfall(ask)?;
        let name = place.pool.map_or("The cluster".into(), |pool| format!("Node pool {pool}"));
        let at_fault = place.failing_at(stage, ask);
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
