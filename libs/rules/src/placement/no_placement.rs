//! Two slices that each get a part of one pool wait for each other for ever.

use slicegate_kit::object::items;
use slicegate_kit::{Code, Finding};
use slicegate_tpu::keys::{JOB_KEY, NODE_POOL};
use slicegate_tpu::{Bounds, count};
use std::collections::BTreeMap;

use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("no-placement");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::Inspection), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let (by_webhook, others): (Vec<_>, Vec<_>) =
        subject.multi_host().map(|(slices, _)| slices).partition(|slices| slices.is_by_webhook());
    by_webhook.into_iter().for_each(|slices| rulings.extend(slices.group, mixed_by_kueue(slices)));

    // Slices that select different nodes do not meet.
    let loose = others.into_iter().filter(|slices| is_loose(subject, slices));
    let loose: Vec<_> = loose
        .map(|slices| (slices, slices.pod.object()["spec"]["nodeSelector"].to_string()))
        .collect();
    let mut totals = BTreeMap::<&str, u64>::new();
    loose.iter().for_each(|(slices, selector)| {
        *totals.entry(selector).or_default() += slices.layout().slices
    });
    if let Some((slices, selector)) =
        loose.iter().find(|(_, selector)| totals[selector.as_str()] > 1)
    {
        rulings.add(slices.group, unplaced(subject, slices, totals[selector.as_str()]));
    }
}

fn is_loose(subject: &Subject, slices: &TpuTemplate) -> bool {
    let spec = &slices.pod.object()["spec"];
    slices.group.exclusive.is_none()
        && !(subject.around.has_job_key && slices.group.takes_job_key)
        && spec["nodeSelector"][JOB_KEY].is_null()
        && items(&spec["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"])
            .is_empty()
        && matches!(slices.pod.annotated_topology(), Ok(None))
        && slices.pod.bounds() == Bounds::Pool
}

fn unplaced(subject: &Subject, TpuTemplate { group, .. }: &TpuTemplate, total: u64) -> Finding {
    let (path, fix) = match group.exclusive_key {
        Some(key) => (
            &group.slices.path,
            format!("Give the {} the annotation {key}: {NODE_POOL}.", subject.workload.noun),
        ),
        None => {
            (&group.pods.path, "Use a JobSet or a LeaderWorkerSet with exclusive placement.".into())
        }
    };
    let problem = format!(
        "{path} makes {} of one shape, and nothing keeps each on one node pool. Two that each get a part of a pool \
         both hang.",
        count(total, "slice")
    );
    CODE.warning(path, problem).with_fix(fix)
}

/// tpu-pod leaves the placement to Kueue, which may have no ranks for Ray's pods.
fn mixed_by_kueue(slices: &TpuTemplate) -> Option<Finding> {
    let (path, replicas) = (&slices.group.slices.path, slices.group.slices.value);
    (replicas > 1 && slices.pod.bounds() == Bounds::Kueue).then(|| {
        let problem = format!(
            "{path} makes {replicas} slices, and Kueue places the pods of a Ray group without regard to their slice. \
             A slice on hosts that are not wired together hangs."
        );
        let fix = "Remove Kueue's topology annotation, and tpu-pod keeps each slice together. If your Kueue takes \
                   each replica for a slice, ignore this.";
        CODE.warning(path, problem).with_fix(fix)
    })
}
