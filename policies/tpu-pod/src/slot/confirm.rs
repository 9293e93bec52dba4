//! `lookup: confirm`: an uncached list shows that the slot is free.

use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::keys::{HOST, SLICE};
use slicegate_tpu::names;

use super::choice::{Choice, Slot, SlotSource};
use super::group_spec::GroupSpec;
use super::held::HeldSlots;
use super::listed::{Query, group_selector};
use super::named;
use crate::codes::LOOKUP_UNSUPPORTED;
use crate::reads::unreadable;
use crate::settings::Lookup;
use crate::worker::RayWorker;

/// Keeps the selector within what a URL can hold.
const MAX_EXCLUDED_HOSTS: usize = 4096;
/// A group of up to this many pods is read whole before a slice is opened.
const MAX_WHOLE_GROUP: usize = 256;
/// How many new pods a read of a larger group can find that the cache has not seen.
pub const MAX_UNSEEN_PODS: u32 = 128;

pub fn choose(
    worker: &RayWorker,
    lookup: Lookup,
    context: &dyn Context,
) -> Result<Choice, Finding> {
    if !context.lists_uncached() {
        return Err(unsupported());
    }
    let group = group_selector(worker, context);
    let cached = HeldSlots::list(worker, context, Query::cached(&group))
        .map_err(|error| unreadable(worker, "list", "pods", &error))?;
    if lookup == Lookup::Auto
        && cached.marks.prefer_gets
        && let Some(choice) = named::join(worker, &cached, context)
    {
        return Ok(choice);
    }
    let reader = Reader { worker, context, cached: &cached };
    let choice = |slot, seen: &HeldSlots, fresh: &HeldSlots| Choice {
        warnings: seen.warnings(worker),
        found_taken: fresh.runs.is_held(cached.runs.next_slot()).into(),
        ..Choice::new(slot, SlotSource::Lookup)
    };

    if let Some((slot, fresh)) = reader.join_cached_slice()? {
        return Ok(choice(slot, &cached, &fresh));
    }
    if let Some((slot, fresh)) = reader.search_large_group()? {
        return Ok(choice(slot, &cached, &fresh));
    }
    // The cache can show deleted pods and hide new ones, so it never decides to open a slice.
    let fresh = reader.read(&[])?;
    Ok(choice(fresh.runs.next_slot(), &fresh, &fresh))
}

/// Reads parts of a group from the API server, guided by the cached list.
pub struct Reader<'a> {
    pub worker: &'a RayWorker<'a>,
    pub context: &'a dyn Context,
    pub cached: &'a HeldSlots,
}

/// A slot, and the uncached list that shows it free.
type Confirmed = Result<Option<(Slot, HeldSlots)>, Finding>;

impl Reader<'_> {
    /// Reads the lowest incomplete slice, less the pods that the cache already shows. One of those
    /// stays in, to show that the slice still exists.
    fn join_cached_slice(&self) -> Confirmed {
        let cached = &self.cached.runs;
        let Some(replica) = cached.incomplete().next() else { return Ok(None) };
        let mut known = cached.members(replica).map(|(slot, _)| slot);
        let included = known.next_back();
        let mut terms = vec![[SLICE, &names::slice(self.worker.group, replica)].join("=")];
        let mut hosts = String::new();
        for slot in known.take(MAX_EXCLUDED_HOSTS) {
            names::push_index(&mut hosts, slot.host);
            hosts.push(',');
        }
        // `notin` also matches the Go webhook's pods, which lack the label.
        terms.extend(hosts.strip_suffix(',').map(|hosts| format!("{HOST} notin ({hosts})")));

        let fresh = self.read(&terms)?;
        let is_open = fresh.runs.is_used(replica) && !fresh.runs.is_closed(replica);
        let mut unseen: Vec<_> = cached.free_slots(replica).chain(included).collect();
        unseen.sort_unstable();
        let slot = unseen.into_iter().find(|slot| is_open && !fresh.runs.is_held(*slot));
        Ok(slot.map(|slot| (slot, fresh)))
    }

    /// Reads only the slices that the cache shows as incomplete, and the next few unused ones.
    fn search_large_group(&self) -> Confirmed {
        let cached = &self.cached.runs;
        if cached.pod_count() <= MAX_WHOLE_GROUP || !self.cached.is_selectable {
            return Ok(None);
        }
        let width = (MAX_UNSEEN_PODS / self.worker.hosts).max(2) as usize;
        let mut replicas: Vec<u32> = cached.incomplete().take(width + 1).collect();
        let incomplete = replicas.len();
        if incomplete > width {
            return Ok(None);
        }
        replicas.extend(cached.unused().take(width));
        let fresh = self.read_slices(&replicas)?;
        if fresh.runs.incomplete().next().is_some() {
            return Ok(Some((fresh.runs.next_slot(), fresh)));
        }
        // A slice that was not read may have lost a pod, which this one replaces. Opening another
        // is still right while the group lacks slices, since a later pod then fills the gap.
        let slices = cached.slice_count() - incomplete + fresh.runs.slice_count();
        let spec = GroupSpec::read(self.worker, self.context);
        let may_open = spec.is_ok_and(|spec| spec.lacks_slices(slices));
        let unused = replicas.into_iter().filter(|replica| !fresh.runs.is_used(*replica)).min();
        Ok(unused.filter(|_| may_open).map(|replica| (Slot { replica, host: 0 }, fresh)))
    }

    pub fn read_slices(&self, replicas: &[u32]) -> Result<HeldSlots, Finding> {
        let slices = replicas.iter().map(|replica| names::slice(self.worker.group, *replica));
        self.read(&[format!("{SLICE} in ({})", slices.collect::<Vec<_>>().join(","))])
    }

    /// The group's pods that also meet these terms of a selector.
    fn read(&self, terms: &[String]) -> Result<HeldSlots, Finding> {
        let group = [group_selector(self.worker, self.context)];
        let selector = [&group, terms].concat().join(",");
        let with_spec = self.cached.needs_spec;
        let query = Query { selector: &selector, is_uncached: true, with_spec, with_names: false };
        match HeldSlots::list(self.worker, self.context, query) {
            Ok(held) if held.marks.uncached => Ok(held),
            Ok(_) => Err(unsupported()),
            Err(error) => Err(unreadable(self.worker, "list", "pods", &error)),
        }
    }
}

fn unsupported() -> Finding {
    let problem = "The setting lookup: confirm needs uncached lists, which this host does not offer, so a worker ID could be given twice.";
    LOOKUP_UNSUPPORTED
        .error(&FieldPath::default(), problem)
        .with_fix("Set lookup: fence, or use slicegate serve.")
}
