//! The resources that decide whether a TPU pod fits.

use serde_json::Value;
use slicegate_k8s::Quantity;
use slicegate_k8s::resources::requested;
use slicegate_tpu::keys::TPU_RESOURCE;

/// Amounts are in billionths, as [`Quantity::nanos`] gives them.
const ONE: i128 = 1_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Resources {
    pub chips: i128,
    pub cpu: i128,
    pub memory: i128,
    pub pods: i128,
}

pub(crate) fn amount(value: &Value) -> Option<i128> {
    Quantity::from_json(value).ok().map(Quantity::nanos)
}

/// The names in a list of resources, other than the chips, that a node has only if it says so.
pub(super) fn extended(list: &Value) -> impl Iterator<Item = String> {
    let all = list.as_object().into_iter().flatten().filter(|(_, it)| amount(it) > Some(0));
    let is_extended = |name: &&String| {
        *name != TPU_RESOURCE && (name.contains('/') || name.starts_with("hugepages-"))
    };
    all.map(|(name, _)| name).filter(is_extended).cloned()
}

impl Resources {
    pub fn read(get: impl Fn(&str) -> Option<i128>) -> Self {
        let [chips, cpu, memory, pods] =
            [TPU_RESOURCE, "cpu", "memory", "pods"].map(|name| get(name).unwrap_or(0));
        Self { chips, cpu, memory, pods }
    }

    /// What the scheduler sets aside for a pod or template.
    pub fn of_pod(pod: &Value) -> Self {
        Self { pods: ONE, ..Self::read(|name| Some(requested(&pod["spec"], name).nanos())) }
    }

    pub fn less(self, other: Self) -> Self {
        self.combine(other, i128::saturating_sub)
    }

    pub fn whole_chips(self) -> u64 {
        u64::try_from(self.chips / ONE).unwrap_or(0)
    }

    fn combine(self, other: Self, with: fn(i128, i128) -> i128) -> Self {
        Self {
            chips: with(self.chips, other.chips),
            cpu: with(self.cpu, other.cpu),
            memory: with(self.memory, other.memory),
            pods: with(self.pods, other.pods),
        }
    }
}

/// An amount of the named resource, as people write it.
pub(crate) fn shown(name: &str, amount: i128) -> String {
    let (unit, suffix) = match name.ends_with("memory") {
        true if amount >= ONE << 30 => (ONE << 30, "Gi"),
        true => (ONE << 20, "Mi"),
        false => (ONE, ""),
    };
    let hundredths = amount.max(0) / (unit / 100);
    let number = format!("{}.{:02}", hundredths / 100, hundredths % 100);
    format!("{}{suffix}", number.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_takes_its_containers_and_sidecars_or_its_largest_init_container() {
        let asks = |cpu: &str| json!({"resources": {"requests": {"cpu": cpu}}});
        let sidecar = json!({"restartPolicy": "Always", "resources": {"limits": {"cpu": "500m"}}});
        let cpu = |init: &str| {
            let spec = json!({
                "initContainers": [sidecar, asks(init)],
                "containers": [asks("1"), asks("2")],
                "overhead": {"cpu": "250m"},
            });
            shown("cpu", Resources::of_pod(&json!({"spec": spec})).cpu)
        };
        assert_eq!([cpu("1"), cpu("10")], ["3.75", "10.75"]);
        assert_eq!([shown("memory", (100 * ONE) << 30), shown("cpu", 0)], ["100Gi", "0"]);
    }
}
