//! LeaderWorkerSet lists the pods of a subgroup, or else of a group, as one slice.

use slicegate_kit::{Code, Finding};
use slicegate_tpu::count;
use slicegate_workloads::lws::Spec;

use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("subgroups");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::OwnLayout), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for slices in subject.slices() {
        let Some(spec) = &slices.group.led else { continue };
        if let Some(denial) = excluded_leader(spec).or_else(|| remainder(spec)) {
            let numbers = (spec.size.value, slices.group.pods.value);
            rulings.add_by_numbers(slices.group, numbers, slices.unless_self_managed(denial));
        }
        rulings.extend(slices.group, one_list(slices, spec));
    }
}

fn excluded_leader(spec: &Spec) -> Option<Finding> {
    spec.subgroup_size.as_ref().filter(|_| spec.is_leader_excluded() && spec.leader_has_tpus())?;
    let path = Spec::path().join("/subGroupPolicy/subGroupPolicyType");
    let cause = if spec.has_own_leader() { "" } else { ", as it has no leaderTemplate of its own" };
    let problem = format!(
        "{path} is LeaderExcluded, but the leader asks for TPUs{cause}. It is in no subgroup, so LeaderWorkerSet's \
         webhook refuses it."
    );
    Some(
        CODE.error(&path, problem)
            .with_fix("Give the leader a template without TPUs, or use LeaderWorker."),
    )
}

fn remainder(spec: &Spec) -> Option<Finding> {
    let (size, members) = (spec.size.value, spec.members());
    let each = spec
        .subgroup_size
        .as_ref()
        .filter(|it| spec.workers_have_tpus() && !members.is_multiple_of(it.value))?;
    let whose =
        if spec.leader_has_tpus() { "the leader among them" } else { "as the leader has none" };
    let problem = format!(
        "{} is {}, which does not divide the {} with TPUs, {whose}. Their lists of peers would name the wrong pods.",
        each.path,
        each.value,
        count(members, "pod")
    );
    let fix = match (members + each.value / 2).checked_div(each.value) {
        Some(subgroups) => {
            let right = subgroups.max(1).saturating_mul(each.value) + (size - members);
            format!("Change size from {size} to {right}, or change subGroupSize.")
        }
        None => "Set it to the hosts of one slice.".into(),
    };
    Some(CODE.error(&each.path, problem).with_fix(fix))
}

/// Slices of one host that are listed as one.
fn one_list(slices: &TpuTemplate, spec: &Spec) -> Option<Finding> {
    let field = &slices.group.pods;
    if slices.hosts != Some(1) || slices.is_self_managed() || slices.is_pathways_worker() {
        return None;
    }
    let has_lone_leader = spec.size.value > 1 && !spec.workers_have_tpus();
    let state = if field.value > 1 {
        format!("each of the {} TPU pods is a slice of one host", field.value)
    } else if has_lone_leader && spec.subgroup_size.as_ref().is_none_or(|size| size.value > 1) {
        "only the leader has TPUs".into()
    } else {
        return None;
    };
    let problem = format!(
        "{} is {}, and {state}. But LeaderWorkerSet lists them all as peers in one slice.",
        field.path, field.given
    );
    let fix = "Set subGroupPolicy.subGroupSize: 1, with LeaderWorkerSet 0.10 or later.";
    Some(CODE.warning(&field.path, problem).with_fix(fix))
}
