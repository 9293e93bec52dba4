//! A key that nothing reads, because of a slip in it or because it is in the wrong map.

use serde_json::Value;
use slicegate_kit::{Code, FieldPath, Finding};
use slicegate_tpu::keys::KUEUE_QUEUE;
use slicegate_tpu::meant_key;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("misplaced-key");
pub const RULE: Rule = Rule::new(CODE, Effect::Advice, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let object = subject.workload.object;
    let is_queued = subject.workload.groups.iter().any(|group| subject.workload.is_queued(group));
    for template in &subject.templates {
        rulings
            .extend(template.group, in_maps(template.pod.object(), &template.pod.path, is_queued));
    }
    if !subject.workload.groups.iter().any(|group| group.is_bare_pod()) {
        in_maps(object, &FieldPath::default(), is_queued)
            .into_iter()
            .for_each(|it| rulings.add_to_workload(it));
    }
}

fn in_maps(object: &Value, at: &FieldPath, is_queued: bool) -> Vec<Finding> {
    let mut found = Vec::new();
    for [outer, inner] in
        [["metadata", "labels"], ["metadata", "annotations"], ["spec", "nodeSelector"]]
    {
        let Some(map) = object[outer][inner].as_object() else { continue };
        for key in map.keys() {
            let (problem, fix) = match meant_key(key).filter(|meant| !map.contains_key(*meant)) {
                Some(meant) => ("is a key that nothing reads", format!("Write {meant}.")),
                None if key == KUEUE_QUEUE && inner != "labels" && !is_queued => (
                    "names a queue where Kueue does not look",
                    "Move it to the workload's labels.".into(),
                ),
                None => continue,
            };
            let path = at.key(outer).key(inner).key(key);
            found.push(CODE.warning(&path, format!("{path} {problem}.")).with_fix(fix));
        }
    }
    found
}
