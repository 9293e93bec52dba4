//! GKE's device plugin judges each container, after the pod has been scheduled.

use slicegate_kit::Code;
use slicegate_tpu::count;

use super::topology_unknown::pool_shape;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("container-chips");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template in subject.templates.iter().filter(|it| it.pod.containers.len() > 1) {
        let Some((accelerator, topology, _)) = pool_shape(template) else { continue };
        let (pod, all) = (&template.pod, template.pod.chips());
        // With another sum it is `host-size`.
        if accelerator.host_sizes_for(&topology).is_ok_and(|sizes| sizes.contains(&all)) {
            let is_given = |chips: u64| accelerator.has_worker_per_container && chips <= 2;
            let Some(refused) = pod.containers.iter().find(|it| !is_given(it.chips())) else {
                continue;
            };
            let (path, chips) =
                (pod.container_path(refused).key("resources"), count(refused.chips(), "chip"));
            let (gives, fix) = if accelerator.has_worker_per_container {
                (
                    format!("1, 2 or all {all}"),
                    "Split the chips evenly, or give them to one container.",
                )
            } else {
                (format!("all {all} or none"), "Give all chips to one container.")
            };
            let problem = format!(
                "{path} asks for {chips}, but on {} the device plugin gives a container {gives}.",
                accelerator.name
            );
            rulings.add(template.group, CODE.warning(&path, problem).with_fix(fix));
        }
    }
}
