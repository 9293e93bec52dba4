//! Chooses the pod's slot. A cache may propose one, but only the API server confirms it.

mod choice;
mod confirm;
mod fence;
mod given;
mod group_spec;
mod held;
mod labelled;
mod listed;
mod name;
mod named;
mod runs;
#[cfg(test)]
mod tests;
mod unique;
mod upgraded;

use slicegate_kit::{Context, Finding};

pub use self::choice::{Choice, Slot, SlotSource};
use crate::numbered::Numbered;
use crate::settings::Lookup;
use crate::worker::RayWorker;

pub fn choose(
    worker: &RayWorker,
    numbered: Numbered,
    lookup: Lookup,
    context: &dyn Context,
) -> Result<Choice, Finding> {
    if worker.is_head() {
        return Ok(Choice::new(Slot::default(), SlotSource::KubeRay));
    }
    if let Some(choice) = labelled::from_kuberay(worker)? {
        return Ok(match worker.hosts {
            1 => upgraded::avoid_older_pods(worker, choice, context),
            _ => choice,
        });
    }
    if let Some(slot) = labelled::from_earlier_pass(worker).filter(|_| numbered != Numbered::Mixed)
    {
        return Ok(Choice::new(slot, SlotSource::EarlierPass));
    }
    let choice = match (given::keep(worker, numbered, context)?, lookup) {
        (Some(choice), _) => choice,
        (None, Lookup::Confirm) => confirm::choose(worker, lookup, context)?,
        (None, Lookup::Auto) if context.lists_uncached() => {
            confirm::choose(worker, lookup, context)?
        }
        (None, Lookup::Auto | Lookup::Fence) => return fence::choose(worker, context),
    };
    if lookup == Lookup::Confirm {
        return Ok(choice);
    }
    Ok(Choice { pod_name: unique::name(worker, choice.slot, context)?, ..choice })
}
