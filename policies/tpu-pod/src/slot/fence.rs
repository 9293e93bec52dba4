//! `lookup: fence`: the pod is named after its slot, so the API server refuses a second one.

use serde_json::Value;
use slicegate_kit::object::{annotation, label};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::keys::{HOST, SHAPE, SLICE};
use slicegate_tpu::names;
use slicegate_workloads::holds_slot;

use super::choice::{Choice, Slot, SlotSource};
use super::group_spec::GroupSpec;
use super::held::HeldSlots;
use super::listed::{Query, group_selector};
use super::runs::Runs;
use super::{name, unique};
use crate::codes::{FENCED_NAME, SLOT_UNAVAILABLE};
use crate::reads::unreadable;
use crate::shape::PodShape;
use crate::worker::RayWorker;

pub fn choose(worker: &RayWorker, context: &dyn Context) -> Result<Choice, Finding> {
    let selector = group_selector(worker, context);
    let held =
        HeldSlots::list(worker, context, Query { with_names: true, ..Query::cached(&selector) })
            .map_err(|error| unreadable(worker, "list", "pods", &error))?;
    let mut warnings = held.warnings(worker);
    let spec = GroupSpec::read(worker, context)?;
    let mut search = Search { worker, context, spec: &spec, held: held.runs, found_taken: 0 };
    let (slot, name) = search.run()?;

    let own_name = name::own(worker);
    warnings.extend(own_name.map(unfenced).or_else(|| spec.autoscaler_warning()));
    Ok(Choice {
        pod_name: own_name.is_none().then_some(name),
        found_taken: search.found_taken,
        warnings,
        ..Choice::new(slot, SlotSource::Lookup)
    })
}

struct Search<'a> {
    worker: &'a RayWorker<'a>,
    context: &'a dyn Context,
    spec: &'a GroupSpec,
    /// The cached list, corrected by each uncached read.
    held: Runs,
    found_taken: u32,
}

enum Probe {
    Free {
        name: String,
    },
    Held {
        by: String,
    },
    /// Held by a pod whose slice this one must not join.
    OtherShape,
    /// Free, but a terminating or ended pod still has the name that it would take.
    Blocked {
        by: String,
        state: &'static str,
    },
}

impl Search<'_> {
    /// Each round ends the search, fills a slice, or drops one that is gone.
    fn run(&mut self) -> Result<(Slot, String), Finding> {
        loop {
            let replica = self.held.next_slice();
            let was_listed = self.held.members(replica).next().is_some();
            if was_listed && !self.has_live_member(replica)? {
                continue;
            }
            let slices = self.held.slice_count();
            let found = self.first_free(replica)?;
            if !self.held.is_used(replica) {
                self.spec.allow_another_slice(self.worker, slices)?;
            }
            match found {
                Some((slot, Probe::Free { name })) => return Ok((slot, name)),
                Some((slot, Probe::Blocked { by, state })) => {
                    return Err(self.blocked(slot, &by, state));
                }
                _ => {}
            }
        }
    }

    /// Forgets listed pods that are gone, up to the first that is not.
    fn has_live_member(&mut self, replica: u32) -> Result<bool, Finding> {
        let slice = names::slice(self.worker.group, replica);
        loop {
            let Some((slot, name)) = self.held.members(replica).next_back() else {
                return Ok(false);
            };
            let is_member = |pod: &Value| {
                let same = |key, value: &str| label(pod, key).is_none_or(|found| found == value);
                holds_slot(pod) && same(SLICE, &slice) && same(HOST, &slot.host.to_string())
            };
            if self.get(name)?.as_ref().is_some_and(is_member) {
                return Ok(true);
            }
            self.held.release(slot);
        }
    }

    /// The slice's lowest free slot, or else its lowest blocked one; `None` if all are held.
    fn first_free(&mut self, replica: u32) -> Result<Option<(Slot, Probe)>, Finding> {
        let mut blocked = None;
        for slot in self.held.free_slots(replica).collect::<Vec<_>>() {
            match self.probe(slot)? {
                free @ Probe::Free { .. } => return Ok(Some((slot, free))),
                Probe::Held { by } => {
                    self.found_taken += 1;
                    self.held.hold(slot, &by);
                }
                Probe::OtherShape => {
                    self.held.close(replica..replica + 1);
                    return Ok(None);
                }
                probe @ Probe::Blocked { .. } => blocked = blocked.or(Some((slot, probe))),
            }
        }
        Ok(blocked)
    }

    fn probe(&self, slot: Slot) -> Result<Probe, Finding> {
        let mut usable = None;
        for name in name::all(self.worker, slot, "") {
            let pod = self.get(&name)?;
            if let Some(pod) = pod.as_ref().filter(|pod| holds_slot(pod)) {
                let own = PodShape::of(&self.worker.tpu).text(self.worker.hosts);
                return Ok(match annotation(pod, SHAPE).is_none_or(|shape| shape == own) {
                    true => Probe::Held { by: name },
                    false => Probe::OtherShape,
                });
            }
            // Every request must pick the same name, so a terminating pod does not move it on.
            if usable.is_none() && !self.spec.will_delete(&name) {
                usable = Some(match pod {
                    Some(pod) => Probe::Blocked { by: name, state: state(&pod) },
                    None => Probe::Free { name },
                });
            }
        }
        usable.ok_or_else(|| {
            let problem = format!(
                "Every name of {} is in the group's workersToDelete, so KubeRay would \
                 delete the pod at once.",
                self.describe(slot)
            );
            SLOT_UNAVAILABLE
                .error(&FieldPath::default(), problem)
                .with_fix("Remove the names of deleted pods from scaleStrategy.workersToDelete.")
                .withheld_as("Every name of the pod's slot is in the group's workersToDelete.")
        })
    }

    fn get(&self, name: &str) -> Result<Option<Value>, Finding> {
        let pod = unique::get(self.worker, name, self.context);
        pod.map_err(|error| unreadable(self.worker, "get", "pods", &error))
    }

    fn describe(&self, slot: Slot) -> String {
        format!("host {} of slice {}", slot.host, names::slice(self.worker.group, slot.replica))
    }

    fn blocked(&self, slot: Slot, by: &str, state: &str) -> Finding {
        let problem = format!("Pod {by} {state}, and holds the name of {}.", self.describe(slot));
        SLOT_UNAVAILABLE
            .error(&FieldPath::default(), problem)
            .with_fix("KubeRay will retry, and succeed once it is gone.")
            .withheld_as(
                "An earlier pod still has the name of this one's slot. KubeRay will retry.",
            )
    }
}

fn state(pod: &Value) -> &'static str {
    if pod["metadata"]["deletionTimestamp"].is_null() {
        "has ended"
    } else {
        "is still terminating"
    }
}

fn unfenced(name: &str) -> Finding {
    let problem = format!(
        "metadata.name is {name:?} and is kept, so lookup: fence cannot stop another pod from taking the same slot."
    );
    FENCED_NAME
        .warning(&FieldPath::new("/metadata/name"), problem)
        .with_fix("Use generateName in place of name.")
}
