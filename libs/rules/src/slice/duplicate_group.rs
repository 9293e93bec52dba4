//! Jobs, pods and slices are named after their group.

use slicegate_kit::Code;
use std::collections::BTreeMap;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("duplicate-group");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let mut first_of_name = BTreeMap::new();
    for group in &subject.workload.groups {
        let Some(path) = &group.name_path else { continue };
        let first = *first_of_name.entry(&group.name).or_insert(path);
        if first != path {
            let problem = format!(
                "{path} is {:?}, as is {first}, so their pods cannot be told apart.",
                group.name
            );
            rulings.add(group, CODE.error(path, problem).with_fix("Give each its own name."));
        }
    }
}
