//! `lookup: confirm`: an uncached list shows that the slot is free.

use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::keys::{HOST, SLICE};
use slicegate_tpu::names;

use super::choice::{Choice, Slot, Source};
use super::held::HeldSlots;
use super::listed::{group_selector, list};
use crate::worker::Worker;

/// Keeps the selector within what a URL can hold.
const MAX_EXCLUDED_HOSTS: usize = 4096;

pub fn choose(worker: &Worker, context: &dyn Context) -> Result<Choice, Finding> {
    // Checked first, because under Kubewarden each group's selector would leak a watch.
    if !context.lists_uncached() {
        return Err(unsupported());
    }
    let group = group_selector(worker);
    let cached = HeldSlots::read(worker, &list(worker, context, &group, "spec.hostname", false)?)?;
    let choice = |slot, seen: &HeldSlots, fresh: &HeldSlots| Choice {
        warnings: seen.warnings(worker),
        found_taken: fresh.is_held(cached.propose()).into(),
        ..Choice::new(slot, Source::Lookup)
    };

    if let Some(replica) = cached.incomplete().next() {
        let (selector, witness) = slice_selector(worker, &cached, replica);
        let fresh = read_uncached(worker, context, &selector)?;
        let is_open = fresh.members(replica).next().is_some();
        let is_free = |slot: &Slot| !cached.is_held(*slot) || Some(*slot) == witness;
        if let Some(slot) = fresh.free_slots(replica).find(is_free).filter(|_| is_open) {
            return Ok(choice(slot, &cached, &fresh));
        }
    }
    // The cache can show deleted pods and hide new ones, so it never decides to open a slice.
    let fresh = read_uncached(worker, context, &group)?;
    Ok(choice(fresh.propose(), &fresh, &fresh))
}

/// Selects a slice's pods, less those that the cache already shows, so that the answer stays small.
/// One of those stays in, as a witness that the slice still exists.
fn slice_selector(worker: &Worker, cached: &HeldSlots, replica: u32) -> (String, Option<Slot>) {
    let mut selector =
        format!("{},{SLICE}={}", group_selector(worker), names::slice(worker.group, replica));
    let mut known = cached.members(replica).map(|(slot, _)| slot);
    let witness = known.next_back();
    let mut hosts = String::new();
    for slot in known.take(MAX_EXCLUDED_HOSTS) {
        names::push_index(&mut hosts, slot.host);
        hosts.push(',');
    }
    if let Some(hosts) = hosts.strip_suffix(',') {
        // `notin` also matches the Go webhook's pods, which lack the label.
        selector.push_str(&format!(",{HOST} notin ({hosts})"));
    }
    (selector, witness)
}

/// Asks for metadata alone where it can: each pod's spec holds the names of all its peers.
fn read_uncached(
    worker: &Worker,
    context: &dyn Context,
    selector: &str,
) -> Result<HeldSlots, Finding> {
    let read = |field| HeldSlots::read(worker, &list(worker, context, selector, field, true)?);
    let mut held = read("metadata")?;
    if held.needs_hostnames {
        held = read("spec.hostname")?;
    }
    if held.is_uncached { Ok(held) } else { Err(unsupported()) }
}

fn unsupported() -> Finding {
    let problem = "The setting lookup: confirm needs uncached lists, which this host does not offer, so a worker ID could be given twice.";
    Finding::error(&FieldPath::default(), problem)
        .with_fix("Set lookup: fence, or use slicegate serve.")
}
