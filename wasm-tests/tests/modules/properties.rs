//! No object is damaged. `Subject` also checks on every call that the patch, applied to the input,
//! gives the object that the module returns to Kubewarden.

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use serde_json::{Value, json};
use wasm_tests::Subject;

use crate::fixtures::*;

const UNKNOWN: &str = "x-future/~field";

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(|number| json!([number])),
        "\\PC{0,6}[\"\\\\\n]?".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            proptest::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            proptest::collection::btree_map("[a~/]{0,2}", inner, 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn workers() -> impl Strategy<Value = Value> {
    let env = vec![
        ("TPU_DEVICE_PLUGIN_ADDR", ""),
        ("TPU_DEVICE_PLUGIN_HOST_IP", ""),
        ("TPU_WORKER_ID", "0"),
        ("TPU_WORKER_HOSTNAMES", "localhost"),
        ("TPU_NAME", "mine"),
        ("MEGASCALE_NUM_SLICES", "2"),
        ("OTHER", "$(A)"),
    ];
    let parts = (
        select(vec![1, 4]),
        any::<Option<Index>>(),
        any::<bool>(),
        subsequence(env, 0..=7).prop_shuffle(),
    );
    parts.prop_map(|(hosts, index, is_7x, env)| {
        let pod = index.map_or_else(
            || group(hosts).pod(),
            |index| group(hosts).indexed_pod(2, index.index(hosts)),
        );
        let pod = pod.with("/spec/containers/0/env", variables(&env));
        if is_7x { pod.with(ACCELERATOR, "tpu7x") } else { pod }
    })
}

/// Every place in the object, as a JSON Pointer.
fn places(value: &Value, at: &str) -> Vec<String> {
    let below: Vec<(String, &Value)> = match value {
        Value::Object(map) => map
            .iter()
            .map(|(key, value)| (key.replace('~', "~0").replace('/', "~1"), value))
            .collect(),
        Value::Array(list) => {
            list.iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect()
        }
        _ => Vec::new(),
    };
    below
        .into_iter()
        .flat_map(|(key, value)| places(value, &format!("{at}/{key}")))
        .chain([at.into()])
        .collect()
}

fn cases() -> impl Strategy<Value = (&'static str, Value, Value)> {
    let lookup = select(vec!["confirm", "fence"]);
    prop_oneof![
        3 => (lookup, workers()).prop_map(|(lookup, pod)| ("tpu-pod", json!({"lookup": lookup}), pod)),
        1 => Just(("job-key", json!({"forceOnDemand": true, "locationHint": "cell"}), job())),
    ]
}

#[test]
fn unknown_fields_survive_and_a_second_pass_changes_nothing() {
    let result =
        runner(60).run(&(cases(), any_json()), |((policy, settings, mut object), extra)| {
            let maps = places(&object, "").into_iter().filter(|place| !place.contains("/env/"));
            let maps: Vec<String> =
                maps.filter(|place| object.pointer(place).unwrap().is_object()).collect();
            for place in &maps {
                object.pointer_mut(place).unwrap()[UNKNOWN] = extra.clone();
            }
            let subject = Subject::new(policy).settings(settings);
            let first = subject.create(&object);
            prop_assert!(first.changed, "{:?}", first.message);
            for place in &maps {
                prop_assert_eq!(
                    &first.object.pointer(place).unwrap()[UNKNOWN],
                    &extra,
                    "at {}",
                    place
                );
            }
            // An API server stores no label but text, and Kubewarden hangs on a list that has one.
            let stored = first.object.clone().labelled(UNKNOWN, Value::Null);
            let second = subject.context([stored]).create(&first.object);
            prop_assert!(
                second.allowed && !second.changed && second.warnings.is_empty(),
                "{:?}",
                second
            );
            Ok(())
        });
    result.unwrap();
}

#[test]
fn a_value_of_any_type_in_any_place_gets_a_judgement_and_no_crash() {
    let cluster = Just(("ray-topology", json!({}), group(4).resource("RayCluster", 1)));
    let strategy = (prop_oneof![cases(), cluster], any::<Index>(), any_json());
    let result = runner(250).run(&strategy, |((policy, settings, mut object), place, junk)| {
        let mut places = places(&object, "");
        places.retain(|place| place.starts_with("/spec") || place.starts_with("/metadata"));
        *object.pointer_mut(place.get::<String>(&places)).unwrap() = junk;
        let message =
            Subject::new(policy).settings(settings).create(&object).message.unwrap_or_default();
        prop_assert!(!message.starts_with("policy "), "{}", message);
        Ok(())
    });
    result.unwrap();
}
