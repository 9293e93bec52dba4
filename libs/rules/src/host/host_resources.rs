//! A TPU host comes in one size.

use slicegate_k8s::resources::requested;
use slicegate_kit::Code;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("host-resources");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

const ONE: i128 = 1_000_000_000;

fn check(subject: &Subject, rulings: &mut Rulings) {
    for TpuTemplate { group, pod, .. } in &subject.templates {
        let Some(known) = pod.generation() else { continue };
        let Some((_, cpus, gibibytes)) =
            known.machines.iter().find(|(chips, ..)| *chips == pod.chips())
        else {
            continue;
        };
        // The node keeps some for itself, so all of either is too much already.
        let sizes =
            [("cpu", *cpus, ONE, " CPUs"), ("memory", *gibibytes, ONE << 30, "Gi of memory")];
        let excess = sizes.into_iter().filter_map(|(name, has, unit, noun)| {
            let asked = requested(&pod.object()["spec"], name).nanos() / unit;
            (asked >= i128::from(has)).then(|| format!("{asked}{noun} where it has {has}"))
        });
        let excess = excess.collect::<Vec<_>>().join(", and ");
        if !excess.is_empty() {
            let (path, machine) = (
                pod.container_path(&pod.containers[0]).key("resources"),
                known.machine_type(pod.chips()),
            );
            let problem = format!(
                "{path} makes the pod ask more of a {machine} host than it can give: {excess}."
            );
            let fix = "Ask for at most about nine tenths of the host, as the node keeps the rest for itself.";
            rulings.add(group, CODE.warning(&path, problem).with_fix(fix));
        }
    }
}
