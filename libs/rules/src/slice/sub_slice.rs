//! A part of a pool needs a pool, and cannot be larger than it.

use slicegate_kit::Finding;
use slicegate_tpu::TpuPod;
use slicegate_tpu::codes::SUB_SLICE as CODE;
use slicegate_tpu::keys::{COMPUTE_CLASS, HOSTS_OVERRIDE, KUEUE_QUEUE, TOPOLOGY};

use crate::queue::no_queue::unformed;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template @ TpuTemplate { group, pod, .. } in &subject.templates {
        let found = [
            pod.check_slice_annotation().err(),
            too_many_hosts(pod),
            without_pool(subject, template),
        ];
        rulings.extend(group, found.into_iter().flatten());
    }
}

fn too_many_hosts(pod: &TpuPod) -> Option<Finding> {
    let (hosts, (topology, _)) = (pod.stated_hosts().ok()??, pod.topology().ok()??);
    let chips =
        Some(pod.chips().saturating_mul(hosts.into())).filter(|chips| *chips > topology.chips())?;
    let path = pod.path.join("/metadata/annotations").key(HOSTS_OVERRIDE);
    let problem = format!(
        "{path} is {hosts}, which is {chips} chips, but topology {topology} has only {}.",
        topology.chips()
    );
    Some(CODE.warning(&path, problem).with_fix("Lower it, or use a larger topology."))
}

/// On hardware that has dynamic slices, that is `no-queue`.
fn without_pool(subject: &Subject, template: &TpuTemplate) -> Option<Finding> {
    let (path, pod) = (unformed(subject, template)?, &template.pod);
    let is_dynamic = pod.generation().is_some_and(|known| known.has_dynamic_slices);
    if is_dynamic || template.selects(COMPUTE_CLASS) || pod.is_placed_by_kueue() {
        return None;
    }
    let problem = format!(
        "{path} with no selector {TOPOLOGY} means a dynamic slice, but no Kueue queue is named, so nothing keeps \
         its hosts together."
    );
    Some(CODE.warning(&path, problem).with_fix(format!(
        "For a part of a pool, select the pool's topology. For a dynamic slice, add the label {KUEUE_QUEUE}, \
         unless a default queue applies."
    )))
}
