//! tpu-pod needs the number of hosts in the pod itself. For other kinds only GKE does, and by then a
//! compute class or a queue, even a default one, may have added it.

use slicegate_kit::Finding;
use slicegate_tpu::codes::TOPOLOGY_MISSING as CODE;
use slicegate_tpu::keys::{COMPUTE_CLASS, HOSTS_OVERRIDE, NODE_POOL};

use super::topology_choice::choices;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template in
        subject.templates.iter().filter(|it| it.is_shapeless && choices(&it.pod).is_none())
    {
        let is_queued = subject.workload.is_queued(template.group);
        let judge = if template.is_by_webhook() { for_webhook } else { for_gke };
        rulings.extend(template.group, judge(template, is_queued));
    }
}

fn for_webhook(template: &TpuTemplate, is_queued: bool) -> Option<Finding> {
    let denial = template.pod.missing_topology();
    let source = if template.selects(COMPUTE_CLASS) {
        "the compute class"
    } else if is_queued {
        "the Kueue queue"
    } else if !template.pod.node_terms().is_empty() {
        "the node affinity"
    } else {
        return Some(denial);
    };
    let fix = format!(
        "It may come from {source}, but a pod that does not name it is denied: add the selector, or the pod \
         annotation {HOSTS_OVERRIDE}."
    );
    Some(denial.with_fix(fix).into_warning())
}

fn for_gke(template: &TpuTemplate, is_queued: bool) -> Option<Finding> {
    let fix = if template.selects(COMPUTE_CLASS) {
        return None;
    } else if is_queued {
        "Add that selector, unless the queue's flavor does: without it the number of pods cannot be checked."
    } else if template.selects(NODE_POOL) {
        "Add that selector with the shape of the node pool: GKE refuses a TPU pod without it."
    } else {
        "Add that selector with the slice's shape, such as 4x4: GKE refuses a TPU pod without it, unless Kueue \
         adds it."
    };
    Some(template.pod.missing_topology().with_fix(fix).into_warning())
}
