//! Reads the reasons and messages in the status of Kueue's Workloads.

use serde_json::Value;
use slicegate_kit::object::items;

use crate::snapshot::{text, time, true_condition, why};
use crate::text::{date, some_of};

const UNAVAILABLE: [&str; 4] = ["doesn't exist", "is inactive", "is stopped", "not found"];
const NEVER: [&str; 6] = [
    "insufficient quota for",
    "unavailable in ClusterQueue",
    "untolerated taint",
    "doesn't match node affinity",
    "TopologyAwareScheduling",
    "doesn't match ClusterQueue selector",
];
const NO_ROOM_NOW: [&str; 3] =
    ["insufficient unused quota", "allows to fit only", "doesn't allow to fit"];

pub(super) fn is_unavailable(reason: &str, message: &str) -> bool {
    reason == "Suspended" || UNAVAILABLE.iter().any(|text| message.contains(text))
}

/// Kueue lists what is wrong with each flavor, for each set of pods. Before version 0.19 its
/// reason is always `Pending`.
pub(super) fn never_fits(reason: &str, message: &str) -> bool {
    let has = |text: &str, marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    let flavor = |clause: &'_ str| {
        Some(clause.split_once("in flavor ")?.1.split(';').next()?.trim().to_owned())
    };
    let is_hopeless = |set: &str| {
        let clauses = set.split(", ");
        let barred: Vec<_> = clauses.clone().filter(|it| has(it, &NEVER)).map(flavor).collect();
        let mut waiting = clauses.filter(|it| has(it, &NO_ROOM_NOW)).map(flavor);
        !barred.is_empty() && waiting.all(|it| it.is_some() && barred.contains(&it))
    };
    match reason {
        "NoMatchingFlavor" | "ExceedsMaxQuota" | "Misconfigured" => true,
        "WaitingForQuota" | "TopologyPlacementFailed" | "WaitingForPreemptedWorkloads" => false,
        _ => message.split("couldn't assign flavors to pod set").any(is_hopeless),
    }
}

/// The message and the fix.
pub(super) fn eviction(entry: &Value, evicted: Option<&Value>) -> (String, String) {
    let (name, status) = (text(&entry["metadata"]["name"]), &entry["status"]);
    let mut message = match evicted {
        Some(evicted) => format!("Kueue evicted Workload {name}, with {}.", why(evicted)),
        None => format!("Workload {name} is Deactivated in Kueue."),
    };
    if let Some(failure) = true_condition(entry, "TPUSliceFailure") {
        message += &format!(" Its TPU slice failed, with {}.", why(failure));
    }
    let nodes = some_of(items(&status["unhealthyNodes"]).iter().map(|node| text(&node["name"])));
    if !nodes.is_empty() {
        message += &format!(" Its unhealthy nodes are {nodes}.");
    }
    if let Some(count) = status["requeueState"]["count"].as_u64() {
        message += &format!(" It has been requeued {}.", slicegate_tpu::count(count, "time"));
    }
    let fix = match (entry["spec"]["active"] == false, time(&status["requeueState"]["requeueAt"])) {
        (true, _) => "Mend the cause, then set spec.active of the Workload to true.".into(),
        (_, Some(at)) => format!("Mend the cause. Kueue tries again at {}.", date(at)),
        _ => "It is queued again. If this repeats, mend the cause, or raise its priority.".into(),
    };
    (message, fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_waits_if_each_set_of_its_pods_has_a_flavor_that_is_only_busy() {
        let set = |clauses: &[&str]| {
            format!("couldn't assign flavors to pod set w: {}", clauses.join(", "))
        };
        let busy = "insufficient unused quota for google.com/tpu in flavor a, 16 more needed";
        let small = |flavor| {
            format!(
                "insufficient quota for cpu in flavor {flavor}, request > maximum capacity (9 > 8)"
            )
        };
        for (message, is_hopeless) in [
            (set(&[busy]), false),
            (set(&[&small("b"), busy]), false),
            (
                set(&[
                    "flavor b doesn't match node affinity",
                    "topology \"t\" allows to fit only 2 out of 4 pod(s)",
                ]),
                false,
            ),
            (set(&[&small("a"), busy]), true),
            (
                format!("{}; {}", set(&[busy]), set(&["resource cpu unavailable in ClusterQueue"])),
                true,
            ),
        ] {
            assert_eq!(never_fits("Pending", &message), is_hopeless, "{message}");
        }
    }
}
