//! A leader with TPUs is host 0 of its workers' slice.

use slicegate_kit::{Code, Finding};
use slicegate_tpu::TpuPod;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("leader-mismatch");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for slices in subject.slices() {
        rulings.extend(
            slices.group,
            subject.leader_of(slices.group).and_then(|leader| judge(slices, leader)),
        );
    }
}

fn judge(slices: &TpuTemplate, leader: &TpuPod) -> Option<Finding> {
    // A slice of one pod has the leader in it alone.
    let has_peers =
        slices.several_hosts().is_some() || leader.hosts().is_ok_and(|hosts| hosts > Some(1));
    if slices.group.pods.value < 2 || !has_peers {
        return None;
    }
    let pods = [leader, &slices.pod];
    let kinds = pods.map(|pod| pod.accelerator().ok()?.map(|(name, path)| (name.to_owned(), path)));
    let shapes = pods
        .map(|pod| pod.slice_topology().ok()?.map(|(topology, path)| (topology.to_string(), path)));
    [kinds, shapes].into_iter().find_map(|[of_leader, of_workers]| {
        let ((own, path), (theirs, _)) = (of_leader?, of_workers?);
        let problem = format!(
            "{path} is {own:?}, but the workers have {theirs:?}. The leader is in their slice, and no slice is both."
        );
        (own != theirs).then(|| CODE.error(&path, problem).with_fix("Give both templates the same selectors."))
    })
}
