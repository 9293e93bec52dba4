//! What a pod asks of a node, counted as Kubernetes' scheduler counts it.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Map, Value};
use slicegate_kit::Quantity;
use slicegate_kit::object::items;

const NANOS_PER_UNIT: i128 = 1_000_000_000;

/// The `resources` of a pod's entry in a TaskResource.
pub fn of_pod(spec: &Value) -> Value {
    let sides = ["requests", "limits"].into_iter().filter_map(|side| {
        let amounts = total(spec, side).into_iter();
        let texts: Map<_, _> =
            amounts.map(|(name, sum)| (name.into(), sum.to_string().into())).collect();
        (!texts.is_empty()).then(|| (side.to_owned(), Value::Object(texts)))
    });
    Value::Object(sides.collect())
}

type Amounts<'a> = BTreeMap<&'a str, Amount>;

fn total<'a>(spec: &'a Value, side: &str) -> Amounts<'a> {
    // Init containers run one by one, each beside the sidecars that started before it.
    let (mut running, mut peak) = (Amounts::new(), Amounts::new());
    for container in items(&spec["initContainers"]) {
        let mut during = running.clone();
        add(&mut during, amounts(&container["resources"][side]));
        raise(&mut peak, &during);
        if container["restartPolicy"] == "Always" {
            running = during;
        }
    }
    for container in items(&spec["containers"]) {
        add(&mut running, amounts(&container["resources"][side]));
    }
    raise(&mut running, &peak);
    running.extend(amounts(&spec["resources"][side]));

    let mut overhead = amounts(&spec["overhead"]);
    if side == "limits" {
        // No limit plus an overhead is still no limit.
        overhead.retain(|name, _| running.get(name).is_some_and(|limit| limit.nanos != 0));
    }
    add(&mut running, overhead);
    running
}

fn amounts(list: &Value) -> Amounts<'_> {
    let entries = list.as_object().into_iter().flatten();
    entries.filter_map(|(name, value)| Some((name.as_str(), Amount::read(value)?))).collect()
}

fn add<'a>(sums: &mut Amounts<'a>, more: Amounts<'a>) {
    for (name, amount) in more {
        let sum = sums.entry(name).or_default();
        sum.binary = if sum.nanos == 0 { amount.binary } else { sum.binary };
        sum.nanos = sum.nanos.saturating_add(amount.nanos);
    }
}

fn raise<'a>(amounts: &mut Amounts<'a>, floor: &Amounts<'a>) {
    for (name, least) in floor {
        let amount = amounts.entry(name).or_default();
        if least.nanos > amount.nanos {
            *amount = *least;
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Amount {
    nanos: i128,
    /// Written with a suffix such as `Mi`. A sum is written like its first term.
    binary: bool,
}

impl Amount {
    fn read(value: &Value) -> Option<Self> {
        let binary = value.as_str().is_some_and(|text| text.ends_with('i'));
        Some(Self { nanos: Quantity::from_json(value).ok()?.nanos(), binary })
    }
}

impl fmt::Display for Amount {
    /// A whole number with the largest suffix that loses nothing.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut number, step, mut suffixes): (_, _, &[&str]) = match self.nanos {
            0 => return f.write_str("0"),
            nanos if self.binary && nanos % NANOS_PER_UNIT == 0 => {
                (nanos / NANOS_PER_UNIT, 1024, &["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])
            }
            nanos => (nanos, 1000, &["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]),
        };
        while number % step == 0 && suffixes.len() > 1 {
            (number, suffixes) = (number / step, &suffixes[1..]);
        }
        write!(f, "{number}{}", suffixes[0])
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn asks(resource: &str, amount: &str) -> Value {
        json!({"resources": {"requests": {resource: amount}}})
    }

    #[test]
    fn sums_are_written_as_kubernetes_writes_them() {
        for (first, second, sum) in [
            ("250m", "1", "1250m"),
            ("500m", "1500m", "2"),
            ("1Gi", "512Mi", "1536Mi"),
            ("1Gi", "1G", "2073741824"),
            ("0", "1Ki", "1Ki"),
            ("1Ki", "1m", "1024001m"),
            ("600", "400", "1k"),
            ("0", "0", "0"),
        ] {
            let spec = json!({"containers": [asks("x", first), asks("x", second)]});
            assert_eq!(of_pod(&spec), json!({"requests": {"x": sum}}));
        }
    }

    #[test]
    fn an_init_container_counts_beside_the_sidecars_before_it() {
        let mut sidecar = asks("cpu", "1");
        sidecar["restartPolicy"] = json!("Always");
        let cpu = |init: [&Value; 2], main: &str| {
            let spec = json!({"initContainers": init, "containers": [asks("cpu", main)]});
            of_pod(&spec)["requests"]["cpu"].clone()
        };
        assert_eq!(cpu([&sidecar, &asks("cpu", "4")], "2"), "5");
        assert_eq!(cpu([&asks("cpu", "4"), &sidecar], "2"), "4");
        assert_eq!(cpu([&asks("cpu", "4"), &sidecar], "6"), "7");
    }

    #[test]
    fn pod_level_resources_win_and_overhead_adds_no_limit() {
        let spec = json!({
            "containers": [{"resources": {"requests": {"cpu": "1"}, "limits": {"memory": "1Gi"}}}],
            "resources": {"requests": {"cpu": "3"}},
            "overhead": {"cpu": "100m", "memory": "64Mi"},
        });
        let expected =
            json!({"requests": {"cpu": "3100m", "memory": "64Mi"}, "limits": {"memory": "1088Mi"}});
        assert_eq!(of_pod(&spec), expected);
        assert_eq!(of_pod(&json!({"containers": [{}]})), json!({}));
    }
}
