//! The affinity of slices that are not one whole node pool.

use serde_json::{Value, json};
use slicegate_harness::ray::env;
use wasm_tests::{Answer, Subject};

use crate::fixtures::*;

const TERMS: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const POOL: &str = "cloud.google.com/gke-nodepool";
const HOST: &str = "cloud.google.com/gce-topology-host";
const SUBBLOCK: &str = "cloud.google.com/gce-topology-subblock";

/// A host of a part of a 4x8 pool.
fn part(topology: &str) -> Value {
    group(4).indexed_pod(0, 0).with(TOPOLOGY, "4x8").with(PART, topology)
}

/// A 4x8 pool in which two nodes share a host label and four a subblock, and another pool.
fn with_nodes() -> Subject {
    let node = |number: usize| {
        let mut labels = part("2x4")["spec"]["nodeSelector"].take();
        for (key, size) in [(POOL, 8), (SUBBLOCK, 4), (HOST, if number < 8 { 2 } else { 3 })] {
            labels[key] = format!("{}-{}", number / 8, number / size).into();
        }
        if number >= 8 {
            labels["cloud.google.com/gke-tpu-topology"] = "8x8".into();
        }
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("n{number}"), "labels": labels}})
    };
    Subject::new("tpu-pod").context((0..16).map(node))
}

/// The keys of the required affinity, and the distinct ones of the anti-affinity.
fn keys(answer: &Answer) -> [Vec<&str>; 2] {
    ["podAffinity", "podAntiAffinity"].map(|side| {
        let terms = answer.admitted()["spec"]["affinity"][side][TERMS].as_array();
        let mut keys: Vec<_> =
            terms.into_iter().flatten().map(|term| term["topologyKey"].as_str().unwrap()).collect();
        keys.dedup();
        keys
    })
}

#[test]
fn a_part_is_bounded_by_the_smallest_label_that_groups_its_hosts() {
    let by_affinity = json!([{"matchExpressions": [
        {"key": "cloud.google.com/gke-tpu-topology", "operator": "In", "values": ["4x8"]},
    ]}]);
    let node_terms = format!("/spec/affinity/nodeAffinity/{TERMS}/nodeSelectorTerms");
    let counted = |hosts: &str| part("2x4").without(PART).with(STATED_HOSTS, hosts);
    for (pod, key) in [
        (part("2x4"), HOST),
        (part("4x4"), SUBBLOCK),
        (part("4x8"), POOL),
        (counted("4"), SUBBLOCK),
        (counted("8").without(TOPOLOGY), POOL),
        (part("2x4").without(TOPOLOGY).with(&node_terms, by_affinity.clone()), HOST),
    ] {
        let answer = with_nodes().create(&pod);
        assert_eq!((keys(&answer), answer.warnings.len()), ([vec![key], vec![key]], 0));
        assert!(!with_nodes().create(&answer.object).changed);
    }
    // Only the other pool has groups of three.
    for pod in [counted("3"), counted("3").without(TOPOLOGY).with(&node_terms, by_affinity)] {
        with_nodes().create(&pod).assert_warned("groups exactly 3 of the 8 nodes that match");
    }
}

#[test]
fn a_node_that_the_pod_excludes_by_name_is_not_counted() {
    let not_n0 = json!([{"key": "metadata.name", "operator": "NotIn", "values": ["n0"]}]);
    let node_terms = format!("/spec/affinity/nodeAffinity/{TERMS}/nodeSelectorTerms");
    let whole = part("2x4").without(PART).with(STATED_HOSTS, "8").without(TOPOLOGY);
    let in_pool = whole.with("/spec/nodeSelector/cloud.google.com~1gke-nodepool", "0-0");
    assert!(with_nodes().create(&in_pool).warnings.is_empty());
    let pod = in_pool.with(&node_terms, json!([{"matchFields": not_n0}]));
    with_nodes().create(&pod).assert_warned("groups exactly 8 of the 7 nodes that match");
}

#[test]
fn the_users_own_key_wins_and_no_node_is_read() {
    let own = |key: &str| {
        let term = json!({"topologyKey": key, "labelSelector": {}});
        part("2x4").with(&format!("/spec/affinity/podAffinity/{TERMS}"), [term])
    };
    let rack = "cloud.google.com/gke-tpu-slice-2x4-id";
    let answer = with_nodes().may_read(&[]).create(&own(rack));
    assert_eq!((keys(&answer), answer.warnings.len()), ([vec![rack], vec![rack]], 0));
    for wider in ["topology.kubernetes.io/zone", POOL] {
        assert_eq!(keys(&with_nodes().create(&own(wider))), [vec![wider, HOST], vec![HOST]]);
    }
}

#[test]
fn without_a_label_a_part_stays_in_one_pool_and_repels_nobody() {
    for (subject, pod, cause) in [
        (Subject::new("tpu-pod"), part("2x4"), "The label is chosen in the cluster"),
        (with_nodes(), part("3x4"), "no topology label groups exactly 3"),
        (with_nodes().may_read(&[("v1", "Pod")]), part("2x4"), "Allow the webhook to list nodes"),
    ] {
        let answer = subject.create(&pod);
        answer.assert_warned(cause);
        assert_eq!(keys(&answer), [vec![POOL], vec![]]);
        assert!(!with_nodes().create(&answer.object).changed);
    }
}

#[test]
fn a_slice_that_kueue_places_gets_no_affinity() {
    let (pod, required) = (
        group(4).indexed_pod(0, 0),
        "/metadata/annotations/kueue.x-k8s.io~1podset-required-topology",
    );
    let dynamic = part("4x4x8").with(ACCELERATOR, "tpu7x");
    for (pod, hosts) in [
        (pod.clone().with(required, POOL), 4),
        (pod.with("/spec/schedulingGates", json!([{"name": "kueue.x-k8s.io/topology"}])), 4),
        (part("2x4").with(required, HOST), 2),
        (dynamic.clone().without(TOPOLOGY), 32),
        (dynamic.with(TOPOLOGY, "4x4x4").with(required, POOL), 32),
    ] {
        let answer = Subject::new("tpu-pod").may_read(&[]).create(&pod);
        let pod = answer.admitted();
        assert!(pod["spec"]["affinity"].is_null() && answer.warnings.is_empty(), "{pod}");
        assert_eq!(env(pod, "TPU_WORKER_HOSTNAMES").unwrap().split(',').count(), hosts);
    }
}

#[test]
fn a_part_that_its_pool_cannot_hold_is_denied() {
    with_nodes().create(&part("8x4")).assert_denied("is 8x4, which does not fit in the 4x8 of");
    with_nodes().create(&part("2x2x2")).assert_denied("it has 3 dimensions, not 2");
}

#[test]
fn the_device_plugins_label_of_the_parts_own_shape_comes_first() {
    for prefix in ["cloud.google.com/gke-tpu-slice", "cloud.google.com/gke-tpu-partition"] {
        let wired = format!("{prefix}-4x4-id");
        let nodes = (0..8).map(|number| {
            let mut labels = part("4x4")["spec"]["nodeSelector"].take();
            labels[SUBBLOCK] = (number / 4).to_string().into();
            labels[format!("{prefix}-2x8-id")] = (number / 4).to_string().into();
            labels[&wired] = (number % 2).to_string().into();
            json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("n{number}"), "labels": labels}})
        });
        assert_eq!(
            keys(&Subject::new("tpu-pod").context(nodes).create(&part("4x4"))),
            [[&wired]; 2]
        );
    }
}
