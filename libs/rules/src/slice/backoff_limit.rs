//! The workers of a multislice job do not take back a peer that has restarted.

use slicegate_kit::Code;

use super::multislice_unsupported::jobs;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("backoff-limit");
pub const RULE: Rule = Rule::new(CODE, Effect::Advice, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for slices in
        jobs(subject).into_iter().flatten().filter(|slices| slices.several_hosts().is_some())
    {
        let job = slices
            .group
            .job
            .as_ref()
            .filter(|job| job.backoff_limit.value > 0 && !job.restarts_together);
        let Some(limit) = job.map(|job| &job.backoff_limit) else { continue };
        let problem = format!(
            "{} is {}, so a failed pod comes back alone, while the other slices hang. GKE supports multislice only \
             with 0.",
            limit.path,
            limit.found()
        );
        let fix = "Set backoffLimit: 0, and restart all Jobs with the JobSet's failurePolicy.maxRestarts. If the \
                   Jobs are independent, ignore this.";
        rulings.add(slices.group, CODE.warning(&limit.path, problem).with_fix(fix));
    }
}
