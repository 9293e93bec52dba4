//! A template that does not say which TPUs it is for.

use slicegate_kit::Code;
use slicegate_tpu::keys::{ACCELERATOR, COMPUTE_CLASS, TPU_SLICE};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("accelerator-missing");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template in subject.templates.iter().filter(|it| matches!(it.pod.accelerator(), Ok(None))) {
        // A class or a queue's flavor may name the hardware, and a Slice's nodes have only one kind.
        let is_named_elsewhere = [COMPUTE_CLASS, TPU_SLICE].iter().any(|key| template.selects(key))
            || subject.workload.is_queued(template.group);
        let why = if template.is_by_webhook() {
            "Ray's autoscaler needs it"
        } else if is_named_elsewhere {
            continue;
        } else {
            "GKE refuses a TPU pod without it"
        };
        let path = template.pod.selector_path(ACCELERATOR);
        let finding = CODE.warning(&path, format!("{path} is not set, and {why}."));
        rulings.add(template.group, finding.with_fix("Add it, such as tpu-v6e-slice."));
    }
}
