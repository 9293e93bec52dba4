//! Kubernetes' Job. The whole Job is one slice.

mod pods;

use serde_json::Value;
use slicegate_kit::names::MAX_LABEL_LENGTH;
use slicegate_kit::object::{annotation, label};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::keys::COMPLETION_INDEX;

pub use self::pods::NAME_LABELS;
use crate::count::Count;
use crate::facts::{DerivedName, IdObstacle, JobFacts, NameForm, Progress};
use crate::identity::{display_name, future_name};
use crate::kind::{Joining, Kind, ReadFields, Restart, WorkloadType};
use crate::member::Member;
use crate::plan::{Plan, PlanOptions};
use crate::pod::hosts_of;
use crate::program::is_pathways_worker;
use crate::workload::{Group, IdSource, SliceNames, Template, Workload};

/// Of a JobSpec.
pub(crate) const FIELDS: ReadFields = ReadFields {
    values: "parallelism completions completionMode backoffLimit backoffLimitPerIndex suspend managedBy",
    marks: "podFailurePolicy",
    templates: "template",
    ..ReadFields::SPEC
};
pub(crate) const TYPE: WorkloadType = WorkloadType {
    fields: &[FIELDS],
    peers: Joining::ByController,
    runs_to_completion: true,
    restart: Restart::CountedPods,
    name_labels: &NAME_LABELS,
    controller: "The Job controller",
    ..WorkloadType::new("batch/v1", "Job", "jobs")
};

pub(crate) struct Job;

impl Kind for Job {
    const TYPES: &[WorkloadType] = &[TYPE];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        let spec = &object["spec"];
        let mut group = group(TYPE.kind, object, spec, FieldPath::new("/spec"));
        let done = object["status"]["succeeded"].as_u64().unwrap_or(0);
        // Without completions, one pod that succeeds ends the Job.
        group.progress = Some(Progress { done, total: spec["completions"].as_u64().unwrap_or(1) });
        let derived_names = derived_names(object, &group, MAX_LABEL_LENGTH, "");
        Ok(Workload { derived_names, ..Workload::new(&TYPE, object, vec![group]) })
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        pods::plan(object, &Self::read(object, options.context)?.groups[0], options)
    }

    fn member(pod: &Value) -> Option<Member<'_>> {
        member(pod)
    }
}

/// The group of a JobSpec at `path` in `object`.
pub(crate) fn group<'a>(
    noun: &'static str,
    object: &Value,
    spec: &'a Value,
    path: FieldPath,
) -> Group<'a> {
    let job = JobFacts {
        parallelism: Count::read(spec, &path, "parallelism", 1),
        completions: Count::read(spec, &path, "completions", 1),
        is_indexed: spec["completionMode"] == "Indexed",
        backoff_limit: Count::read(spec, &path, "backoffLimit", 6),
        restarts_together: false,
        refusal: "Kubernetes refuses the Job",
    };
    let most = if job.completions.given.is_u64() { job.completions.value } else { u32::MAX };
    let pods = job.parallelism.clone().meaning(job.parallelism.value.min(most));
    let template = Template::new(&spec["template"], path.key("template"));
    let group = Group::single(noun, display_name(object), spec, template, pods, path);
    let id_obstacle = id_obstacle(&group, job.is_indexed);
    Group {
        unreadable: Count::first_fault([&job.parallelism, &job.completions]),
        ids: if id_obstacle.is_none() { IdSource::Gke } else { IdSource::User },
        id_obstacle,
        job: Some(job),
        ..group
    }
}

fn id_obstacle(group: &Group, is_indexed: bool) -> Option<IdObstacle> {
    let unindexed =
        |fix| IdObstacle { path: group.path.key("completionMode"), state: "not Indexed", fix };
    match (is_indexed, group.service.is_some()) {
        (true, true) => None,
        (true, false) => Some(IdObstacle {
            path: group.template.path.join("/spec/subdomain"),
            state: "not set",
            fix: "Set it, and add a headless Service of that name that selects the Job's pods.",
        }),
        (false, true) => Some(unindexed("Set completionMode: Indexed.")),
        (false, false) => Some(unindexed(
            "Set completionMode: Indexed, and give the pods a subdomain and a headless Service of that name.",
        )),
    }
}

/// The object's own name, and the hostnames of its Job, whose name has that `ending`.
pub(crate) fn derived_names(
    object: &Value,
    group: &Group,
    most: usize,
    ending: &str,
) -> Vec<DerivedName> {
    let (path, name) = future_name(object);
    let hostname = last_hostname(&format!("{name}{ending}"), group).map(|hostname| {
        DerivedName::new("hostname", hostname, MAX_LABEL_LENGTH, NameForm::Label, &path)
    });
    [DerivedName::new("name", name, most, NameForm::Subdomain, &path)]
        .into_iter()
        .chain(hostname)
        .collect()
}

/// `None` for a Job that is not Indexed, whose pods get none.
pub(crate) fn last_hostname(job_name: &str, group: &Group) -> Option<String> {
    let completions = &group.job.as_ref().filter(|job| job.is_indexed)?.completions;
    let pods = if completions.given.is_null() { group.pods.value } else { completions.value };
    Some(format!("{job_name}-{}", pods.saturating_sub(1)))
}

pub(crate) fn member(pod: &Value) -> Option<Member<'_>> {
    let job = NAME_LABELS.iter().find_map(|key| label(pod, key))?;
    let index = label(pod, COMPLETION_INDEX).or(annotation(pod, COMPLETION_INDEX));
    let index = index.and_then(|index| index.parse::<u32>().ok());
    // One Job of Pathways workers may fill several slices.
    let hosts = hosts_of(pod).filter(|_| is_pathways_worker(pod)).unwrap_or(u32::MAX);
    let part = index.unwrap_or(0) / hosts;
    let member = Member {
        kind: "Job",
        workload: job,
        group: job,
        slice: Some(SliceNames::single(job).name(0, part.into())),
        incarnation: pods::UID_LABELS.iter().find_map(|key| label(pod, key)),
        revision: None,
        replica: Some(part),
        host: index.map(|index| index % hosts),
        is_admitted: true,
        is_alone: false,
    };
    Some(member.alone_on_one_host(pod))
}
