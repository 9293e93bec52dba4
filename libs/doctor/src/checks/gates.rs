//! Pods that the scheduler may not look at.

use std::collections::BTreeSet;

use crate::case::{Case, STEP};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::PODS_GATED;
use crate::report::State;
use crate::slice::LiveSlice;
use crate::text::some_of;

const KUEUE: &str = "kueue.x-k8s.io/";

/// `is_admitted`: Kueue has an entry for the slice, and that is not what holds it.
pub(super) fn check<'a>(
    case: &Case,
    slice: &LiveSlice<'a>,
    is_admitted: bool,
) -> Option<SliceVerdict<'a>> {
    let pods: Vec<_> = slice.pods.iter().copied().filter(|pod| !pod.gates.is_empty()).collect();
    let gates: BTreeSet<_> = pods.iter().flat_map(|pod| &pod.gates).collect();
    let is_kueues = gates.first().is_some() && gates.iter().all(|gate| gate.starts_with(KUEUE));
    if is_kueues && is_admitted && case.is_within(STEP, slice.changed()) {
        return Some(SliceVerdict::Fine(State::Starting, "Kueue is placing its pods".into()));
    }
    let fix = match is_kueues {
        true => {
            "Kueue removes it once it has admitted and placed the pods. See that Kueue runs, and what their Workload says."
        }
        false => {
            "Look at the controller that should remove the gate, or take it out of the template."
        }
    };
    let message = format!(
        "The scheduler leaves the pods alone while they have the gate {}.",
        some_of(&gates)
    );
    (!pods.is_empty()).then(|| Cause::new(PODS_GATED, &pods, message, fix).into())
}
