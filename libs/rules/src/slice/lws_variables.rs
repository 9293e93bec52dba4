//! Variables in a template that stop or double those of LeaderWorkerSet's webhook.

use slicegate_kit::{Code, FieldPath, Finding};
use slicegate_tpu::env::{self, SLICE_NAME, WORKER_ID};
use slicegate_tpu::names::{ADDRESSES_VARIABLE, HOSTNAMES_VARIABLE};
use slicegate_tpu::{TpuPod, count};

use super::fixed_worker_id::sharing;
use crate::literal::literals;
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("lws-variables");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::Inspection), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for (slices, _) in subject.multi_host() {
        let Some(spec) = &slices.group.led else { continue };
        let (workers, leader) = (&slices.pod, subject.leader_of(slices.group));
        let has_fixed_id = sharing(slices) > 1 && !literals(workers, WORKER_ID).is_empty();
        // That fault has a rule of its own.
        for pod in [Some(workers).filter(|_| !has_fixed_id), leader].into_iter().flatten() {
            rulings.extend(slices.group, of_template(pod, spec.subgroup_size.is_some()));
        }
        if let Some(leader) =
            leader.filter(|leader| leader.containers.len() != workers.containers.len())
        {
            let (own, theirs) =
                (count(leader.containers.len() as u64, "TPU container"), workers.containers.len());
            let fault =
                format!("has {own}, and a worker has {theirs}, so their lists of peers differ");
            let fix = "Give both the same number of TPU containers.";
            rulings.add(slices.group, warning(&leader.path.join("/spec/containers"), &fault, fix));
        }
    }
}

fn warning(path: &FieldPath, fault: &str, fix: &str) -> Finding {
    CODE.warning(path, format!("{path} {fault}.")).with_fix(fix)
}

fn of_template(pod: &TpuPod, has_subgroups: bool) -> Vec<Finding> {
    let first = &pod.containers[0];
    let place = |name| {
        let (index, _) = env::find(pod.env(first), name)?;
        Some((name, pod.container_path(first).key("env").index(index)))
    };
    match (place(WORKER_ID), place(HOSTNAMES_VARIABLE)) {
        (Some(_), Some(_)) => Vec::new(),
        (Some((name, path)), None) | (None, Some((name, path))) => {
            let other = if name == WORKER_ID { HOSTNAMES_VARIABLE } else { WORKER_ID };
            let fault = format!(
                "sets {name}, so LeaderWorkerSet adds no TPU variables, and {other} is missing"
            );
            vec![warning(&path, &fault, "Set both, or neither.")]
        }
        (None, None) => {
            let doubled = [SLICE_NAME, ADDRESSES_VARIABLE].into_iter().filter_map(place).map(|(name, path)| {
                let fault = format!("sets {name}, which LeaderWorkerSet adds as well, and only one of the two counts");
                warning(&path, &fault, "Remove it.")
            });
            let left_out = pod.containers.get(1).filter(|_| has_subgroups).map(|second| {
                let fault = "is a second TPU container, but with subgroups LeaderWorkerSet gives only the first an ID \
                             and peers";
                warning(&pod.container_path(second), fault, "Put all chips in one container, or use no subgroups.")
            });
            doubled.chain(left_out).collect()
        }
    }
}
