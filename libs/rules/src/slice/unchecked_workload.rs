//! A workload whose pods are described by another object, which cannot be read. There is then
//! nothing to put to the other rules.

use serde_json::Value;
use slicegate_kit::Code;
use slicegate_kit::code::SKIPPED;
use slicegate_workloads::facts::Reference;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;

pub const UNCHECKED_WORKLOAD: Code = Code::new("unchecked-workload");
pub const RULE: Rule = Rule::new(UNCHECKED_WORKLOAD, Effect::Advice, |_, _| ());

pub fn of(
    object: &Value,
    Reference { path, noun, name, cause, is_for_tpus }: &Reference,
) -> Rulings {
    let kind = object["kind"].as_str().unwrap_or_default();
    let mut rulings =
        Rulings::from(Some(SKIPPED.note(format!("The {kind}'s {noun} cannot be read."))));
    if *is_for_tpus {
        let cause = cause
            .as_ref()
            .map_or_else(|| "was not found".into(), |it| format!("cannot be read ({it})"));
        let problem = format!(
            "{path} names the {noun} {name:?}, which {cause}, so the slices of this {kind} were not checked."
        );
        let fix = format!("Offline, add the {noun} to the input, or give it with --context.");
        rulings.add_to_workload(UNCHECKED_WORKLOAD.warning(path, problem).with_fix(fix));
    }
    rulings
}
