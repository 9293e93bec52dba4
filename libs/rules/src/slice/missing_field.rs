//! KubeRay's CRDs take a group without containers. For other kinds the API server refuses one.

use slicegate_kit::object::items;
use slicegate_tpu::keys::{ACCELERATOR, TOPOLOGY};
use slicegate_workloads::codes::MISSING_FIELD as CODE;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

pub const RULE: Rule = Rule::for_chipless(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let Some(cluster) = &subject.workload.cluster else { return };
    let workers = subject.workload.groups.iter().filter(|group| !group.is_head);
    let head = Some(&cluster.head).filter(|head| !head.template.pod.is_null());
    for group in workers.chain(head) {
        let spec = &group.template.pod["spec"];
        let selects_tpus =
            [ACCELERATOR, TOPOLOGY].iter().any(|key| !spec["nodeSelector"][key].is_null());
        if items(&spec["containers"]).is_empty() && (selects_tpus || subject.has_chips()) {
            let path = group.template.path.join("/spec/containers");
            let problem = format!("{path} is empty, so {} can make no pod.", group.title());
            rulings.add(group, CODE.error(&path, problem).with_fix("Add the Ray container."));
        }
    }
}
