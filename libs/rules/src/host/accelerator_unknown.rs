//! The catalog may be behind GKE, so this never denies.

use slicegate_kit::Code;
use slicegate_tpu::{catalog, is_placeholder};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("accelerator-unknown");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for TpuTemplate { group, pod, .. } in &subject.templates {
        let Ok(Some((name, path))) = pod.accelerator() else { continue };
        if catalog::find(name).is_some() || is_placeholder(name) {
            continue;
        }
        let fix = match catalog::nearest(name) {
            Some(nearest) => format!("Did you mean {}?", nearest.name),
            None => "If it is new hardware, ignore this.".into(),
        };
        let problem = format!("{path} is {name:?}, which is not a known accelerator.");
        rulings.add(group, CODE.warning(&path, problem).with_fix(fix));
    }
}
