//! What an update does to the slices that exist, where the controller keeps their pods.

use slicegate_kit::{Code, Finding};
use slicegate_tpu::{catalog, count};
use slicegate_workloads::{Group, ray};

use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("shape-changed");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::Inspection), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let new = subject.workload;
    let keeps_pods =
        new.cluster.as_ref().is_some_and(|cluster| cluster.keeps_pods) && !new.is_suspended;
    let old = subject
        .around
        .old
        .filter(|_| keeps_pods)
        .and_then(|old| ray::read(old, new.kind.kind).ok()?);
    let Some(old) = old.filter(|old| !old.is_suspended) else { return };
    for group in new.groups.iter().filter(|group| group.slices.value > 0) {
        let before = old.groups.iter().find(|old| old.name == group.name && old.slices.value > 0);
        rulings.extend(group, before.and_then(|before| compare(before, group)));
    }
}

fn compare(before: &Group, group: &Group) -> Option<Finding> {
    // No slice has run on a misspelled accelerator, so to mend that is no change of shape.
    let accelerator = before.template.tpu().ok()??.accelerator().ok()?;
    let is_known = accelerator.is_none_or(|(name, _)| catalog::find(name).is_some());
    let (from, to) =
        shape(before, is_known).zip(shape(group, is_known)).filter(|(from, to)| from != to)?;
    let (path, title) = (&group.template.path, group.title());
    let problem = format!(
        "{path} changes {title} from {from} to {to}. KubeRay keeps the pods that exist, and new pods never join \
         their slices."
    );
    let fix = "Once their work is saved, delete the group's pods, so that whole slices are made.";
    Some(CODE.warning(path, problem).with_fix(fix))
}

/// Such as `2 hosts (tpu-v6e-slice 2x4 of 4x4)`.
fn shape(group: &Group, with_accelerator: bool) -> Option<String> {
    let pod = group.template.tpu().ok()??;
    let hosts = count(pod.hosts().ok()??, "host");
    let accelerator =
        pod.accelerator().ok()?.filter(|_| with_accelerator).map(|(name, _)| name.to_owned());
    let [own, pool] = [pod.slice_topology(), pod.topology()].map(|found| Some(found.ok()??.0));
    let pool = pool.filter(|pool| Some(pool) != own.as_ref()).map(|pool| format!("of {pool}"));
    let words: Vec<_> =
        [accelerator, own.map(|own| own.to_string()), pool].into_iter().flatten().collect();
    Some(if words.is_empty() { hosts } else { format!("{hosts} ({})", words.join(" ")) })
}
