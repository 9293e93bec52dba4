//! Kubernetes' Job. The whole Job is one slice.

mod pods;

use serde_json::Value;
use slicegate_kit::object::{annotation, label, non_empty};
use slicegate_kit::{Context, FieldPath, Finding};

use crate::identity::display_name;
use crate::kind::{Kind, Type};
use crate::member::Member;
use crate::plan::{Plan, PlanOptions};
use crate::pod::{hosts_of, is_pathways_worker};
use crate::workload::{Count, Group, IdSource, SliceNames, Template, Workload};

pub use self::pods::NAME_LABELS;
pub use slicegate_tpu::keys::COMPLETION_INDEX;

pub(crate) struct Job;

impl Kind for Job {
    const TYPES: &[Type] = &[Type::new("batch/v1", "Job", "jobs")];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        Ok(Workload::of(object, group("Job", object, &object["spec"], FieldPath::new("/spec"))))
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        pods::plan(object, &Self::read(object, options.context)?.groups[0], options)
    }

    fn has_marked(object: &Value) -> bool {
        object["kind"] == "Pod" && NAME_LABELS.iter().any(|key| label(object, key).is_some())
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
    let parallelism = Count::read(spec, &path, "parallelism", 1);
    let at_once = parallelism.value.min(Count::read(spec, &path, "completions", u32::MAX).value);
    let has_subdomain = non_empty(&spec["template"]["spec"]["subdomain"]).is_some();
    let is_indexed = spec["completionMode"] == "Indexed";
    Group {
        ids: if is_indexed && has_subdomain { IdSource::Gke } else { IdSource::User },
        ..Group::single(
            noun,
            display_name(object),
            spec,
            Template::new(&spec["template"], path.key("template")),
            parallelism.meaning(at_once),
            path,
        )
    }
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
        replica: Some(part),
        host: index.map(|index| index % hosts),
        is_admitted: true,
        is_alone: false,
    };
    Some(member.alone_on_one_host(pod))
}
