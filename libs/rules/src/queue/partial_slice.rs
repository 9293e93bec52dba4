//! A slice runs whole or not at all.

use slicegate_kit::object::annotation;
use slicegate_kit::{Code, FieldPath, Finding};
use slicegate_tpu::count;
use slicegate_tpu::keys::KUEUE_SLICE_SIZE as SLICE_SIZE;
use slicegate_workloads::Group;

use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("partial-slice");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::AllPods), check);

pub const MIN_PARALLELISM: &str = "kueue.x-k8s.io/job-min-parallelism";

fn check(subject: &Subject, rulings: &mut Rulings) {
    for (slices, hosts) in subject.multi_host() {
        rulings.extend(
            slices.group,
            [fewer_pods(subject, hosts), slice_size(slices.group, hosts)].into_iter().flatten(),
        );
    }
}

fn fewer_pods(subject: &Subject, hosts: u32) -> Option<Finding> {
    let least = annotation(subject.workload.object, MIN_PARALLELISM)?
        .parse()
        .ok()
        .filter(|least: &u32| *least < hosts)?;
    let path = FieldPath::new("/metadata/annotations").key(MIN_PARALLELISM);
    let problem = format!(
        "{path} is {least}, so Kueue may admit only a part of a slice of {hosts} hosts, which then hangs."
    );
    Some(CODE.warning(&path, problem).with_fix("Remove it."))
}

fn slice_size(group: &Group, hosts: u32) -> Option<Finding> {
    let size: u64 = annotation(&group.template.pod, SLICE_SIZE)?.parse().ok()?;
    // Kueue counts all pods of a template together, but each led group alone.
    let counts = match &group.led {
        Some(spec) => {
            [spec.members(), spec.size.value.saturating_sub(spec.has_own_leader().into())]
                .map(u64::from)
        }
        None => [u64::from(group.slices.value) * u64::from(group.pods.value); 2],
    };
    let fault = if !counts.iter().any(|pods| pods.is_multiple_of(size)) {
        format!(
            "does not divide the {}, so Kueue leaves some of them gated",
            count(counts[0], "pod")
        )
    } else if group.led.is_none() && size < hosts.into() && !spans_pools(group) {
        format!("lets Kueue split a slice of {hosts} hosts over nodes that are not wired together")
    } else {
        return None;
    };
    let path = group.template.path.join("/metadata/annotations").key(SLICE_SIZE);
    let finding = CODE.warning(&path, format!("{path} is {size}, which {fault}."));
    Some(finding.with_fix(format!("Set it to {hosts}, the hosts of a slice.")))
}

/// A dynamic slice is placed one pool at a time, and wired together afterwards.
fn spans_pools(group: &Group) -> bool {
    group
        .template
        .tpu()
        .is_ok_and(|pod| pod.is_some_and(|pod| !matches!(pod.annotated_topology(), Ok(None))))
}
