//! Chooses the pod's slot. A cache may propose one, but only the API server confirms it.

mod choice;
mod confirm;
mod fence;
mod group_spec;
mod held;
mod labelled;
mod listed;
mod runs;
#[cfg(test)]
mod tests;
mod upgraded;

use slicegate_kit::{Context, Finding};

pub use self::choice::{Choice, Slot, Source};
use crate::settings::Lookup;
use crate::worker::Worker;

pub fn choose(
    worker: &Worker,
    lookup: Option<Lookup>,
    context: &dyn Context,
) -> Result<Choice, Finding> {
    if worker.is_head() {
        return Ok(Choice::new(Slot::default(), Source::KubeRay));
    }
    if let Some(choice) = labelled::from_kuberay(worker)? {
        return Ok(match worker.hosts {
            1 => upgraded::avoid_older_pods(worker, choice, context),
            _ => choice,
        });
    }
    if let Some(slot) = labelled::from_earlier_pass(worker) {
        return Ok(Choice::new(slot, Source::EarlierPass));
    }
    match lookup {
        Some(Lookup::Confirm) => confirm::choose(worker, context),
        None if context.lists_uncached() => confirm::choose(worker, context),
        Some(Lookup::Fence) | None => fence::choose(worker, context),
    }
}
