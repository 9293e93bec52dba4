//! What a template has from a running pod. KubeRay overwrites some of it, depending on its version.

use serde_json::Value;
use slicegate_kit::object::non_empty;
use slicegate_kit::{Code, FieldPath, Finding};
use slicegate_tpu::keys::{HOST, RAY_HOST_INDEX, RAY_REPLICA_INDEX, RAY_REPLICA_NAME, SLICE};
use slicegate_tpu::names::PEER_LISTS;

use crate::literal::{Literal, literals};
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("copied-from-pod");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::Inspection), check);

const LABELS: [&str; 5] = [RAY_REPLICA_INDEX, RAY_HOST_INDEX, RAY_REPLICA_NAME, SLICE, HOST];

fn check(subject: &Subject, rulings: &mut Rulings) {
    for TpuTemplate { group, pod, .. } in subject.slices() {
        rulings.extend(
            group,
            in_labels(&pod.object()["metadata"]["labels"], || pod.path.join("/metadata/labels")),
        );
        rulings.extend(group, in_labels(&group.spec["labels"], || group.path.key("labels")));
        // Other lists are the user's own, and may well hold for every slice.
        let lists = PEER_LISTS.into_iter().flat_map(|name| literals(pod, name));
        for Literal { path, name, .. } in
            lists.filter(|list| starts_with_our_hostname(list.value, &group.name))
        {
            let problem =
                format!("{path} sets the {name} of one slice, which every slice would get.");
            rulings.add(
                group,
                CODE.warning(&path, problem).with_fix("Remove it, and each slice gets its own."),
            );
        }
    }
}

fn starts_with_our_hostname(list: &str, group: &str) -> bool {
    let numbers = list.strip_prefix(group).and_then(|rest| rest.split_once('.'));
    let replica = numbers.and_then(|(numbers, _)| numbers.strip_prefix('-')?.strip_suffix("-0"));
    replica.is_some_and(|replica| replica.parse::<u32>().is_ok())
}

fn in_labels(labels: &Value, path: impl Fn() -> FieldPath) -> Option<Finding> {
    let found: Vec<_> =
        LABELS.into_iter().filter(|key| non_empty(&labels[*key]).is_some()).collect();
    let path = found.first().map(|_| path())?;
    let problem = format!(
        "{path} gives every worker the place of one pod, so they may all get the same worker ID."
    );
    Some(CODE.warning(&path, problem).with_fix(format!("Remove {}.", found.join(", "))))
}
