//! What tpu-pod writes.

use std::sync::Arc;

use serde_json::{Value, json};
use slicegate::admission::AdmissionRequest;
use slicegate::context::{self, ContextSource, ListQuery};
use slicegate_harness::ray::env;
use slicegate_kit::context::Get;
use wasm_tests::{Answer, Subject, untimed};

use crate::fixtures::*;

const ENV: &str = "/spec/containers/0/env";
const TERMS: &str = "requiredDuringSchedulingIgnoredDuringExecution";

fn admit(pod: &Value) -> Answer {
    Subject::new("tpu-pod").create(pod)
}

fn torch_addresses(slice: &str, hosts: usize, devices: usize) -> String {
    let address = |n| format!("{slice}-{}.ray-headless:{}", n / devices, 8471 + n % devices);
    (0..hosts * devices).map(address).collect::<Vec<_>>().join(",")
}

fn worker() -> Value {
    group(4).indexed_pod(1, 2)
}

#[test]
fn a_multi_host_worker_gets_its_identity_and_peers() {
    let answer = admit(&worker());
    let pod = answer.admitted();
    assert_eq!(
        env_lines(pod, 0),
        [
            "RAY_PORT=6379",
            "TPU_WORKER_HOSTNAMES=tpu-1-0.ray-headless,tpu-1-1.ray-headless,tpu-1-2.ray-headless,tpu-1-3.ray-headless",
            "TPU_WORKER_ID=2",
            "TPU_NAME=tpu-1",
            "TPU_DEVICE_PLUGIN_HOST_IP",
            "TPU_DEVICE_PLUGIN_ADDR=$(TPU_DEVICE_PLUGIN_HOST_IP):2112",
            "TORCH_TPU_TOPOLOGY=4,4,1",
            &format!("TORCH_TPU_SLICEBUILDER_ADDRESSES={}", torch_addresses("tpu-1", 4, 4)),
        ]
    );
    let host_ip = &pod["spec"]["containers"][0]["env"][4]["valueFrom"];
    assert_eq!(host_ip["fieldRef"]["fieldPath"], "status.hostIP");
    assert_eq!([&pod["spec"]["hostname"], &pod["spec"]["subdomain"]], ["tpu-1-2", "ray-headless"]);
    let labels = &pod["metadata"]["labels"];
    assert_eq!([&labels["replicaIndex"], &labels["slicegate.io/host"]], ["tpu-1", "2"]);
    assert!(answer.warnings.is_empty() && pod["metadata"]["name"].is_null());
}

#[test]
fn a_single_host_worker_gets_no_hostname_peers_or_affinity() {
    let answer = admit(&group(1).indexed_pod(3, 0).without(ENV));
    let pod = answer.admitted();
    assert_eq!(env_lines(pod, 0)[..2], ["TPU_WORKER_ID=0", "TPU_NAME=tpu-3"]);
    assert_eq!(env_lines(pod, 0).len(), 6);
    assert!(["hostname", "subdomain", "affinity"].iter().all(|key| pod["spec"][key].is_null()));
}

#[test]
fn affinity_is_added_to_the_users_own() {
    let own = json!({"topologyKey": "zone", "labelSelector": {}});
    let preferred = json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1}]});
    let before = json!({"nodeAffinity": preferred, "podAntiAffinity": {TERMS: [own]}});
    let answer = admit(&worker().with("/spec/affinity", before));

    let is = |key: &str, operator: &str, value: &str| json!({"key": key, "operator": operator, "values": [value]});
    let term = |first: Value, second: Value| json!({"labelSelector": {"matchExpressions": [first, second]}, "topologyKey": "cloud.google.com/gke-nodepool"});
    let (key, cluster) = ("ray.io/worker-group-replica-name", "ray.io/cluster");
    let exists = |key: &str| json!({"key": key, "operator": "Exists"});
    let other_clusters = term(is(cluster, "NotIn", "ray"), exists("replicaIndex"));
    let elsewhere = |key: &str| {
        let others =
            is("kubernetes.io/metadata.name", "NotIn", "").with("/values", ["kube-system", "ml"]);
        (other_clusters.clone().with("/labelSelector/matchExpressions", [exists(key)])).with(
            "/namespaceSelector/matchExpressions",
            [others, exists("kubernetes.io/metadata.name")],
        )
    };
    let expected = json!({
        "nodeAffinity": preferred,
        "podAffinity": {TERMS: [term(is(key, "In", "tpu-abcd1"), is(cluster, "In", "ray"))]},
        "podAntiAffinity": {TERMS: [own, term(is(key, "NotIn", "tpu-abcd1"), is(cluster, "In", "ray")), other_clusters, elsewhere("replicaIndex"), elsewhere(key)]},
    });
    assert_eq!(answer.admitted()["spec"]["affinity"], expected);

    let unindexed = admit(&group(4).pod());
    let together = &unindexed.admitted()["spec"]["affinity"]["podAffinity"][TERMS][0];
    assert_eq!(together["labelSelector"]["matchExpressions"][0], is("replicaIndex", "In", "tpu-0"));
}

fn two_containers(accelerator: &str) -> Value {
    let container =
        |name| tpu_container(name, 2).with("/env", variables(&[("MEGASCALE_NUM_SLICES", "2")]));
    let containers = json!([container("a"), {"name": "logs"}, container("b")]);
    let pod = group(4).indexed_pod(1, 1).with("/spec/containers", containers);
    pod.with(ACCELERATOR, accelerator).with(TOPOLOGY, "2x2x2")
}

#[test]
fn on_tpu7x_each_container_is_a_worker() {
    let answer = admit(&two_containers("tpu7x"));
    assert_eq!(
        env_lines(answer.admitted(), 2)[1..8],
        [
            "MEGASCALE_SLICE_ID=1",
            "MEGASCALE_COORDINATOR_ADDRESS=tpu-0-0.ray-headless:8081",
            "MEGASCALE_PORT=8082",
            "TPU_WORKER_HOSTNAMES=tpu-1-0.ray-headless,tpu-1-1.ray-headless",
            "TPU_PROCESS_ADDRESSES=tpu-1-0.ray-headless:8471,tpu-1-0.ray-headless:8472,tpu-1-1.ray-headless:8471,tpu-1-1.ray-headless:8472",
            "TPU_PROCESS_PORT=8472",
            "TPU_WORKER_ID=3",
        ]
    );
    assert_eq!(env(&answer.object, "TPU_WORKER_ID"), Some("2"));
    assert_eq!(answer.object["spec"]["containers"][1], json!({"name": "logs"}));
}

#[test]
fn two_workers_on_a_lone_tpu7x_host_find_each_other() {
    let containers = json!([tpu_container("a", 2), tpu_container("b", 2)]);
    let pod = group(1).indexed_pod(0, 0).with("/spec/containers", containers);
    let answer = admit(&pod.with(ACCELERATOR, "tpu7x").with(TOPOLOGY, "2x2x1"));
    assert_eq!(
        env_lines(answer.admitted(), 1)[..3],
        [
            "TPU_PROCESS_ADDRESSES=localhost:8471,localhost:8472",
            "TPU_PROCESS_PORT=8472",
            "TPU_WORKER_ID=1",
        ]
    );
}

#[test]
fn elsewhere_containers_share_the_hosts_id_and_their_chips_add_up() {
    let answer = admit(&two_containers("tpu-v5p-slice"));
    assert_eq!(
        env_lines(answer.admitted(), 2)[2..6],
        [
            "MEGASCALE_COORDINATOR_ADDRESS=tpu-0-0.ray-headless",
            "MEGASCALE_PORT=8081",
            "TPU_WORKER_HOSTNAMES=tpu-1-0.ray-headless,tpu-1-1.ray-headless",
            "TPU_WORKER_ID=1",
        ]
    );
}

fn torch(pod: &Value) -> [Option<String>; 2] {
    let answer = admit(pod);
    ["TORCH_TPU_TOPOLOGY", "TORCH_TPU_SLICEBUILDER_ADDRESSES"]
        .map(|name| env(answer.admitted(), name).map(String::from))
}

#[test]
fn pytorch_gets_the_slices_shape_and_an_address_for_each_device() {
    let on = |accelerator: &str, topology: &str| {
        group(4).indexed_pod(1, 0).with(ACCELERATOR, accelerator).with(TOPOLOGY, topology)
    };
    let local = |devices| {
        (0..devices).map(|n| format!("localhost:{}", 8471 + n)).collect::<Vec<_>>().join(",")
    };
    let eight_chips = json!([tpu_container("c", 8)]);
    for (pod, topology, addresses) in [
        (on("tpu-v6e-slice", "2x4"), "2,4,1", torch_addresses("tpu-1", 2, 4)),
        (on("tpu-v6e-slice", "2x4").with("/spec/containers", eight_chips), "2,4,1", local(8)),
        (on("tpu-v5p-slice", "2x2x4"), "2,2,4", torch_addresses("tpu-1", 4, 4)),
        (on("tpu7x", "2x2x1"), "2,2,1,2", local(8)),
        (on("tpu7x", "2x2x2"), "2,2,2,2", torch_addresses("tpu-1", 2, 8)),
        (two_containers("tpu7x"), "2,2,2,2", torch_addresses("tpu-1", 2, 8)),
        (on("tpu-v6e-slice", "8x8").with(PART, "2x4"), "2,4,1", torch_addresses("tpu-1", 2, 4)),
    ] {
        assert_eq!(torch(&pod), [Some(topology.into()), Some(addresses)]);
    }
    let shapeless = on("tpu-v6e-slice", "8x8").with(STATED_HOSTS, "2");
    assert_eq!(torch(&shapeless), [None, Some(torch_addresses("tpu-1", 2, 4))]);
    let own = variables(&[("TORCH_TPU_TOPOLOGY", "a"), ("TORCH_TPU_SLICEBUILDER_ADDRESSES", "b")]);
    assert_eq!(torch(&worker().with(ENV, own)), [Some("a".into()), Some("b".into())]);
}

#[test]
fn a_slice_too_large_for_pytorchs_list_is_admitted_without_it() {
    let pod = worker().with(ACCELERATOR, "tpu7x").with(TOPOLOGY, "16x16x16");
    admit(&pod).assert_warned("gets no TORCH_TPU_SLICEBUILDER_ADDRESSES: for 1024 hosts");
    assert_eq!(torch(&pod), [Some("16,16,16,2".into()), None]);
    let own = pod.with(ENV, variables(&[("TORCH_TPU_SLICEBUILDER_ADDRESSES", "mine")]));
    assert_eq!(admit(&own).warnings, [""; 0]);
}

#[test]
fn an_empty_slice_count_is_no_multislice() {
    let answer = admit(&worker().with(ENV, variables(&[("MEGASCALE_NUM_SLICES", "")])));
    assert_eq!(env(answer.admitted(), "MEGASCALE_SLICE_ID"), None);
}

#[test]
fn the_users_values_stay() {
    let from_secret =
        json!({"name": "TPU_NAME", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}});
    let own = json!([from_secret, {"name": "TPU_WORKER_ID", "value": "7"}, {"name": "TPU_WORKER_HOSTNAMES", "value": "a,b"}]);
    let answer = admit(&worker().with(ENV, own.clone()));
    let after = answer.admitted().pointer(ENV).unwrap().as_array().unwrap();
    assert_eq!((json!(after[..3]), after.len()), (own, 7));
}

#[test]
fn placeholders_are_replaced_in_place() {
    let placeholders = variables(&[
        ("TPU_WORKER_ID", "0"),
        ("TPU_DEVICE_PLUGIN_ADDR", ""),
        ("TPU_PROCESS_ADDRESSES", "localhost:8471"),
        ("TPU_WORKER_HOSTNAMES", "localhost"),
        ("TPU_NAME", ""),
    ]);
    let pod = group(4).indexed_pod(0, 1).with(ACCELERATOR, "tpu7x").with(TOPOLOGY, "2x2x2");
    assert_eq!(
        env_lines(admit(&pod.with(ENV, placeholders)).admitted(), 0)[..7],
        [
            "TPU_WORKER_ID=1",
            "TPU_DEVICE_PLUGIN_HOST_IP",
            "TPU_DEVICE_PLUGIN_ADDR=$(TPU_DEVICE_PLUGIN_HOST_IP):2112",
            "TPU_PROCESS_ADDRESSES=tpu-0-0.ray-headless:8471,tpu-0-1.ray-headless:8471",
            "TPU_WORKER_HOSTNAMES=tpu-0-0.ray-headless,tpu-0-1.ray-headless",
            "TPU_NAME=tpu-0",
            "TPU_PROCESS_PORT=8471",
        ]
    );
}

#[test]
fn other_pods_are_left_alone_with_the_reason() {
    admit(&worker().with("/metadata/labels", json!({"app": "x"})))
        .assert_skipped("no ray.io/ label");
    let claims_devices = json!([{"name": "dra", "resources": {"claims": [{"name": "tpus"}]}}, tpu_container("none", "0")]);
    admit(&worker().with("/spec/containers", claims_devices))
        .assert_skipped("No container asks for google.com/tpu");
    Subject::new("tpu-pod").update(&worker(), &worker()).assert_skipped("Only a new pod");

    let answer = admit(&worker().with("/metadata/labels", json!({"ray.io/is-ray-node": "yes"})));
    answer.assert_warned("neither ray.io/cluster nor ray.io/group");
    assert!(!answer.changed);
}

#[test]
fn a_pod_that_cannot_work_is_denied_with_the_field_and_the_fix() {
    let chips =
        |amount: Value| worker().with("/spec/containers", json!([tpu_container("c", amount)]));
    for (pod, message) in [
        (
            worker().labelled("ray.io/group", Value::Null),
            r#"labels["ray.io/group"] is not set, though ray.io/cluster is"#,
        ),
        (
            worker().labelled("ray.io/cluster", ""),
            r#"labels["ray.io/cluster"] is not set, though ray.io/group is"#,
        ),
        (
            worker().labelled("ray.io/cluster", "a,b!=c"),
            r#""a,b!=c", which is not a valid label value"#,
        ),
        (worker().labelled("ray.io/cluster", "c".repeat(55)), "Name the cluster with at most 53"),
        (
            worker().labelled("ray.io/group", "TPU_group"),
            r#"hostname "TPU_group-1-3", which is not a DNS label"#,
        ),
        (
            worker().labelled("ray.io/replica-host-index", "-1"),
            r#""-1", which is not an index from 0"#,
        ),
        (
            worker().labelled("ray.io/replica-host-index", 1),
            "is the number 1, but must be a string. Put it in quotes.",
        ),
        (worker().without(TOPOLOGY), r#"gke-tpu-topology"] is not set, so the number of hosts"#),
        (
            worker().with(TOPOLOGY, "4 X 4"),
            "which matches no node, as GKE spells it 4x4. Write 4x4.",
        ),
        (worker().with(TOPOLOGY, "-4x-4"), "is not positive whole numbers"),
        (
            worker().with(TOPOLOGY, "512x512"),
            "so 65536 hosts at 4 per pod, past the limit of 16384 hosts",
        ),
        (
            worker().with(TOPOLOGY, "256x128"),
            "makes TPU_WORKER_HOSTNAMES 195519 bytes long for 8192 hosts",
        ),
        (
            chips(json!(8)).with(TOPOLOGY, "2x2"),
            "2x2 is 4 chips, fewer than the 8 that one pod asks for. Ask for 4 chips",
        ),
        (chips(json!("3")), "which 3 chips per pod do not divide"),
        (chips(json!("3500m")), r#"is "3500m", which is not a whole number of chips"#),
        (worker().with(STATED_HOSTS, "0"), "which is not a host count from 1 to 16384"),
        (worker().with(ENV, "A=b"), "spec.containers[0].env is a string, but must be a list."),
    ] {
        admit(&pod).assert_denied(message);
    }
}

#[test]
fn the_host_count_can_come_from_affinity_or_the_annotation() {
    let hosts = |pod: &Value| {
        env(admit(pod).admitted(), "TPU_WORKER_HOSTNAMES").unwrap().split(',').count()
    };
    let demanding = |topologies: &[&[&str]]| {
        let term = |values| json!({"matchExpressions": [{"key": "cloud.google.com/gke-tpu-topology", "operator": "In", "values": values}]});
        let terms: Value = topologies.iter().map(term).collect();
        worker()
            .without(TOPOLOGY)
            .with(&format!("/spec/affinity/nodeAffinity/{TERMS}/nodeSelectorTerms"), terms)
    };
    assert_eq!(hosts(&demanding(&[&["4x8"], &["4x8"]])), 8);
    admit(&demanding(&[&["4x8", "4x4"]])).assert_denied("is not set");
    admit(&demanding(&[&["4x8"], &["4x4"]])).assert_denied("is not set");
    assert_eq!(hosts(&worker().with(TOPOLOGY, "16x16").with(STATED_HOSTS, "3")), 3);
}

#[test]
fn every_spelling_of_the_chips_gives_the_same_hosts() {
    let tpu = |amount: Value| json!({"google.com/tpu": amount});
    for resources in [
        json!({"limits": tpu(json!(4))}),
        json!({"requests": tpu(json!("4000m"))}),
        json!({"limits": tpu(json!(4.0))}),
    ] {
        let answer = admit(&worker().with("/spec/containers/0/resources", resources));
        assert_eq!(env_lines(answer.admitted(), 0), env_lines(admit(&worker()).admitted(), 0));
    }
}

#[test]
fn what_is_overridden_or_out_of_range_gets_a_warning() {
    admit(&worker().with("/spec/subdomain", "mine"))
        .assert_warned(r#"spec.subdomain was "mine", and is now "ray-headless""#);
    admit(&group(4).indexed_pod(0, 4)).assert_warned("is 4, but the slice has only 4 hosts");
}

/// A cluster with no pods, whose gets all fail.
struct Flaky;

impl ContextSource for Flaky {
    fn get<'a>(&'a self, _: &'a Get) -> context::Answer<'a, Option<Value>> {
        Box::pin(async { Err("connection reset".into()) })
    }

    fn list<'a>(&'a self, _: &'a ListQuery) -> context::Answer<'a, String> {
        Box::pin(async { Ok(String::new()) })
    }

    fn can_i(&self, _: Value) -> context::Answer<'_, Value> {
        unreachable!("tpu-pod asks for no access review")
    }
}

#[test]
fn the_service_is_not_guessed_after_a_failed_read() {
    let policy =
        Subject::new("tpu-pod").settings(json!({"lookup": "confirm"})).policy(Arc::new(Flaky));
    let verdict =
        untimed(policy.evaluate(&AdmissionRequest::create(&group(4).pod(), "ml").unwrap()));
    let denial = verdict.denial.unwrap();
    assert!(
        denial.contains("could not get services in namespace \"ml\": connection reset"),
        "{denial}"
    );
}

#[test]
fn the_legacy_service_is_used_only_where_it_alone_exists() {
    let service = |name: &str| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "ml", "name": name}});
    let (current, legacy) = ("ray-headless", "ray-headless-worker-svc");
    let only_legacy = || Subject::new("tpu-pod").context([service(legacy)]);
    let unindexed = group(4).pod();
    for (subject, pod, expected) in [
        (only_legacy(), &unindexed, legacy),
        (only_legacy(), &worker(), current),
        (only_legacy().context([service(current)]), &unindexed, current),
        (only_legacy().may_read(&[("v1", "Pod")]), &unindexed, current),
        (only_legacy().settings(json!({"headlessService": "current"})), &unindexed, current),
        (Subject::new("tpu-pod").settings(json!({"headlessService": "legacy"})), &worker(), legacy),
    ] {
        assert_eq!(subject.create(pod).admitted()["spec"]["subdomain"], expected);
    }
    let long = "c".repeat(53);
    let answer = admit(&worker().labelled("ray.io/cluster", long.clone()));
    assert_eq!(answer.admitted()["spec"]["subdomain"], long + "-headless");
}

#[test]
fn wrong_settings_are_refused_by_name() {
    let error = |settings| Subject::new("tpu-pod").settings(settings).settings_error();
    assert!(
        error(json!({"lookUp": "fence"}))
            .ends_with("valid: unknown field `lookUp`, expected `lookup` or `headlessService`")
    );
    assert!(error(json!({"lookup": "cache"})).ends_with(
        "valid: lookup: unknown variant `cache`, expected one of `auto`, `confirm`, `fence`"
    ));
    assert_eq!(error(json!(["fence"])), "the settings of policy tpu-pod must be a map");
}
