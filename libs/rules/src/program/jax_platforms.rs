//! JAX computes on the first platform of its list.

use slicegate_kit::Code;
use slicegate_workloads::program::{JAX_PLATFORMS, script_sets};

use super::command::{container, has_variable};
use crate::literal::literals;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("jax-platforms");
/// The program may choose in its code.
pub const RULE: Rule = Rule::new(CODE, Effect::Advice, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template in &subject.templates {
        let mut containers = template.pod.containers.iter().map(|it| container(template, it).0);
        // Beside PyTorch, JAX is kept off the chips on purpose.
        if containers.any(|it| has_variable(it, "PJRT_DEVICE") || script_sets(it, JAX_PLATFORMS)) {
            continue;
        }
        for literal in literals(&template.pod, JAX_PLATFORMS) {
            let (first, path) =
                (literal.value.split(',').next().unwrap_or_default().trim(), &literal.path);
            if ["cpu", "cuda", "gpu", "rocm"].contains(&first) {
                let problem = format!(
                    "{path} starts {JAX_PLATFORMS} with {first}, so JAX leaves the pod's chips idle."
                );
                rulings.add(
                    template.group,
                    CODE.warning(path, problem).with_fix("Set it to tpu,cpu, or remove it."),
                );
            }
        }
    }
}
