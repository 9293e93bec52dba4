//! It denies where the source of IDs is known to leave the template's value in place.

use slicegate_kit::Code;
use slicegate_tpu::env::WORKER_ID;
use slicegate_workloads::IdSource;

use crate::literal::literals;
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("fixed-worker-id");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::WorkerIds), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    // A pod on its own may have any ID.
    for (slices, hosts) in subject.multi_host().filter(|(slices, _)| !slices.group.is_bare_pod()) {
        for literal in literals(&slices.pod, WORKER_ID) {
            let by_all = || literal.shared(CODE, &format!("all {hosts} hosts of a slice"));
            let finding = match slices.group.ids {
                IdSource::RayWebhook if literal.is_stand_in => continue,
                IdSource::RayWebhook => by_all(),
                IdSource::LeaderWorkerSet => match sharing(slices) {
                    0 | 1 => continue,
                    pods => slices.unless_self_managed(
                        literal.shared(CODE, &format!("{pods} pods of a slice")),
                    ),
                },
                IdSource::Gke => by_all().into_warning(),
                IdSource::User => by_all()
                    .with_fix("Take it from the pod's index, with a fieldRef.")
                    .into_warning(),
            };
            rulings.add(slices.group, finding);
        }
    }
}

/// The pods of a slice that come from the group's own template, and not from a leader's.
pub fn sharing(slices: &TpuTemplate) -> u32 {
    let group = slices.group;
    let has_subgroups = group.led.as_ref().is_some_and(|spec| spec.subgroup_size.is_some());
    group.pods.value.saturating_sub(u32::from(group.leader.is_some() && !has_subgroups))
}
