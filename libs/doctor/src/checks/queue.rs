//! What Kueue says of a slice. It calls its entry for a job a Workload.

use std::collections::HashMap;

use serde_json::Value;
use slicegate_kit::object::{items, label, non_empty};
use slicegate_tpu::keys::{KUEUE_QUEUE, TPU_RESOURCE};

use super::queue_status::{eviction, is_unavailable, never_fits};
use crate::case::{Case, STEP};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::{ADMISSION_CHECK_WAITS, QUEUE_EVICTED, QUEUE_NEVER_FITS, QUEUE_UNAVAILABLE};
use crate::report::State;
use crate::slice::LiveSlice;
use crate::snapshot::{Key, Snapshot, condition, text, true_condition};
use crate::text::{quoted, some_of};

/// The seconds that Kueue has for its first word on a Workload.
const EVALUATION: i64 = 15;

pub(super) struct Queues<'a> {
    /// The unfinished entries of each owner.
    by_owner: HashMap<Key, Vec<&'a Value>>,
    /// The jobs that hold quota, by ClusterQueue.
    admitted: HashMap<&'a str, Vec<String>>,
}

impl<'a> Queues<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut queues = Self { by_owner: HashMap::new(), admitted: HashMap::new() };
        for entry in snapshot.all("Workload", None).filter(|it| !is_finished(it)) {
            Key::owners_of(entry).for_each(|it| queues.by_owner.entry(it).or_default().push(entry));
            if let Some(queue) = non_empty(&entry["status"]["admission"]["clusterQueue"]) {
                let job = Key::controller_of(entry).unwrap_or_else(|| Key::of(entry));
                queues.admitted.entry(queue).or_default().push(job.to_string());
            }
        }
        queues
    }

    /// A LeaderWorkerSet has an entry for each group, which its pods name.
    pub fn entry_of(&self, case: &Case<'a>, slice: &LiveSlice) -> Option<&'a Value> {
        let key = slice.workload.key;
        let names = slice.pods.iter().filter_map(|pod| pod.queue_entry.as_ref());
        let mut named =
            names.filter_map(|name| case.snapshot.get("Workload", &key.namespace, name));
        named.find(|entry| !is_finished(entry)).or_else(|| {
            let entries = case.snapshot.lineage(key).find_map(|owner| self.by_owner.get(owner))?;
            let waiting = entries.iter().find(|entry| true_condition(entry, "Admitted").is_none());
            waiting.or(entries.first()).copied()
        })
    }

    /// `has_slice_verdict`: a Slice object has more to say than the admission check that waits for it.
    pub fn check(
        &self,
        case: &Case<'a>,
        slice: &LiveSlice<'a>,
        entry: Option<&Value>,
        has_slice_verdict: bool,
    ) -> Option<SliceVerdict<'a>> {
        let Some(entry) = entry else { return without_entry(case, slice) };
        let evicted = true_condition(entry, "Evicted");
        let is_admitted = true_condition(entry, "Admitted").is_some();
        if evicted.is_none() && (is_admitted || slice.is_bound()) {
            return None;
        }
        let stuck =
            |code, message, fix: &str| Some(Cause::new(code, &slice.pods, message, fix).into());
        let (name, queue) = (text(&entry["metadata"]["name"]), text(&entry["spec"]["queueName"]));
        let refused = condition(entry, "QuotaReserved").filter(|it| it["status"] == "False");
        let [reason, said] =
            ["reason", "message"].map(|key| refused.map_or("", |it| text(&it[key])));
        let says = quoted(said);

        if is_unavailable(reason, said) {
            let fix =
                format!("Create or resume the queue, or name another in the label {KUEUE_QUEUE}.");
            stuck(
                QUEUE_UNAVAILABLE,
                format!("Queue {queue} takes no work. Kueue says {says}."),
                &fix,
            )
        } else if never_fits(reason, said) {
            let fix = "Give the ClusterQueue quota for every resource, in a flavor that suits the pods, or ask for less.";
            stuck(
                QUEUE_NEVER_FITS,
                format!("Even an empty queue {queue} could not admit it. Kueue says {says}."),
                fix,
            )
        } else if reason == "OnHold" {
            Some(SliceVerdict::Fine(State::Suspended, "on hold in Kueue".into()))
        } else if evicted.is_some() || entry["spec"]["active"] == false {
            let (message, fix) = eviction(entry, evicted);
            stuck(QUEUE_EVICTED, message, &fix)
        } else if let Some(resource) = uncovered(case, slice, entry) {
            let message = format!(
                "Kueue gives no reason, but the ClusterQueue behind queue {queue} has no quota for {resource}, which the pods ask for."
            );
            stuck(
                QUEUE_NEVER_FITS,
                message,
                "Give it quota for that resource, unless Kueue is set to ignore it.",
            )
        } else if true_condition(entry, "QuotaReserved").is_none() {
            Some(SliceVerdict::Fine(State::Queued, self.turn(case, entry, said)))
        } else if has_slice_verdict {
            None
        } else if let Some(check) =
            items(&entry["status"]["admissionChecks"]).iter().find(|it| it["state"] != "Ready")
        {
            let said = non_empty(&check["message"])
                .map(|it| format!(": {}", quoted(it)))
                .unwrap_or_default();
            let (check, state) = (text(&check["name"]), text(&check["state"]));
            let message = format!(
                "Kueue has quota for Workload {name}, but its admission check {check} is {state}{said}."
            );
            stuck(
                ADMISSION_CHECK_WAITS,
                message,
                "Wait, if the check is getting nodes. If not, look at its controller.",
            )
        } else {
            Some(SliceVerdict::starting("Kueue has reserved its quota"))
        }
    }

    fn turn(&self, case: &Case, entry: &Value, said: &str) -> String {
        let queue = text(&entry["spec"]["queueName"]);
        let local = case.snapshot.get("LocalQueue", text(&entry["metadata"]["namespace"]), queue);
        let ahead = local.and_then(|local| self.admitted.get(text(&local["spec"]["clusterQueue"])));
        let ahead = ahead.map(|jobs| format!(", behind {}", some_of(jobs))).unwrap_or_default();
        let said = if said.is_empty() { String::new() } else { format!(": {}", quoted(said)) };
        format!("in queue {queue}{ahead}{said}")
    }
}

fn is_finished(entry: &Value) -> bool {
    true_condition(entry, "Finished").is_some()
}

/// A resource of the pods that their ClusterQueue does not cover, where Kueue has said nothing. Some
/// versions fail to write that very cause into the status.
fn uncovered(case: &Case, slice: &LiveSlice, entry: &Value) -> Option<&'static str> {
    let said = condition(entry, "QuotaReserved").filter(|it| it["reason"] != "PendingEvaluation");
    if said.is_some() || case.is_within(EVALUATION, slice.changed()) {
        return None;
    }
    let (snapshot, asked) = (case.snapshot, slice.group?.requests);
    let local = snapshot.get(
        "LocalQueue",
        &slice.workload.key.namespace,
        text(&entry["spec"]["queueName"]),
    )?;
    let queue = snapshot.get("ClusterQueue", "", text(&local["spec"]["clusterQueue"]))?;
    let groups = items(&queue["spec"]["resourceGroups"]);
    let is_covered = |name: &str| {
        groups.iter().any(|it| items(&it["coveredResources"]).iter().any(|each| each == name))
    };
    let all = [(TPU_RESOURCE, asked.chips), ("cpu", asked.cpu), ("memory", asked.memory)];
    all.into_iter().find(|(name, amount)| *amount > 0 && !is_covered(name)).map(|(name, _)| name)
}

/// A job that names a queue is suspended until Kueue admits it.
fn without_entry<'a>(case: &Case, slice: &LiveSlice) -> Option<SliceVerdict<'a>> {
    let workload = slice.workload;
    let queue = label(workload.object?, KUEUE_QUEUE).filter(|_| workload.is_suspended)?;
    let was_read = case.snapshot.has_read("Workload", &workload.key.namespace);
    if !was_read || case.is_within(STEP, workload.changed) {
        return Some(SliceVerdict::Fine(State::Queued, format!("in queue {queue}")));
    }
    let message =
        format!("It names queue {queue} and is suspended, but Kueue has made no Workload for it.");
    let fix = format!("See that Kueue runs, and manages the kind {}.", workload.key.kind);
    Some(Cause::new(QUEUE_UNAVAILABLE, &[], message, fix).into())
}
