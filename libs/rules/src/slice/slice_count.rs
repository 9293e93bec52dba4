//! The workers of a multislice job wait for as many slices as they are told of.

use slicegate_kit::{Code, Finding};
use slicegate_tpu::env::{NUM_SLICES, SLICE_ID};
use slicegate_tpu::{count, unfilled};

use crate::literal::{Literal, literals};
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("slice-count");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::Inspection), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let total: u64 = subject.slices().map(|slices| slices.layout().slices).sum();
    for slices in subject.slices().filter(|slices| !slices.is_paused()) {
        for literal in literals(&slices.pod, NUM_SLICES) {
            let finding = unfilled(&literal.path, literal.value)
                .or_else(|| judge(subject, slices, total, &literal));
            rulings.extend(slices.group, finding);
        }
    }
}

fn judge(
    subject: &Subject,
    slices: &TpuTemplate,
    total: u64,
    literal: &Literal,
) -> Option<Finding> {
    let (Literal { path, value, .. }, own) = (literal, slices.layout().slices);
    let (stated, numbers_itself) =
        (value.parse::<u64>().ok(), !literals(&slices.pod, SLICE_ID).is_empty());
    let per_replica = slices.group.led.as_ref().map(|_| slices.group.slices_per_replica());
    // A workload of one slice that numbers itself is a part of a larger whole.
    if total == 1 && numbers_itself
        || stated.is_some_and(|stated| stated == own || Some(stated) == per_replica)
    {
        return None;
    }
    let sets = format!("{path} sets {NUM_SLICES} to {value:?}");
    // tpu-pod numbers the slices of each group from 0, and gives each group its own coordinator.
    let (problem, fix) = if !slices.is_by_webhook() || numbers_itself {
        let has = count(Some(total).filter(|total| Some(*total) != stated)?, "slice");
        (
            format!("{sets}, but the {} has {has}.", subject.workload.noun),
            format!("Set it to {total}: the workers wait for that many."),
        )
    } else if stated == Some(total) {
        (
            format!("{sets}, but slices of different groups never join, so the job hangs."),
            format!("Put all {total} slices in one group, as its replicas."),
        )
    } else {
        (
            format!("{sets}, but the group has {}.", count(own, "slice")),
            "Make it equal to replicas, unless the group will scale to it.".into(),
        )
    };
    Some(CODE.warning(path, problem).with_fix(fix))
}
