//! A multislice variable that is the same in all slices, or comes from a label that misleads.

use slicegate_kit::Code;
use slicegate_kit::object::items;
use slicegate_tpu::env::{COORDINATOR, SLICE_ID};
use slicegate_workloads::Group;
use slicegate_workloads::facts::MisleadingLabel;

use crate::literal::literals;
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("multislice-variables");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::Inspection), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    // Slices of one host are joined only by a webhook.
    for slices in subject.slices().filter(|it| it.is_by_webhook() || it.several_hosts().is_some()) {
        for literal in literals(&slices.pod, SLICE_ID) {
            let own @ 2.. = slices.layout().slices else { continue };
            let fix = if slices.is_by_webhook() {
                "Remove it, and each slice gets its own."
            } else {
                "Take it from the slice's index, with a fieldRef."
            };
            rulings.add(
                slices.group,
                literal.shared(CODE, &format!("all {own} slices")).with_fix(fix).into_warning(),
            );
        }
    }
    let is_alone = subject.slices().map(|it| it.layout().slices).sum::<u64>() < 2;
    subject.workload.groups.iter().for_each(|group| check_references(group, is_alone, rulings));
}

/// One slice has no use for a coordinator of slices.
fn check_references(group: &Group, is_alone: bool, rulings: &mut Rulings) {
    for (position, container) in items(&group.template.pod["spec"]["containers"]).iter().enumerate()
    {
        for (index, variable) in items(&container["env"]).iter().enumerate() {
            let Some(field) = variable["valueFrom"]["fieldRef"]["fieldPath"].as_str() else {
                continue;
            };
            let misleads = |label: &&MisleadingLabel| {
                field.contains(label.key)
                    && !(is_alone && variable["name"] == COORDINATOR)
                    && label.variable.is_none_or(|name| variable["name"] == name)
            };
            if let Some(MisleadingLabel { key, why, fix, .. }) =
                group.misleading_labels.iter().find(misleads)
            {
                let path = group
                    .template
                    .path
                    .join("/spec/containers")
                    .index(position)
                    .key("env")
                    .index(index);
                let problem = format!("{path} takes {} from {key}, which {why}.", variable["name"]);
                rulings.add(group, CODE.warning(&path, problem).with_fix(*fix));
            }
        }
    }
}
