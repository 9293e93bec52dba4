//! Selectors that no nodes can meet together.

use slicegate_kit::{Code, Finding};
use slicegate_tpu::keys::{NODE_POOL, RESERVATION_NAME, SPOT};
use slicegate_tpu::{Bounds, catalog, count};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

pub const CODE: Code = Code::new("selector-conflict");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

const MACHINE_TYPE: &str = "node.kubernetes.io/instance-type";

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template in &subject.templates {
        let found = [spot_and_reserved(template), other_machine(template), one_pool(template)];
        rulings.extend(template.group, found.into_iter().flatten());
    }
}

fn spot_and_reserved(template: &TpuTemplate) -> Option<Finding> {
    let (_, path) = template.pod.node_label(SPOT).ok()?.filter(|(value, _)| *value == "true")?;
    let problem = format!(
        "{path} asks for spot nodes, and {RESERVATION_NAME} for reserved ones. No node is both."
    );
    template
        .selects(RESERVATION_NAME)
        .then(|| CODE.warning(&path, problem).with_fix("Remove one of the two."))
}

fn other_machine(TpuTemplate { pod, .. }: &TpuTemplate) -> Option<Finding> {
    let (machine, path) = pod.node_label(MACHINE_TYPE).ok()??;
    let ((its, chips), own) = (catalog::of_machine_type(machine)?, pod.generation()?);
    (its.name != own.name || chips != pod.chips()).then(|| {
        let problem = format!(
            "{path} is {machine}, which has {} of {}, but the pod asks for {} of {}.",
            count(chips, "chip"),
            its.name,
            pod.chips(),
            own.name
        );
        CODE.warning(&path, problem)
            .with_fix("Remove it: the accelerator and the topology choose the machine.")
    })
}

/// A pool of several hosts is one slice, and cannot grow.
fn one_pool(template: &TpuTemplate) -> Option<Finding> {
    let (_, path) = template.pod.node_label(NODE_POOL).ok()??;
    let slices = template.layout().slices;
    let is_whole =
        template.hosts > Some(1) && template.pod.bounds() == Bounds::Pool && !template.is_leader;
    (is_whole && slices > 1).then(|| {
        let problem = format!("{path} sends {slices} slices to one node pool, which holds one.");
        CODE.warning(&path, problem)
            .with_fix("Remove it, or select by a label that several pools have.")
    })
}
