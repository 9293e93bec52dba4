//! Kueue places all replicas of a template as one set of pods.

use slicegate_kit::Code;
use slicegate_kit::object::annotation;
use slicegate_tpu::keys::{KUEUE_REQUIRED_TOPOLOGY as REQUIRED, NODE_POOL};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("queue-topology");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    // Each group of a led kind is a set of its own.
    for (slices, hosts) in subject.multi_host().filter(|(it, _)| it.group.led.is_none()) {
        let (pod, replicas) = (&slices.pod, slices.group.slices.value);
        let fills_pool =
            matches!((pod.annotated_topology(), pod.stated_hosts()), (Ok(None), Ok(None)));
        if replicas > 1 && fills_pool && annotation(pod.object(), REQUIRED) == Some(NODE_POOL) {
            let path = pod.path.join("/metadata/annotations").key(REQUIRED);
            let problem = format!(
                "{path} makes Kueue look for one node pool that holds all {replicas} slices, and a pool holds one."
            );
            let fix = format!(
                "In its place, set kueue.x-k8s.io/podset-slice-required-topology to {NODE_POOL}, and \
                 kueue.x-k8s.io/podset-slice-size to \"{hosts}\"."
            );
            rulings.add(slices.group, CODE.warning(&path, problem).with_fix(fix));
        }
    }
}
