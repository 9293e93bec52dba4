//! Kubernetes refuses a pod whose request for a device is not its limit.

use slicegate_kit::Code;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("tpu-limit");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for TpuTemplate { group, pod, .. } in &subject.templates {
        for container in &pod.containers {
            let (limit, request) = match (container.limit, container.request) {
                (None, Some(request)) => ("there is no limit".into(), request),
                (Some(limit), Some(request)) if limit != request => {
                    (format!("the limit is {limit}"), request)
                }
                _ => continue,
            };
            let path = pod.chips_path(container.index, "requests");
            let problem =
                format!("{path} is {request}, but {limit}, so Kubernetes will refuse every pod.");
            let fix = format!(
                "Set the request and the limit to the same number, such as {}.",
                container.chips()
            );
            rulings.add(group, CODE.error(&path, problem).with_fix(fix));
        }
    }
}
