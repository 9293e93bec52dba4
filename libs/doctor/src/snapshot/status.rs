//! What the scheduler and the kubelet say of a pod.

use serde_json::Value;
use slicegate_kit::object::{items, non_empty};

use super::meta::{condition, text, time, true_condition};
use crate::text::quoted;

/// The reasons for which a container waits in the ordinary course.
const ORDINARY_WAITS: [&str; 3] = ["", "ContainerCreating", "PodInitializing"];
const IMAGE_WAITS: [&str; 6] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
}

#[derive(Debug)]
pub(crate) struct PodStatus {
    pub phase: Phase,
    /// The scheduler's message, if it has tried and failed.
    pub unschedulable: Option<String>,
    pub scheduled: Option<i64>,
    /// Neither holds for a pod that has no such condition.
    pub is_ready: bool,
    pub is_unready: bool,
    pub unready_since: Option<i64>,
    pub trouble: Option<Trouble>,
    /// The names of the containers that run, in quotes. Kept only once another has ended.
    pub running: Vec<String>,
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
    Unpulled(String),
    /// It names a Secret or a ConfigMap that does not exist.
    Lacking(String),
}

impl PodStatus {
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
        let unready = condition(pod, "Ready").filter(|it| it["status"] == "False");
        let has_exit = containers.clone().any(|it| it["state"]["terminated"].is_object());
        let running =
            containers.clone().filter(|it| has_exit && it["state"]["running"].is_object());
        Self {
            phase,
            running: running.map(|it| it["name"].to_string()).collect(),
            unready_since: unready.and_then(|it| time(&it["lastTransitionTime"])),
            unschedulable: refused.map(|it| text(&it["message"]).into()),
            scheduled: scheduled.and_then(|it| time(&it["lastTransitionTime"])),
            is_ready: true_condition(pod, "Ready").is_some(),
            is_unready: unready.is_some(),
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
        Phase::Pending | Phase::Running => (containers.clone().find_map(|it| hindrance(pod, it)))
            .or_else(|| containers.find_map(crash).map(Trouble::Crashing)),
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

/// What keeps a container from starting at all.
fn hindrance(pod: &Value, container: &Value) -> Option<Trouble> {
    let (name, waiting) = (&container["name"], &container["state"]["waiting"]);
    if IMAGE_WAITS.contains(&text(&waiting["reason"])) {
        let mut specs =
            ["containers", "initContainers"].iter().flat_map(|key| items(&pod["spec"][key]));
        let image =
            specs.find(|it| it["name"] == *name).map_or(&container["image"], |it| &it["image"]);
        return Some(Trouble::Unpulled(format!(
            "cannot pull the image {image}, with {}",
            why(waiting)
        )));
    }
    let message = text(&waiting["message"]);
    (waiting["reason"] == "CreateContainerConfigError" && names_absent_object(message)).then(|| {
        Trouble::Lacking(format!("cannot start its container {name}: {}", quoted(message)))
    })
}

/// Whether the kubelet or the scheduler says that a Secret, a ConfigMap, a key of one or a claim is not there.
pub(crate) fn names_absent_object(message: &str) -> bool {
    let message = message.to_lowercase();
    ["secret", "configmap", "claim"].iter().any(|kind| message.contains(kind))
        && ["\" not found", "couldn't find key", "could not find", "non-existent"]
            .iter()
            .any(|it| message.contains(it))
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
