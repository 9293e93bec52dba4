//! The catalog may be behind GKE, so this never denies.

use slicegate_kit::{Code, FieldPath};
use slicegate_tpu::{Topology, catalog};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("topology-unknown");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template in &subject.templates {
        let Some((accelerator, topology, path)) = pool_shape(template) else { continue };
        if let Err(rule) = accelerator.host_sizes_for(&topology) {
            let problem = format!(
                "{path} is {topology}, which is not a known shape of {}: {rule}.",
                accelerator.name
            );
            rulings.add(
                template.group,
                CODE.warning(&path, problem).with_fix("Check that GKE offers it."),
            );
        }
    }
}

/// `None` also for a topology that cannot be read or filled, which is denied elsewhere.
pub fn pool_shape(
    template: &TpuTemplate,
) -> Option<(&'static catalog::Accelerator, Topology, FieldPath)> {
    let pod = template.hosts.map(|_| &template.pod)?;
    let accelerator = catalog::find(pod.accelerator().ok()??.0)?;
    let (topology, path) = pod.topology().ok()?.or_else(|| pod.slice_topology().ok()?)?;
    Some((accelerator, topology, path))
}
