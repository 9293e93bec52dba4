//! `lookup: fence`: the pod is named after its slot, so the API server refuses a second one.

mod cluster;
mod name;

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::object::{label, non_empty};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::keys::{HOST, RAY_CLUSTER, RAY_GROUP, SLICE};
use slicegate_tpu::names;

use self::cluster::GroupSpec;
use super::choice::{Choice, Slot, Source};
use super::held::HeldSlots;
use super::listed::{group_selector, list};
use crate::reads::unreadable;
use crate::worker::Worker;

pub fn choose(worker: &Worker, context: &dyn Context) -> Result<Choice, Finding> {
    // Kubewarden keeps a watch for each selector for ever, so there it must be a constant.
    let selector = match context.lists_uncached() {
        true => group_selector(worker),
        false => format!("{RAY_CLUSTER},{RAY_GROUP}"),
    };
    let held = HeldSlots::read(worker, &list(worker, context, &selector, "spec.hostname", false)?)?;
    let mut warnings = held.warnings(worker);
    let spec = GroupSpec::read(worker, context)?;
    let mut search = Search { worker, context, spec: &spec, held, found_taken: 0 };
    let (slot, name) = search.run()?;

    let own_name = non_empty(&worker.pod["metadata"]["name"]).filter(|own| *own != name);
    warnings.extend(own_name.map(unfenced).or_else(|| spec.autoscaler_warning()));
    Ok(Choice {
        pod_name: own_name.is_none().then_some(name),
        found_taken: search.found_taken,
        warnings,
        ..Choice::new(slot, Source::Lookup)
    })
}

struct Search<'a> {
    worker: &'a Worker<'a>,
    context: &'a dyn Context,
    spec: &'a GroupSpec,
    /// The cached list, corrected by each uncached read.
    held: HeldSlots,
    found_taken: u32,
}

enum Probe {
    Free {
        name: String,
    },
    Held {
        by: String,
    },
    /// Free, but a terminating pod still has the name that it would take.
    Blocked {
        by: String,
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
            if self.held.members(replica).next().is_none() {
                self.spec.allow_another_slice(self.worker, slices)?;
            }
            match found {
                Some((slot, Probe::Free { name })) => return Ok((slot, name)),
                Some((slot, Probe::Blocked { by })) => return Err(self.blocked(slot, &by)),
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
                !is_terminating(pod) && same(SLICE, &slice) && same(HOST, &slot.host.to_string())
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
                probe @ Probe::Blocked { .. } => blocked = blocked.or(Some((slot, probe))),
            }
        }
        Ok(blocked)
    }

    fn probe(&self, slot: Slot) -> Result<Probe, Finding> {
        let mut usable = None;
        for name in name::all(self.worker, slot) {
            let pod = self.get(&name)?;
            if pod.as_ref().is_some_and(|pod| !is_terminating(pod)) {
                return Ok(Probe::Held { by: name });
            }
            // Every request must pick the same name, so a terminating pod does not move it on.
            if usable.is_none() && !self.spec.will_delete(&name) {
                usable = Some(if pod.is_some() {
                    Probe::Blocked { by: name }
                } else {
                    Probe::Free { name }
                });
            }
        }
        usable.ok_or_else(|| {
            let problem = format!("Every name of {} is in the group's workersToDelete, so KubeRay would delete the pod at once.", self.describe(slot));
            Finding::error(&FieldPath::default(), problem)
                .with_fix("Remove the names of deleted pods from scaleStrategy.workersToDelete.")
        })
    }

    fn get(&self, name: &str) -> Result<Option<Value>, Finding> {
        let query = Get::new("v1", "Pod", self.worker.namespace, name).masked(&["metadata"]);
        self.context.get(&query).map_err(|error| unreadable(self.worker, "get", "pods", &error))
    }

    fn describe(&self, slot: Slot) -> String {
        format!("host {} of slice {}", slot.host, names::slice(self.worker.group, slot.replica))
    }

    fn blocked(&self, slot: Slot, by: &str) -> Finding {
        let problem = format!(
            "Pod {by} is still terminating, and holds the name of {}.",
            self.describe(slot)
        );
        Finding::error(&FieldPath::default(), problem)
            .with_fix("KubeRay will retry, and succeed once it is gone.")
    }
}

fn is_terminating(pod: &Value) -> bool {
    !pod["metadata"]["deletionTimestamp"].is_null()
}

fn unfenced(name: &str) -> Finding {
    let problem = format!(
        "metadata.name is {name:?} and is kept, so lookup: fence cannot stop another pod from taking the same slot."
    );
    Finding::warning(&FieldPath::new("/metadata/name"), problem)
        .with_fix("Use generateName in place of name.")
}
