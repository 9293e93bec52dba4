//! What the policies would say of the live workloads.

use slicegate_kit::{Code, Finding};

use crate::case::Case;
use crate::cause::Cause;
use crate::codes::WOULD_BE_DENIED;
use crate::slice::Slice;
use crate::snapshot::Key;

/// These deny only what cannot work. What a limit denies may run well.
const HARDWARE_POLICIES: [&str; 2] = ["ray-topology", "workload-topology"];

pub(crate) fn check<'a>(key: &Key, (policy, finding): &(String, Finding)) -> Cause<'a> {
    let message = format!("{policy} would deny {key}: {}", finding.problem);
    Cause::new(code(finding), &[], message, finding.fix.clone().unwrap_or_default())
}

/// The denial that a stuck slice's other faults follow from.
pub(super) fn cause(case: &Case, slice: &Slice) -> Option<Code> {
    let workload = slice.workload;
    let owners = case.snapshot.lineage(workload.key);
    let denials = owners.filter_map(|key| case.snapshot.denials.get(key)).flatten();
    let mut denials = denials.filter(|(policy, _)| HARDWARE_POLICIES.contains(&policy.as_str()));
    // A RayJob has its groups below another field than its RayCluster has, in the same order.
    let is_of_another_group = |finding: &Finding| {
        let others = workload.groups.iter().filter(|group| group.model.name != slice.group_name);
        let mut tails =
            others.filter_map(|group| group.model.path.pointer().strip_prefix("/spec/"));
        tails.any(|tail| format!("{}/", finding.path.pointer()).contains(&format!("/{tail}/")))
    };
    denials.find(|(_, finding)| !is_of_another_group(finding)).map(|(_, finding)| code(finding))
}

fn code(finding: &Finding) -> Code {
    finding.code.clone().unwrap_or(WOULD_BE_DENIED)
}
