//! What the scheduler and the kubelet say of a pod.

use serde_json::Value;
use slicegate_kit::object::{items, non_empty};

use super::meta::{condition, text, time, true_condition};
use crate::text::quoted;

/// The reasons for which a container waits in the ordinary course.
const ORDINARY_WAITS: [&str; 3] = ["", "ContainerCreating", "PodInitializing"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
}

#[derive(Debug)]
pub(crate) struct Status {
    pub phase: Phase,
    /// The scheduler's message, if it has tried and failed.
    pub unschedulable: Option<String>,
    pub scheduled: Option<i64>,
    /// Neither holds for a pod that has no such condition.
    pub is_ready: bool,
    pub is_unready: bool,
    pub trouble: Option<Trouble>,
    /// When the last of its containers began to run.
    pub started: Option<i64>,
    pub has_restarted: bool,
    /// When a container of it last ended.
    pub ended: Option<i64>,
}

/// The text is the end of a sentence whose subject is the pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    Crashing(String),
    Evicted(String),
}

impl Status {
    pub fn read(pod: &Value) -> Self {
        let phase = match pod["status"]["phase"].as_str() {
            Some("Running") => Phase::Running,
            Some("Succeeded") => Phase::Succeeded,
            Some("Failed") => Phase::Failed,
            // A file written by hand, or cut down to specs.
            None if non_empty(&pod["spec"]["nodeName"]).is_some() => Phase::Running,
            _ => Phase::Pending,
        };
        let scheduled = condition(pod, "PodScheduled");
        let refused = scheduled.filter(|it| it["status"] == "False");
        let containers = items(&pod["status"]["containerStatuses"]).iter();
        Self {
            phase,
            unschedulable: refused.map(|it| text(&it["message"]).into()),
            scheduled: scheduled.and_then(|it| time(&it["lastTransitionTime"])),
            is_ready: true_condition(pod, "Ready").is_some(),
            is_unready: condition(pod, "Ready").is_some_and(|it| it["status"] == "False"),
            trouble: trouble(pod, phase),
            started: containers
                .clone()
                .filter_map(|it| time(&it["state"]["running"]["startedAt"]))
                .max(),
            ended: (containers.clone().flat_map(|it| [&it["state"], &it["lastState"]]))
                .filter_map(|state| time(&state["terminated"]["finishedAt"]))
                .max(),
            has_restarted: containers.clone().any(|it| it["restartCount"].as_u64() > Some(0)),
        }
    }
}

fn trouble(pod: &Value, phase: Phase) -> Option<Trouble> {
    let status = &pod["status"];
    let mut containers =
        ["initContainerStatuses", "containerStatuses"].iter().flat_map(|key| items(&status[key]));
    match phase {
        Phase::Succeeded => None,
        Phase::Pending | Phase::Running => containers.find_map(crash).map(Trouble::Crashing),
        Phase::Failed => {
            let said = true_condition(pod, "DisruptionTarget");
            let said = Some(status).filter(|it| non_empty(&it["reason"]).is_some()).or(said);
            Some(match said {
                Some(said) => {
                    Trouble::Evicted(format!("was ended from outside, with {}", why(said)))
                }
                None => {
                    Trouble::Crashing(containers.find_map(crash).unwrap_or("has failed".into()))
                }
            })
        }
    }
}

fn crash(container: &Value) -> Option<String> {
    let (name, state) = (&container["name"], &container["state"]);
    let ending = |end: &Value| {
        let code = end["exitCode"].as_i64().filter(|code| *code != 0)?;
        Some(format!("exit code {code} ({})", non_empty(&end["reason"]).unwrap_or("Error")))
    };
    if let Some(ending) = ending(&state["terminated"]) {
        return Some(format!("has a container, {name}, that ended with {ending}"));
    }
    let reason = text(&state["waiting"]["reason"]);
    match ending(&container["lastState"]["terminated"]) {
        _ if ORDINARY_WAITS.contains(&reason) => None,
        Some(ending) if reason == "CrashLoopBackOff" => {
            Some(format!("has a container, {name}, in CrashLoopBackOff after {ending}"))
        }
        _ => Some(format!("has a container, {name}, that waits with {}", why(&state["waiting"]))),
    }
}

/// The `reason` of a condition or the like, and its `message` if it has one.
pub(crate) fn why(said: &Value) -> String {
    match non_empty(&said["message"]) {
        Some(message) => format!("{}: {}", text(&said["reason"]), quoted(message)),
        None => text(&said["reason"]).into(),
    }
}
