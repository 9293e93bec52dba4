//! A TPU host comes in one size.

use slicegate_k8s::resources::requested;
use slicegate_kit::{Code, Finding};

use crate::TpuPod;

const ONE: i128 = 1_000_000_000;

impl TpuPod<'_> {
    /// Denies, with `code`, a pod that asks for more CPUs or memory than its host can give.
    pub fn check_host_resources(&self, code: Code) -> Result<(), Finding> {
        let Some(known) = self.generation() else { return Ok(()) };
        let Some((_, cpus, gibibytes)) =
            known.machines.iter().find(|(chips, ..)| *chips == self.chips())
        else {
            return Ok(());
        };
        // The node keeps some for itself, so all of either is too much already.
        let sizes =
            [("cpu", *cpus, ONE, " CPUs"), ("memory", *gibibytes, ONE << 30, "Gi of memory")];
        let excess = sizes.into_iter().filter_map(|(name, has, unit, noun)| {
            let asked = requested(&self.object()["spec"], name).nanos() / unit;
            (asked >= i128::from(has)).then(|| format!("{asked}{noun} where it has {has}"))
        });
        let excess = excess.collect::<Vec<_>>().join(", and ");
        if excess.is_empty() {
            return Ok(());
        }
        let path = self.container_path(&self.containers[0]).key("resources");
        let machine = known.machine_type(self.chips());
        let problem = format!(
            "{path} makes the pod ask more of a {machine} host than it can give: {excess}."
        );
        let fix =
            "Ask for at most about nine tenths of the host, as the node keeps the rest for itself.";
        Err(code.error(&path, problem).with_fix(fix))
    }
}
