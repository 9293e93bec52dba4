//! The slot that another webhook has given the pod.

use slicegate_kit::{Context, Finding};

use super::choice::{Choice, SlotSource};
use super::confirm::Reader;
use super::held::HeldSlots;
use super::listed::{Query, group_selector};
use crate::numbered::Numbered;
use crate::reads::unreadable;
use crate::worker::RayWorker;

/// `None` unless the slot is free: the Go webhook chooses from a cache, which can be behind.
pub fn keep(
    worker: &RayWorker,
    numbered: Numbered,
    context: &dyn Context,
) -> Result<Option<Choice>, Finding> {
    let slot = match numbered {
        Numbered::As(slot) if slot.host < worker.hosts => slot,
        _ => return Ok(None),
    };
    let cached = HeldSlots::list(worker, context, Query::cached(&group_selector(worker, context)))
        .map_err(|error| unreadable(worker, "list", "pods", &error))?;
    let reader = Reader { worker, context, cached: &cached };
    let fresh =
        context.lists_uncached().then(|| reader.read_slices(&[slot.replica])).transpose()?;
    let latest = &fresh.as_ref().unwrap_or(&cached).runs;
    let is_free = !latest.is_held(slot) && !latest.is_closed(slot.replica);
    let warnings = cached.warnings(worker);
    Ok(is_free.then(|| Choice { warnings, ..Choice::new(slot, SlotSource::OtherWebhook) }))
}
