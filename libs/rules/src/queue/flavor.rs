//! Kueue gives a flavor's node labels to the pods that it admits, so they are judged as selectors.

use serde_json::{Value, json};
use slicegate_kit::context::MemoryContext;
use slicegate_kit::{FieldPath, Finding, Mend};
use slicegate_tpu::keys::{ACCELERATOR, TOPOLOGY, TPU_RESOURCE};

use crate::book::check_other;
use crate::placement::selector_conflict::CODE as SELECTOR_CONFLICT;
use crate::subject::Surroundings;

/// A flavor may leave the rest of the hardware to the pods, so only what it states is judged.
pub fn check_flavor(flavor: &Value) -> Vec<Finding> {
    let (labels, place) = (&flavor["spec"]["nodeLabels"], FieldPath::new("/spec/nodeLabels"));
    let is_for_tpus = [ACCELERATOR, TOPOLOGY].iter().any(|key| labels[key].is_string());
    let container = json!({"resources": {"limits": {TPU_RESOURCE: 1}}});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": {"nodeSelector": labels, "containers": [container]}});
    let context = MemoryContext::default();
    let rulings =
        is_for_tpus.then(|| check_other(&pod, &Surroundings::new("", &context)).into_vec());
    let findings = rulings.into_iter().flatten().filter_map(|ruling| {
        let finding = ruling.finding;
        let path = place.join(finding.path.pointer().strip_prefix("/spec/nodeSelector")?);
        // The chips of the made-up pod say nothing of the flavor.
        let is_of_label = finding.code != Some(SELECTOR_CONFLICT);
        flavor.pointer(path.pointer()).filter(|it| it.is_string() && is_of_label)?;
        let mend = finding.mend.clone().and_then(|mend| match *mend {
            Mend::Set { mut values, .. } if values.len() == 1 => {
                Some(Mend::set(&path, values.pop()?.1).into())
            }
            _ => None,
        });
        let problem = finding.problem.replace("spec.nodeSelector", "spec.nodeLabels");
        Some(Finding { path, problem, mend, ..finding }.into_warning())
    });
    findings.collect()
}
