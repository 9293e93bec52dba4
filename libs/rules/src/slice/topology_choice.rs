//! An affinity that allows several topologies.

use slicegate_k8s::affinity::values_in;
use slicegate_kit::Code;
use slicegate_tpu::TpuPod;
use slicegate_tpu::keys::TOPOLOGY;
use std::collections::BTreeSet;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("topology-choice");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for TpuTemplate { group, pod, .. } in &subject.templates {
        let Some(values) = choices(pod) else { continue };
        let path = pod.path.join("/spec/affinity/nodeAffinity");
        let values: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
        let problem = format!(
            "{path} allows several values of {TOPOLOGY}: {}. GKE refuses a choice of topologies, and one count \
             of pods cannot fit them all.",
            values.join(", ")
        );
        rulings.add(
            group,
            CODE.warning(&path, problem).with_fix("Name one topology, in nodeSelector."),
        );
    }
}

pub fn choices<'a>(pod: &TpuPod<'a>) -> Option<BTreeSet<&'a str>> {
    let values: BTreeSet<_> =
        pod.node_terms().iter().filter_map(|term| values_in(term, TOPOLOGY)).flatten().collect();
    (values.len() > 1 && matches!(pod.node_label(TOPOLOGY), Ok(None))).then_some(values)
}
