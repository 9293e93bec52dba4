//! The containers that do a pod's work: those with TPUs, or else its first.

use serde_json::Value;
use slicegate_kit::object::items;
use slicegate_workloads::tpu_containers;

use super::meta::{text, time};

#[derive(Debug)]
pub(crate) struct WorkContainer {
    pub name: String,
    pub image: String,
    /// What the image's name meant on this node.
    pub digest: Option<String>,
    /// A file written by hand may have no status for it: then this follows the pod.
    pub is_running: bool,
    pub started: Option<i64>,
    pub restarts: u64,
    /// How it has ended, and how its run before did.
    pub exit: Option<ContainerExit>,
    pub last_exit: Option<ContainerExit>,
    pub has_startup_probe: bool,
    /// The seconds for which its own probes expect it not to be ready.
    pub patience: i64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ContainerExit {
    pub code: i64,
    pub is_out_of_memory: bool,
    pub started: Option<i64>,
    pub finished: Option<i64>,
}

impl WorkContainer {
    pub fn all_in(pod: &Value, is_pod_running: bool) -> Vec<Self> {
        let mut specs: Vec<_> = tpu_containers(pod).collect();
        if specs.is_empty() {
            specs.extend(items(&pod["spec"]["containers"]).first());
        }
        let statuses = items(&pod["status"]["containerStatuses"]);
        let read = |spec: &Value| {
            let status =
                statuses.iter().find(|it| it["name"] == spec["name"]).unwrap_or(&Value::Null);
            let (state, startup) = (&status["state"], &spec["startupProbe"]);
            let seconds =
                |probe: &Value, key: &str, default| probe[key].as_i64().unwrap_or(default);
            let tries = seconds(startup, "failureThreshold", 3);
            let delays =
                [startup, &spec["readinessProbe"]].map(|it| seconds(it, "initialDelaySeconds", 0));
            Self {
                name: text(&spec["name"]).into(),
                image: text(&spec["image"]).into(),
                digest: text(&status["imageID"]).rsplit_once('@').map(|(_, digest)| digest.into()),
                is_running: state["running"].is_object() || is_pod_running && status.is_null(),
                started: time(&state["running"]["startedAt"]),
                restarts: status["restartCount"].as_u64().unwrap_or(0),
                exit: ContainerExit::read(&state["terminated"]),
                last_exit: ContainerExit::read(&status["lastState"]["terminated"]),
                has_startup_probe: startup.is_object(),
                patience: tries
                    .saturating_mul(seconds(startup, "periodSeconds", 10))
                    .saturating_add(delays[0].max(delays[1])),
            }
        };
        specs.into_iter().map(read).collect()
    }

    pub fn has_log(&self) -> bool {
        self.is_running || self.exit.is_some() || self.last_exit.is_some()
    }
}

impl ContainerExit {
    fn read(end: &Value) -> Option<Self> {
        Some(Self {
            code: end["exitCode"].as_i64()?,
            is_out_of_memory: end["reason"] == "OOMKilled",
            started: time(&end["startedAt"]),
            finished: time(&end["finishedAt"]),
        })
    }

    /// The seconds for which it ran.
    pub fn life(&self) -> Option<i64> {
        Some(self.finished? - self.started?)
    }
}
