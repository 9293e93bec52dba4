//! While uncached lists are slow, gets confirm the slots of a slice that is being filled. The pods
//! that the cache has not seen were named after their slots, so a get finds each of them.

use serde_json::Value;
use slicegate_kit::Context;
use slicegate_kit::context::ContextError;
use slicegate_kit::object::annotation;
use slicegate_tpu::keys::{SHAPE, SLICE};
use slicegate_tpu::names;

use super::choice::{Choice, Slot, SlotSource};
use super::group_spec::GroupSpec;
use super::held::HeldSlots;
use super::listed::{Query, group_selector};
use super::{name, unique};
use crate::shape::PodShape;
use crate::worker::RayWorker;

/// If the cache is further behind than this, a list is quicker.
const MAX_UNSEEN_PODS: usize = 8;

/// `None` at any doubt or failed read, and a list then decides.
pub fn join(worker: &RayWorker, cached: &HeldSlots, context: &dyn Context) -> Option<Choice> {
    let replica = cached.runs.incomplete().next()?;
    let spec = unique::spec_if_named(worker, context).ok()??;
    let slice = NamedSlice { worker, context, spec, replica };
    if !slice.has_named_member().ok()? {
        return None;
    }
    for (found_taken, slot) in (0..).zip(cached.runs.free_slots(replica).take(MAX_UNSEEN_PODS)) {
        if slice.is_free(slot)? {
            let warnings = cached.warnings(worker);
            return Some(Choice { warnings, found_taken, ..Choice::new(slot, SlotSource::Lookup) });
        }
    }
    None
}

struct NamedSlice<'a> {
    worker: &'a RayWorker<'a>,
    context: &'a dyn Context,
    spec: GroupSpec,
    replica: u32,
}

impl NamedSlice<'_> {
    /// A cached pod with a name of the present stage shows that the cache has every pod of the
    /// earlier stages. That it still exists shows that the slice does.
    fn has_named_member(&self) -> Result<bool, ContextError> {
        let Self { worker, context, .. } = *self;
        let slice = names::slice(worker.group, self.replica);
        let selector = format!("{},{SLICE}={slice}", group_selector(worker, context));
        let query = Query { with_names: true, ..Query::cached(&selector) };
        let listed = HeldSlots::list(worker, context, query)?;
        let Some((slot, pod)) = listed.runs.members(self.replica).next_back() else {
            return Ok(false);
        };
        Ok(name::all(worker, slot, &self.spec.stage).any(|name| name == pod)
            && unique::get(worker, pod, context)?.is_some_and(|pod| self.is_held_by(&pod, slot)))
    }

    /// `None` where a name of the slot is spent: the slot's pod may then have got none.
    fn is_free(&self, slot: Slot) -> Option<bool> {
        for name in name::all(self.worker, slot, &self.spec.stage) {
            match unique::get(self.worker, &name, self.context).ok()? {
                Some(pod) => return self.is_held_by(&pod, slot).then_some(false),
                None if self.spec.will_delete(&name) => return None,
                None => {}
            }
        }
        Some(true)
    }

    fn is_held_by(&self, pod: &Value, slot: Slot) -> bool {
        let shape = PodShape::of(&self.worker.tpu).text(self.worker.hosts);
        unique::holds(self.worker, pod, slot) && annotation(pod, SHAPE) == Some(&shape)
    }
}
