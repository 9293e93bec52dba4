//! All that a check may look at.

use std::cell::Cell;
use std::collections::HashMap;

use slicegate_kit::{Code, ignore};
use slicegate_tpu::Bounds;

use crate::checks::service::Subdomains;
use crate::kubectl::Kubectl;
use crate::nodes::Nodes;
use crate::rulebook::Rulebook;
use crate::settings::Settings;
use crate::slice::LiveSlice;
use crate::snapshot::{Pod, Snapshot};
use crate::webhooks::Webhooks;

/// The seconds that a controller or the scheduler has for its next step.
pub(crate) const STEP: i64 = 2 * 60;
/// The seconds that it may take to get a node, or to pull an image and start a container.
pub(crate) const START: i64 = 30 * 60;

pub(crate) struct Case<'a> {
    pub snapshot: &'a Snapshot,
    pub now: i64,
    pub settings: &'a Settings,
    pub rulebook: Rulebook,
    pub kubectl: &'a Kubectl,
    pub nodes: Nodes<'a>,
    pub webhooks: Webhooks<'a>,
    pub subdomains: Subdomains<'a>,
    /// Something in the cluster enforces NetworkPolicies.
    pub enforces_policies: bool,
    /// By node pool: the slices that need all of it, and have a pod there.
    pub tenants: HashMap<&'a str, Vec<&'a LiveSlice<'a>>>,
    /// The earliest end of the periods that a check has found to be still running.
    pub holds_until: Cell<Option<i64>>,
}

impl<'a> Case<'a> {
    pub fn find_tenants(&mut self, slices: &'a [LiveSlice<'a>]) {
        // One that is ending waits for nobody, and will leave by itself.
        let whole = |slice: &&LiveSlice| {
            slice.needs_peers() && slice.shape.bounds == Bounds::Pool && !slice.is_ending()
        };
        for slice in slices.iter().filter(whole) {
            let pools = self.nodes.pools_of(&slice.pods);
            // One that has all its nodes, in several pools, has a fault of its own.
            if pools.len() == 1 || !slice.is_bound() {
                pools
                    .into_keys()
                    .for_each(|pool| self.tenants.entry(pool).or_default().push(slice));
            }
        }
    }

    /// An unknown time counts as recent: a file written by hand has none.
    pub fn is_within(&self, seconds: i64, time: Option<i64>) -> bool {
        let Some(end) = time.map(|time| time.saturating_add(seconds)) else { return true };
        if self.now < end {
            self.holds_until.update(|first| Some(first.map_or(end, |first| first.min(end))));
        }
        self.now < end
    }

    /// For the causes that rest on a guess at what the program does. Its owner knows better.
    pub fn is_waived(&self, slice: &LiveSlice, code: &Code) -> bool {
        let objects = self
            .snapshot
            .lineage(slice.workload.key)
            .filter_map(|key| self.snapshot.workloads.get(key));
        objects.flat_map(ignore::codes).any(|name| code.is_named_by(name))
    }

    /// Whether a terminating pod may still be expected to go.
    pub fn is_going(&self, pod: &Pod) -> bool {
        self.is_within(STEP, pod.deadline)
    }
}
