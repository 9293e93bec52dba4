//! A TPU worker is ready only once all its peers have joined.

use slicegate_kit::Code;
use slicegate_workloads::facts::StartGate;

use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("start-order");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::AllPods), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for (slices, _) in subject.multi_host() {
        let Some(StartGate { path, value, other_value, is_probed: true }) =
            &slices.group.start_gate
        else {
            continue;
        };
        let problem = format!(
            "{path} is {value}, so the other hosts are made only once the first passes its readiness probe, while it \
             may be waiting for them."
        );
        let key = path.segments().last().unwrap_or_default();
        rulings.add(
            slices.group,
            CODE.warning(path, problem).with_fix(format!("Set {key}: {other_value}.")),
        );
    }
}
