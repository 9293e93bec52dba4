//! Pods that the scheduler refuses, where the nodes do not show why.

use super::containers::CREATE_IT;
use super::own_pods;
use crate::case::Case;
use crate::cause::{Cause, SliceVerdict};
use crate::codes::{ANTI_AFFINITY, NO_ROOM, NOT_RUNNING, OBJECT_MISSING};
use crate::slice::LiveSlice;
use crate::snapshot::{Pod, names_absent_object};
use crate::text::quoted;

/// `said` is the scheduler's message.
pub(super) fn verdict<'a>(
    case: &Case,
    slice: &LiveSlice<'a>,
    pods: &[&'a Pod],
    said: &str,
) -> SliceVerdict<'a> {
    let demand = pods.iter().find_map(|pod| pod.demand.as_deref());
    let lacking = demand.and_then(|it| {
        it.extended.iter().find(|name| said.contains(&format!("Insufficient {name}")))
    });
    let says = format!("the scheduler says {}", quoted(said));
    let (code, message, fix) = if names_absent_object(said) {
        (
            OBJECT_MISSING,
            format!("The pods name a claim that does not exist: {says}."),
            CREATE_IT.into(),
        )
    } else if let Some(late) = own_pods::not_terminating(case, &slice.leaving) {
        return late.into();
    } else if let Some(name) = lacking {
        let fix = format!("Take {name} out of the template's resources, or free it on the nodes.");
        (NO_ROOM, format!("Each pod asks for {name}, and no node has enough of it: {says}."), fix)
    } else if said.contains("didn't match pod anti-affinity rules") {
        let (why, fix) = match demand.and_then(|it| it.apart_by.as_ref()) {
            Some(key) => (
                format!(
                    "allows only one of them for each value of {key}, and too few values are left"
                ),
                "Remove that term from the template. A pod that takes all chips of a node needs none to be alone there.",
            ),
            None => (
                "keeps them off the nodes, for other pods that run there".into(),
                "Narrow that term's labelSelector, or move those pods.",
            ),
        };
        (ANTI_AFFINITY, format!("The pods' own required anti-affinity {why}: {says}."), fix.into())
    } else {
        let message = format!("The slice is not running: pods have no node, and {says}.");
        (NOT_RUNNING, message, "Mend what the scheduler names.".into())
    };
    Cause::new(code, pods, message, fix).into()
}
