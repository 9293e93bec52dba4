//! A part of a pool needs a pool, and cannot be larger than it.

use slicegate_kit::Finding;
use slicegate_tpu::codes::SUB_SLICE as CODE;
use slicegate_tpu::keys::{COMPUTE_CLASS, HOSTS_OVERRIDE, KUEUE_QUEUE, TOPOLOGY};
use slicegate_tpu::{TpuPod, catalog};

use crate::queue::no_queue::unformed;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template @ TpuTemplate { group, pod, .. } in &subject.templates {
        let found = [
            pod.check_slice_annotation().err().or_else(|| unknown_part(pod)),
            too_many_hosts(pod),
            without_pool(subject, template),
        ];
        rulings.extend(group, found.into_iter().flatten());
    }
}

fn unknown_part(pod: &TpuPod) -> Option<Finding> {
    let ((own, path), (pool, _)) = (pod.annotated_topology().ok()??, pod.topology().ok()??);
    (own.chips() < pool.chips() && !catalog::is_part(&own)).then(|| {
        let problem = format!(
            "{path} is {own}, and GKE's device plugin has no such part of a pool. The workers would wait for all of {pool}."
        );
        CODE.warning(&path, problem).with_fix("Use a shape that the accelerator has as a whole slice, up to 16x16 or 4x4x4.")
    })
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
