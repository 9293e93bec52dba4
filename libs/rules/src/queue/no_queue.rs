//! A dynamic slice exists only once something has formed it.

use slicegate_kit::{Code, FieldPath};
use slicegate_tpu::keys::{KUEUE_QUEUE, TPU_SLICE};
use slicegate_tpu::provisioning::slice_request;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("no-queue");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template in subject.templates.iter().filter(|template| !template.is_leader) {
        let path = unformed(subject, template);
        let Some(path) =
            path.filter(|_| template.pod.generation().is_some_and(|it| it.has_dynamic_slices))
        else {
            continue;
        };
        let problem = format!(
            "{path} asks for a dynamic slice, but those are formed only for a workload that Kueue has queued."
        );
        let fix = format!("Add the label {KUEUE_QUEUE}, unless the namespace has a default queue.");
        rulings.add(template.group, CODE.warning(&path, problem).with_fix(fix));
    }
}

/// The slice annotation of a template that selects no pool, where nothing is seen to form the slice.
pub fn unformed(subject: &Subject, template: &TpuTemplate) -> Option<FieldPath> {
    let (_, path) = template.pod.annotated_topology().ok()??;
    let is_formed = !matches!(template.pod.topology(), Ok(None))
        || template.is_shapeless
        || template.group.has_slice_prefix
        || template.selects(TPU_SLICE)
        || template.group.exclusive.as_ref().is_some_and(|(label, _)| label == TPU_SLICE)
        || slice_request(subject.workload.object).is_some()
        || subject.workload.is_queued(template.group);
    (!is_formed).then_some(path)
}
