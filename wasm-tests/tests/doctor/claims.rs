//! Pods that claim their chips are slices like any other.

use serde_json::{Value, json};
use slicegate_tpu::keys::{ACCELERATOR_COUNT, DRA_NODE, NODE_POOL};
use wasm_tests::Edit;
use wasm_tests::workloads::{jobset, v6e};

use crate::support::{piped, stream};

#[test]
fn their_slices_are_counted_on_nodes_that_offer_no_chips_and_a_spread_one_is_stuck() {
    let claiming = |pod: Value| {
        let claims = json!([{"name": "tpus", "resourceClaimTemplateName": "tpus"}]);
        pod.with("/spec/resourceClaims", claims)
            .with("/spec/containers/0/resources", json!({"claims": [{"name": "tpus"}]}))
    };
    let report = |pools: [&str; 4]| {
        let planned = piped(jobset(v6e()).to_string(), &["plan", "-ojson"]).entries();
        let pods = planned
            .into_iter()
            .map(|mut it| it["object"].take())
            .filter(|it| it["kind"] == "Pod")
            .zip(pools)
            .enumerate();
        let placed = pods.flat_map(|(host, (pod, pool))| {
            let (name, mut labels) = (format!("host-{host}"), pod["spec"]["nodeSelector"].clone());
            json_patch::merge(&mut labels, &json!({NODE_POOL: pool, DRA_NODE: "true", ACCELERATOR_COUNT: "4"}));
            let status = json!({"allocatable": {"cpu": "180", "pods": "110"}});
            let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status});
            [node, claiming(pod).with("/metadata/name", name.as_str()).with("/spec/nodeName", name)]
        });
        let objects: Vec<_> = placed.chain([jobset(claiming(v6e()))]).collect();
        piped(stream(&objects), &["doctor", "-oreport"]).json()
    };
    let well = report(["a"; 4]);
    let row = ["state", "hosts", "running", "chips"].map(|key| well["slices"][0][key].clone());
    assert_eq!(
        (json!(row), &well["chips"]["idle"]),
        (json!(["running", 4, 4, 16]), &json!(0)),
        "{well:#}"
    );
    assert_eq!(report(["a", "a", "b", "b"])["findings"][0]["code"], "slice-spans-pools");
}
