//! Why pods have no node.

use std::collections::{HashMap, HashSet};

use slicegate_tpu::Bounds;

use super::{own_pods, placement};
use crate::case::{Case, START, STEP};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::{NO_SUCH_POOL, POOL_INCOMPLETE, POOL_TAKEN, SCALE_UP_FAILED};
use crate::nodes::{Ask, Obstacle, Survey, SurveyKey};
use crate::slice::LiveSlice;
use crate::snapshot::{Demand, Event, Pod};
use crate::text::quoted;

/// The reasons of the cluster autoscaler's events, and of slicegate's provisioner.
const NODES_COMING: [&str; 3] =
    ["TriggeredScaleUp", "NodePoolCreationStarted", "NodePoolCreationSucceeded"];
const NODES_DENIED: [&str; 3] = ["FailedScaleUp", "NodePoolCreationFailed", "NodePoolLimitReached"];
/// With any other text, `NotTriggerScaleUp` only repeats the scheduler.
const AT_LIMIT: [&str; 3] =
    ["max node group size reached", "limit reached", "in backoff after failed scale-up"];

#[derive(Default)]
pub(super) struct Scheduling<'a> {
    /// Many slices wait for the same kind of pool, and each search looks at all of those.
    surveys: HashMap<SurveyKey<'a>, Survey<'a>>,
    pool_counts: HashMap<Demand, usize>,
}

impl<'a> Scheduling<'a> {
    pub fn check(&mut self, case: &Case<'a>, slice: &'a LiveSlice<'a>) -> Option<SliceVerdict<'a>> {
        let pods: Vec<_> = slice.pods.iter().copied().filter(|pod| pod.node.is_none()).collect();
        let first = pods.iter().find(|pod| pod.status.unschedulable.is_some()).or(pods.first())?;
        // The scheduler has the first word on a new pod, and the only one on claims.
        let is_new = first.created.is_some() && case.is_within(STEP, first.created);
        if is_new && first.status.unschedulable.is_none() || first.is_claiming {
            return None;
        }
        let ask = ask(case, slice, first.demand.as_deref()?);
        let pool = ask.pool;
        let mut obstacle = self.search(case, ask.clone());
        // It is no use to wait for the workload's own pods, unless they are on their way out.
        let is_own = |pod: &&Pod| pod.is_of(slice.workload.key);
        let is_leaving = |pod: &&Pod| pod.is_terminating && case.is_going(pod);
        let held_by_own = obstacle
            .take_if(|it| it.holders.iter().any(is_own) && !it.holders.iter().all(is_leaving));
        if let Some(held) = held_by_own {
            let pools = self.pool_count(case, &ask);
            let by_others = self.search(case, Ask { workload: Some(slice.workload.key), ..ask });
            obstacle =
                by_others.or_else(|| Some(own_pods::obstacle(case, slice, held.holders, pools)));
        }
        let obstacle = obstacle.as_ref();

        let is_taken = obstacle.is_some_and(|it| !it.holders.is_empty());
        if let Some(deadlock) =
            pool.filter(|_| is_taken).and_then(|pool| placement::shared(case, pool))
        {
            return Some(deadlock.into());
        }
        let is_foreign = |pod: &&Pod| pod.namespace != slice.workload.key.namespace;
        let discreet = obstacle
            .filter(|it| it.holders.iter().any(is_foreign))
            .and_then(|it| it.nameless.clone());
        let more_nodes_help = obstacle
            .is_none_or(|it| [NO_SUCH_POOL, POOL_INCOMPLETE, POOL_TAKEN].contains(&it.code));
        match scale_up(case, &pods).filter(|_| more_nodes_help && !(is_taken && pool.is_some())) {
            Some(event) if !NODES_COMING.contains(&event.reason.as_str()) => {
                let said =
                    format!("No node is added, with {}: {}.", event.reason, quoted(&event.message));
                let message =
                    obstacle.map_or_else(|| said.clone(), |it| format!("{said} {}", it.message));
                let fix = "Raise the limit or the cloud quota that it names, or try another zone or a reservation.";
                let discreet = discreet.map(|why| format!("{said} {why}"));
                return Some(
                    Cause::new(SCALE_UP_FAILED, &pods, message, fix)
                        .discreetly(discreet, fix)
                        .into(),
                );
            }
            Some(event) if case.is_within(START, event.time) => {
                return Some(SliceVerdict::starting("nodes are being added"));
            }
            _ => {}
        }
        let Obstacle { code, message, fix, holders, .. } = obstacle?;
        if is_taken && holders.iter().all(|pod| pod.is_terminating && case.is_going(pod)) {
            return Some(SliceVerdict::starting("terminating pods still hold its nodes"));
        }
        Some(
            Cause::new(code.clone(), &pods, message.clone(), fix.clone())
                .discreetly(discreet, fix)
                .into(),
        )
    }

    fn pool_count(&mut self, case: &Case<'a>, ask: &Ask<'a>) -> usize {
        *self.pool_counts.entry(ask.demand.of_any_size()).or_insert_with(|| {
            let nodes = case.nodes.selected_by(ask.demand);
            nodes.iter().filter_map(|node| node.pool()).collect::<HashSet<_>>().len()
        })
    }

    fn search(&mut self, case: &Case<'a>, ask: Ask<'a>) -> Option<Obstacle<'a>> {
        if !case.snapshot.has_read("Node", "") {
            return None;
        }
        let survey =
            self.surveys.entry(ask.survey_key()).or_insert_with(|| case.nodes.survey(&ask));
        (!survey.has_room(&ask)).then(|| survey.obstacle(&case.nodes, &ask))?
    }
}

fn ask<'a>(case: &Case<'a>, slice: &LiveSlice<'a>, demand: &'a Demand) -> Ask<'a> {
    let mut ask =
        Ask { demand, hosts: 1, may_span: false, pool: None, own: Vec::new(), workload: None };
    match slice.shape.bounds {
        Bounds::Pool | Bounds::PartOfPool if slice.needs_peers() && !slice.shape.may_span => {
            let pools = case.nodes.pools_of(&slice.pods);
            ask.pool = pools.into_iter().rev().max_by_key(|(_, pods)| pods.len()).map(|it| it.0);
            ask.own = slice.pods.iter().filter_map(|pod| pod.node.as_deref()).collect();
            ask.hosts = slice.hosts();
        }
        // Something else has chosen the nodes, and may have given each pod a selector of its own.
        _ if slice.hosts() > 1 => {
            let nodes = slice.pods.iter().filter_map(|pod| case.nodes.of(pod));
            ask.own =
                nodes.filter(|node| demand.selects(node)).map(|it| it.name.as_str()).collect();
            (ask.hosts, ask.may_span) = (ask.own.len() + 1, true);
        }
        _ => {}
    }
    ask
}

/// The last word of whatever adds nodes for these pods.
fn scale_up<'a>(case: &Case<'a>, pods: &[&Pod]) -> Option<&'a Event> {
    let events = pods.iter().flat_map(|pod| {
        case.snapshot.events_of(&pod.key()).iter().filter(|event| event.is_since(pod.created))
    });
    let is_denial = |event: &Event| match event.reason.as_str() {
        "NotTriggerScaleUp" => AT_LIMIT.iter().any(|text| event.message.contains(text)),
        reason => NODES_DENIED.contains(&reason),
    };
    let events = events.filter(|it| is_denial(it) || NODES_COMING.contains(&it.reason.as_str()));
    events.max_by_key(|event| (event.time, is_denial(event), &event.message))
}
