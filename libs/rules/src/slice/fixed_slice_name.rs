//! Ray tells slices apart by `TPU_NAME`. No other kind reads it.

use slicegate_kit::Code;
use slicegate_tpu::env::SLICE_NAME;

use crate::literal::literals;
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("fixed-slice-name");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::Inspection), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for slices in subject.slices().filter(|slices| slices.group.most_slices() > 1) {
        let shared = literals(&slices.pod, SLICE_NAME).into_iter();
        rulings.extend(
            slices.group,
            shared.map(|it| it.shared(CODE, "all slices of the group").into_warning()),
        );
    }
}
