//! A snapshot that has followed changes is the snapshot of what is left.

use std::collections::BTreeMap;

use rand::prelude::*;
use serde_json::Value;
use slicegate_doctor::{Coverage, LiveSnapshot, Settings, Snapshot, dump, examine};
use slicegate_harness::documents;

const OF_CLUSTER: [&str; 6] = [
    "Node",
    "Namespace",
    "Slice",
    "ClusterQueue",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

/// Its objects as an API server would send them, by kind, namespace and name.
fn objects_of(example: &slicegate_codes::Example) -> Vec<([String; 3], Value)> {
    let all = example
        .files
        .iter()
        .filter(|it| it.name == "example.yaml")
        .flat_map(|it| documents(&it.text));
    let objects =
        all.filter(|it| it["kind"] != "Coverage").enumerate().filter_map(|(number, mut object)| {
            let kind = object["kind"].as_str()?.to_owned();
            let text = |key: &str| object["metadata"][key].as_str().map(String::from);
            let name = text("name").unwrap_or(format!("unnamed-{number}"));
            let namespace = (!OF_CLUSTER.contains(&&*kind))
                .then(|| text("namespace").unwrap_or("default".into()));
            object["metadata"]["name"] = name.as_str().into();
            object["metadata"]["namespace"] = namespace.clone().into();
            object["metadata"]["uid"] = name.as_str().into();
            Some(([kind, namespace.unwrap_or_default(), name], dump::trim(object, None)?))
        });
    objects.collect()
}

#[test]
fn for_the_example_of_each_cause_in_any_order_of_changes() {
    let (mut random, settings, mut faults) = (StdRng::seed_from_u64(1), Settings::default(), 0);
    let pages = slicegate_codes::names().map(|code| slicegate_codes::page(code).unwrap());
    for page in pages.filter(|page| page.is_doctors) {
        let (wrong, right) = (objects_of(&page.wrong), objects_of(&page.right));
        let mut coverage = Coverage { time: Some(4_000_000_000), ..Coverage::default() };
        wrong.iter().chain(&right).for_each(|([kind, ..], _)| coverage.add(kind, None));
        let (mut live, mut held, mut last) = (LiveSnapshot::default(), BTreeMap::new(), None);
        let mut steps: Vec<_> =
            right.iter().chain(&wrong).flat_map(|it| [(it, true), (it, false)]).collect();
        steps.shuffle(&mut random);
        for ((key @ [kind, namespace, name], object), is_put) in
            steps.into_iter().chain(wrong.iter().map(|it| (it, true)))
        {
            let matters = if is_put {
                held.insert(key, object);
                live.put(object.clone())
            } else {
                held.remove(key);
                live.remove(kind, namespace, name)
            };
            let mut anew = Snapshot::default();
            held.values()
                .copied()
                .cloned()
                .chain([coverage.to_object()])
                .for_each(|it| anew.add(it));
            let report = examine(live.covering(coverage.clone()), &settings);
            assert_eq!(report, examine(&anew, &settings), "{} after {key:?}", page.code);
            assert!(
                matters || last.as_ref().is_none_or(|last| *last == report),
                "{}: {key:?} matters",
                page.code
            );
            last = Some(report);
        }
        faults += last.map_or(0, |report| report.findings.len());
    }
    assert!(faults > 30, "the examples gave only {faults} faults");
}
