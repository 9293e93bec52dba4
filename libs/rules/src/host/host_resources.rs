//! A TPU host comes in one size.

use slicegate_kit::{Code, Finding};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("host-resources");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for TpuTemplate { group, pod, .. } in &subject.templates {
        rulings.extend(group, pod.check_host_resources(CODE).err().map(Finding::into_warning));
    }
}
