//! Most often the name of the resource is misspelled.

use serde_json::Value;
use slicegate_kit::Code;
use slicegate_kit::object::items;
use slicegate_tpu::keys::{ACCELERATOR, TOPOLOGY, TPU_RESOURCE};
use slicegate_tpu::requests_tpu;
use slicegate_workloads::{Group, IdSource, Joining};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("no-chips");
pub const RULE: Rule = Rule::for_chipless(CODE, Effect::Crashes, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for group in subject.workload.groups.iter().filter(|group| is_meant_for_chips(subject, group)) {
        let path = group.template.path.join("/spec/containers");
        let problem = format!(
            "{path} asks for no {TPU_RESOURCE}, though {} selects TPU nodes, so its pods get no chips and no \
             worker IDs.",
            group.title()
        );
        let fix =
            format!("Add {TPU_RESOURCE}, spelled just so, to the container's resources.limits.");
        rulings.add(group, CODE.warning(&path, problem).with_fix(fix));
    }
}

fn is_meant_for_chips(subject: &Subject, group: &Group) -> bool {
    let spec = &group.template.pod["spec"];
    let containers = items(&spec["containers"]);
    let selects_tpus =
        [ACCELERATOR, TOPOLOGY].iter().any(|key| !spec["nodeSelector"][key].is_null());
    // Claimed devices need no request.
    let is_chipless =
        !requests_tpu(&group.template.pod) && items(&spec["resourceClaims"]).is_empty();
    if !selects_tpus || !is_chipless || containers.is_empty() {
        return false;
    }
    // A head or a proxy may sit on the workers' nodes, and so may a Deployment that pulls images.
    let is_for_workers = match group.ids {
        IdSource::RayWebhook => true,
        _ => subject.workload.kind.peers != Joining::Apart && !subject.has_chips(),
    };
    is_for_workers || containers.iter().any(has_near_miss)
}

fn has_near_miss(container: &Value) -> bool {
    let sides =
        ["limits", "requests"].iter().filter_map(|side| container["resources"][side].as_object());
    sides.flatten().any(|(name, _)| name != TPU_RESOURCE && name.to_lowercase().contains("tpu"))
}
