//! Two slices that each get a part of one pool wait for each other for ever.

use slicegate_k8s::affinity::pod_terms;
use slicegate_kit::object::annotation;
use slicegate_kit::{Code, Finding};
use slicegate_tpu::keys::{JOB_KEY, KUEUE_PODSET_PREFIX, NODE_POOL, TOPOLOGY_MODE, block_labels};
use slicegate_tpu::provisioning::slice_request;
use slicegate_tpu::{Bounds, catalog, count};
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

    others.iter().for_each(|slices| rulings.extend(slices.group, unwired(slices)));

    let loose = others.into_iter().filter(|slices| is_loose(subject, slices));
    let (scattered, loose): (Vec<_>, Vec<_>) = loose.partition(|slices| is_unconstrained(slices));
    scattered.into_iter().for_each(|slices| rulings.add(slices.group, scattered_by_kueue(slices)));

    // Slices that select different nodes do not meet.
    let loose: Vec<_> = loose
        .into_iter()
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
        && !slices.group.has_slice_prefix
        && slice_request(subject.workload.object).is_none()
        && !(subject.around.has_job_key && slices.group.takes_job_key)
        && spec["nodeSelector"][JOB_KEY].is_null()
        && pod_terms(slices.pod.object()).is_empty()
        && matches!(slices.pod.annotated_topology(), Ok(None))
        && !slices.selects(TOPOLOGY_MODE)
        && (slices.pod.bounds() == Bounds::Pool || is_unconstrained(slices))
}

fn is_unconstrained(slices: &TpuTemplate) -> bool {
    let has = |name| annotation(slices.pod.object(), &format!("{KUEUE_PODSET_PREFIX}{name}"));
    has("unconstrained-topology") == Some("true") && has("slice-required-topology").is_none()
}

/// Kueue fills the fullest pools first, so it splits even a lone slice.
fn scattered_by_kueue(slices: &TpuTemplate) -> Finding {
    let path = &slices.group.pods.path;
    let problem = format!(
        "{path} makes a slice, and unconstrained-topology lets Kueue put its pods on any nodes. A slice on hosts \
         that are not wired together hangs."
    );
    CODE.warning(path, problem).with_fix(format!(
        "Replace that annotation with {KUEUE_PODSET_PREFIX}slice-required-topology: {NODE_POOL}, and set \
         {KUEUE_PODSET_PREFIX}slice-size to the hosts of a slice."
    ))
}

/// A part of a pool works only on neighbouring hosts, which share a label.
fn unwired(slices: &TpuTemplate) -> Option<Finding> {
    let (pod, group) = (&slices.pod, slices.group);
    let (own, path) =
        pod.annotated_topology().ok()?.filter(|_| pod.bounds() == Bounds::PartOfPool)?;
    let keys = block_labels(&own.to_string());
    let mut domains =
        pod_terms(pod.object()).iter().filter_map(|term| term["topologyKey"].as_str());
    let is_kept = keys.iter().any(|key| slices.selects(key))
        || group.exclusive.as_ref().is_some_and(|(label, _)| label != NODE_POOL)
        || domains.any(|key| key != NODE_POOL);
    if is_kept || pod.check_slice_annotation().is_err() || !catalog::is_part(&own) {
        return None;
    }
    let label = &keys[usize::from(pod.generation()?.has_dynamic_slices)];
    let fix = match group.exclusive_key {
        Some(key) => format!("Set the workload's annotation {key}: {label}."),
        None => format!(
            "Give the template a required pod affinity for its own pods, with topologyKey: {label}."
        ),
    };
    let problem = format!(
        "{path} makes each slice a part of a pool, and nothing keeps it on hosts that are wired together."
    );
    Some(CODE.warning(&path, problem).with_fix(fix))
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
    (replicas > u32::from(!is_unconstrained(slices)) && slices.pod.bounds() == Bounds::Kueue).then(|| {
        let replicas = count(replicas, "slice");
        let problem = format!(
            "{path} makes {replicas}, and Kueue places the pods of a Ray group without regard to their slice. \
             A slice on hosts that are not wired together hangs."
        );
        let fix = "Remove Kueue's topology annotation, and tpu-pod keeps each slice together. If your Kueue takes \
                   each replica for a slice, ignore this.";
        CODE.warning(path, problem).with_fix(fix)
    })
}
