//! The claim is another object, so this never denies, and quotes nothing of it.

use slicegate_kit::Code;
use slicegate_workloads::TpuClaim;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Claimed, Subject};

const CODE: Code = Code::new("tpu-claim");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for Claimed { group, claim, topology, host_sizes, hosts } in &subject.claimed {
        let TpuClaim { path, kind, name, .. } = claim;
        if claim.chips.is_some_and(|chips| !host_sizes.contains(&chips)) {
            let sizes: Vec<_> = host_sizes.iter().map(u64::to_string).collect();
            let problem = format!(
                "{path} claims other than the {} chips of a host, through the {kind} {name:?}. A claim for a \
                 part of a host is scheduled, and then fails on the node.",
                sizes.join(" or ")
            );
            rulings.add(group, CODE.warning(path, problem).with_fix("Use allocationMode: All."));
        }
        let pods = u64::from(group.slices.value) * u64::from(group.pods.value);
        if claim.is_shared && pods > 1 && (*hosts > Some(1) || topology.is_none()) {
            let problem = format!(
                "{path} makes {pods} pods share the {kind} {name:?}, which holds the chips of one host."
            );
            let fix = "Use resourceClaimTemplateName, so that each pod gets its own.";
            rulings.add(group, CODE.warning(path, problem).with_fix(fix));
        }
    }
}
