//! A template that leaves its shape to a ComputeClass is judged as if it selected each of the class's.
//! The class is another object, which can change, so this never denies.

use slicegate_kit::{Finding, Severity};
use slicegate_tpu::class::{ClassShape, ComputeClass, selected_by};
use slicegate_tpu::codes::TOPOLOGY_MISSING;
use slicegate_tpu::keys::COMPUTE_CLASS;
use slicegate_workloads::{Group, Workload};

use crate::rulings::Rulings;
use crate::subject::Surroundings;

/// The rulings of `judge`, and what the shapes of the templates' classes add to them.
pub fn with_classes(
    mut workload: Workload,
    around: &Surroundings,
    judge: &dyn Fn(&Workload) -> Rulings,
) -> Rulings {
    let mut rulings = judge(&workload);
    let mut classes: Vec<ComputeClass> = Vec::new();
    for template in workload.groups.iter().flat_map(Group::templates) {
        if selected_by(&template.pod).is_some_and(|name| classes.iter().all(|it| it.name != name)) {
            classes.extend(ComputeClass::of(&template.pod, around.context));
        }
    }
    for class in &classes {
        let is_its = |group: &Group| selected_by(&group.template.pod) == Some(&class.name);
        let written = workload.groups.clone();
        if class.only_shape().is_some() {
            written
                .iter()
                .filter(|it| is_its(it))
                .for_each(|it| rulings.withdraw(it, &TOPOLOGY_MISSING));
        }
        for shape in &class.shapes {
            let templates = workload
                .groups
                .iter_mut()
                .flat_map(|it| [Some(&mut it.template), it.leader.as_mut()]);
            for template in
                templates.flatten().filter(|it| selected_by(&it.pod) == Some(&class.name))
            {
                template.pod = std::borrow::Cow::Owned(shape.given_to(&template.pod));
            }
            rulings.add_new(judge(&workload), |finding| because_of(class, shape, finding));
            workload.groups.clone_from(&written);
        }
    }
    rulings
}

fn because_of(class: &ComputeClass, shape: &ClassShape, mut finding: Finding) -> Finding {
    let ClassShape { accelerator, topology, .. } = shape;
    let certainty = if class.only_shape().is_some() { "gives" } else { "may give" };
    finding.problem +=
        &format!(" The ComputeClass {:?} {certainty} {accelerator} {topology}.", class.name);
    // The selectors that the rules saw are not in the user's file.
    if let Some((selector, _)) = finding.path.pointer().split_once("/nodeSelector/") {
        finding.path =
            slicegate_kit::FieldPath::new(selector).key("nodeSelector").key(COMPUTE_CLASS);
    }
    Finding { mend: None, severity: Severity::Warning, ..finding }.withheld()
}
