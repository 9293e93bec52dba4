//! What a pod asks of a node, counted as Kubernetes' scheduler counts it.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use slicegate_kit::object::items;

use crate::Quantity;

/// An amount, unless it is absent or unreadable.
pub fn amount(value: &Value) -> Option<Quantity> {
    Quantity::from_json(value).ok()
}

/// What the scheduler sets aside of one resource, for the `spec` of a pod or template. As the API
/// server has it, a limit stands in for an absent request.
pub fn requested(spec: &Value, name: &str) -> Quantity {
    let stated = |resources: &Value, side: &str| amount(&resources[side][name]);
    let own = stated(&spec["resources"], "requests")
        .or_else(|| {
            of_containers(spec, |it| stated(it, "requests").or_else(|| stated(it, "limits")))
        })
        .or_else(|| stated(&spec["resources"], "limits"));
    own.unwrap_or_default().plus(amount(&spec["overhead"][name]).unwrap_or_default())
}

/// The resources that the `spec` of a pod or template names, some more than once.
pub fn names(spec: &Value) -> impl Iterator<Item = &str> {
    let holders =
        items(&spec["initContainers"]).iter().chain(items(&spec["containers"])).chain([spec]);
    let lists = holders.flat_map(|it| [&it["resources"]["requests"], &it["resources"]["limits"]]);
    lists.filter_map(Value::as_object).flat_map(Map::keys).map(String::as_str)
}

/// The most that the containers take at one time, where `read` finds an amount in a container's
/// `resources`. `None` if it finds none.
pub fn of_containers(spec: &Value, read: impl Fn(&Value) -> Option<Quantity>) -> Option<Quantity> {
    let with = |running: Option<Quantity>, container: &Value| {
        running.into_iter().chain(read(&container["resources"])).reduce(Quantity::plus)
    };
    // Init containers run one by one, each beside the sidecars that started before it.
    let (mut sidecars, mut peak) = (None, None);
    for container in items(&spec["initContainers"]) {
        let during = with(sidecars, container);
        peak = during.max(peak);
        if container["restartPolicy"] == "Always" {
            sidecars = during;
        }
    }
    peak.max(items(&spec["containers"]).iter().fold(sidecars, with))
}

/// The `requests` and `limits` of a whole pod, of every resource that it names.
pub fn of_pod(spec: &Value) -> Value {
    let sides = ["requests", "limits"].into_iter().filter_map(|side| {
        let containers = items(&spec["initContainers"]).iter().chain(items(&spec["containers"]));
        let lists = containers.chain([spec]).map(|holder| &holder["resources"][side]);
        let names: BTreeSet<_> = lists
            .chain([&spec["overhead"]])
            .filter_map(Value::as_object)
            .flat_map(Map::keys)
            .collect();
        let totals: Map<_, _> = names
            .into_iter()
            .filter_map(|name| Some((name.clone(), total(spec, side, name)?.to_string().into())))
            .collect();
        (!totals.is_empty()).then(|| (side.to_owned(), Value::Object(totals)))
    });
    Value::Object(sides.collect())
}

fn total(spec: &Value, side: &str, name: &str) -> Option<Quantity> {
    let stated = |resources: &Value| amount(&resources[side][name]);
    let own = stated(&spec["resources"]).or_else(|| of_containers(spec, stated));
    // No limit plus an overhead is still no limit.
    let has_overhead = side == "requests" || own.is_some_and(|limit| limit.nanos() != 0);
    let overhead = amount(&spec["overhead"][name]).filter(|_| has_overhead);
    own.into_iter().chain(overhead).reduce(Quantity::plus)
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
    fn a_limit_stands_in_for_an_absent_request() {
        let limited = json!({"resources": {"limits": {"cpu": "2"}}});
        let spec = json!({"containers": [limited, asks("cpu", "1")], "overhead": {"cpu": "250m"}});
        assert_eq!(requested(&spec, "cpu").to_string(), "3250m");
        assert_eq!(requested(&limited, "cpu").to_string(), "2");
        assert_eq!(requested(&spec, "memory"), Quantity::default());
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
