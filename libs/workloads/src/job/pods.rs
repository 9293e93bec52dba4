//! The pods that Kubernetes' Job controller makes.

use std::rc::Rc;

use serde_json::{Value, json};
use slicegate_kit::Finding;
use slicegate_kit::object::label;
use slicegate_tpu::env::{self, WORKER_ID};
use slicegate_tpu::keys::COMPLETION_INDEX;

use crate::count::Count;
use crate::jobset::keys::{JOB_INDEX, REPLICATED_JOB};
use crate::object::{Owner, edit_env, editable, mark, notes};
use crate::plan::{Batch, Child, Expected, Plan, PlanOptions, check_size};
use crate::workload::{Group, IdSource};

pub const NAME_LABELS: [&str; 2] = ["batch.kubernetes.io/job-name", "job-name"];
pub(super) const UID_LABELS: [&str; 2] = ["batch.kubernetes.io/controller-uid", "controller-uid"];

/// The API server cuts a `generateName` to this, and adds five characters.
const MAX_PREFIX: usize = 58;

pub(super) fn plan(job: &Value, group: &Group, options: &PlanOptions) -> Result<Plan, Finding> {
    let owner = Owner::of(job, options.namespace)?;
    Count::read(group.spec, &group.path, "completions", 0).checked()?;
    let count = group.pods.checked()?;
    check_size(count.into(), &group.pods.path)?;

    let mut pod = owner.make("v1", "Pod", &editable(&group.template)?);
    if job["spec"]["manualSelector"] != true {
        mark(&mut pod, "labels", NAME_LABELS.map(|key| (key, owner.name.clone())));
        mark(&mut pod, "labels", UID_LABELS.map(|key| (key, owner.uid.clone())));
    }
    pod["metadata"]["generateName"] = format!("{}-", owner.name).into();
    let is_indexed = job["spec"]["completionMode"] == "Indexed";
    let gke = Gke::of(job, group, &owner.name);
    let make = move |index| Child {
        object: if is_indexed { indexed(&pod, &owner.name, index) } else { pod.clone() },
        expected: gke.as_ref().map(|gke| gke.expected(index)),
    };
    let name = label(job, REPLICATED_JOB).unwrap_or(&group.name);
    let batch = Batch::of_pods(name, count, &group.template.path, make);
    Ok(Plan { notes: notes(job, count.into()), batches: vec![batch], ..Plan::default() })
}

fn indexed(pod: &Value, job: &str, index: u32) -> Value {
    let mut pod = pod.clone();
    let suffix = format!("-{index}-");
    let kept = &job[..job.floor_char_boundary(MAX_PREFIX - suffix.len())];
    pod["metadata"]["generateName"] = format!("{kept}{suffix}").into();
    pod["spec"]["hostname"] = format!("{job}-{index}").into();
    for map in ["labels", "annotations"] {
        mark(&mut pod, map, [(COMPLETION_INDEX, index.to_string())]);
    }
    edit_env(&mut pod, |_, variables| {
        if env::find(variables, "JOB_COMPLETION_INDEX").is_none() {
            let field = json!({"fieldPath": format!("metadata.labels['{COMPLETION_INDEX}']")});
            variables
                .push(json!({"name": "JOB_COMPLETION_INDEX", "valueFrom": {"fieldRef": field}}));
        }
    });
    pod
}

/// What GKE's webhook is taken to add to a Job's pods.
struct Gke {
    workers_per_pod: u32,
    hostnames: Rc<str>,
    megascale_id: Option<String>,
}

impl Gke {
    /// Nothing is known of a one-host Job, or of an ID that the template sets.
    fn of(job: &Value, group: &Group, name: &str) -> Option<Self> {
        let pod = group.template.tpu().ok()??;
        let sets_id =
            pod.containers.iter().any(|each| env::find(pod.env(each), WORKER_ID).is_some());
        let is_one_host = group.pods.value < 2 || pod.hosts() == Ok(Some(1));
        if group.ids != IdSource::Gke || sets_id || is_one_host {
            return None;
        }
        let subdomain = group.template.pod["spec"]["subdomain"].as_str()?;
        let hosts = (0..group.pods.value).map(|index| format!("{name}-{index}.{subdomain}"));
        let jobs = label(job, "jobset.sigs.k8s.io/replicatedjob-replicas");
        let slice = label(job, JOB_INDEX).filter(|_| jobs != Some("1"));
        let per_container = pod.has_worker_per_container();
        Some(Self {
            workers_per_pod: if per_container { pod.containers.len() as u32 } else { 1 },
            hostnames: hosts.collect::<Vec<_>>().join(",").into(),
            megascale_id: slice.map(String::from),
        })
    }

    fn expected(&self, index: u32) -> Expected {
        let first = u64::from(index) * u64::from(self.workers_per_pod);
        let ids = (0..self.workers_per_pod).map(|worker| (first + u64::from(worker)).to_string());
        Expected {
            worker_ids: ids.collect(),
            hostnames: self.hostnames.clone(),
            megascale_id: self.megascale_id.clone(),
        }
    }
}
