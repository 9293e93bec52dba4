use std::sync::LazyLock;

use serde_json::{Value, json};
use slicegate_kit::FieldPath;

use super::keys::*;
use super::*;
use crate::keys::*;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// Four hosts of v6e, with `selectors` added, and `spec` over the rest.
fn pod(selectors: Value, spec: Value) -> Value {
    let mut pod = json!({"metadata": {"labels": {"app": "train"}}, "spec": spec});
    pod["spec"]["containers"] = json!([{"resources": {"limits": {TPU_RESOURCE: 4}}}]);
    pod["spec"]["nodeSelector"] = json!({ACCELERATOR: "tpu-v6e-slice", TOPOLOGY: "4x4"});
    for (key, value) in selectors.as_object().unwrap() {
        pod["spec"]["nodeSelector"][key] = value.clone();
    }
    pod
}

fn selecting(selectors: Value) -> Value {
    pod(selectors, json!({}))
}

fn annotated(key: &str, value: &str) -> Value {
    let mut pod = selecting(json!({}));
    pod["metadata"]["annotations"][key] = value.into();
    pod
}

/// Each term is one expression.
fn with_terms(terms: &[(&str, &str, &[&str])]) -> Value {
    let terms = terms.iter().map(|(key, operator, values)| {
        let list = if *key == "metadata.name" { "matchFields" } else { "matchExpressions" };
        json!({list: [{"key": key, "operator": operator, "values": values}]})
    });
    let required = json!({"nodeSelectorTerms": terms.collect::<Value>()});
    pod(json!({}), json!({"affinity": {"nodeAffinity": {REQUIRED: required}}}))
}

fn near(app: &str, key: &str) -> Value {
    let term = json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key});
    pod(json!({}), json!({"affinity": {"podAffinity": {REQUIRED: [term]}}}))
}

fn ask<'a>(pod: &'a Value, zone: Option<&'a str>) -> Result<NodePool<'a>, Box<NoPool>> {
    static OWNER: LazyLock<Owner> = LazyLock::new(|| {
        let [namespace, jobset, job, key] =
            ["default", "train", "train-w-0", "abc"].map(String::from);
        Owner { namespace, jobset, job, key }
    });
    static ROOT: LazyLock<FieldPath> = LazyLock::new(FieldPath::default);
    let job = Job { owner: &OWNER, kind: "job", is_indexed: true, pod, path: &ROOT };
    Ok(pool_for(
        &job,
        Site { zone, copied_labels: &[], service_accounts: None, force_on_demand: false },
    )?)
}

fn pool(pod: &Value) -> Result<NodePool<'_>, Box<NoPool>> {
    ask(pod, Some("us-east5-b"))
}

#[test]
fn a_pod_that_fits_gets_its_pool() {
    for pod in [
        selecting(
            json!({"kubernetes.io/os": "linux", "iam.gke.io/gke-metadata-server-enabled": "true"}),
        ),
        selecting(
            json!({ACCELERATOR_COUNT: "4", "node.kubernetes.io/instance-type": "ct6e-standard-4t"}),
        ),
        selecting(json!({ZONE: "us-east5-b", "topology.kubernetes.io/region": "us-east5"})),
        selecting(json!({NODE_POOL: "train-abc", PROVISIONING_MODEL: "standard"})),
        selecting(json!({"team": "a", "node-restriction.kubernetes.io/team": "a"})),
        with_terms(&[(ZONE, "In", &["us-east5-a", "us-east5-b"])]),
        with_terms(&[(ZONE, "In", &["europe-west4-a"]), (SPOT, "DoesNotExist", &[])]),
        with_terms(&[(ACCELERATOR_COUNT, "Gt", &["1"])]),
        with_terms(&[("broken", "NotIn", &["true"])]),
        with_terms(&[("metadata.name", "NotIn", &["bad-node"])]),
        near("train", NODE_POOL),
        near("database", ZONE),
        annotated(EXCLUSIVE_TOPOLOGY, TOPOLOGY_BLOCK),
    ] {
        assert_eq!(pool(&pod).map(|pool| pool.hosts), Ok(4), "{pod}");
    }
}

#[test]
fn a_pod_that_might_not_fit_gets_none_and_is_told_why() {
    let spread = json!([{"topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule"}]);
    for (pod, why) in [
        (selecting(json!({"kubernetes.io/arch": "arm64"})), r#"nodes would have "amd64""#),
        (
            selecting(json!({ACCELERATOR_COUNT: "8"})),
            r#"is "8", but the pool's nodes would have "4""#,
        ),
        (selecting(json!({"topology.gke.io/zone": "us-east5-a"})), "made in us-east5-b"),
        (selecting(json!({SPOT: "false"})), "would lack that label"),
        (selecting(json!({"node-role.kubernetes.io/tpu": ""})), "GKE takes it from no one"),
        (selecting(json!({HOSTNAME: "node-1"})), "have no names yet"),
        (selecting(json!({TOPOLOGY_BLOCK: "b"})), "GKE decides that label"),
        (selecting(json!({SPOT: "true", RESERVATION_NAME: "r"})), "a pool cannot be both"),
        (selecting(json!({SPOT: "true", PROVISIONING_MODEL: "standard"})), r#"would have "spot""#),
        (
            selecting(json!({RESERVATION_BLOCK: "b"})),
            "not select cloud.google.com/reservation-name",
        ),
        (selecting(json!({RESERVATION_NAME: "r", RESERVATION_SUBBLOCK: "s"})), "above it"),
        (selecting(json!({RESERVATION_NAME: "r", RESERVATION_AFFINITY: "any"})), "specific"),
        (selecting(json!({TOPOLOGY: "2x2", PLACEMENT_POLICY: "p"})), "one host has no placement"),
        (with_terms(&[("team", "In", &["a", "b"])]), "Put the label in nodeSelector"),
        (with_terms(&[(NODE_POOL, "In", &["a"]), (SPOT, "Exists", &[])]), r#"In ["a"], but"#),
        (with_terms(&[(ZONE, "NotIn", &["us-east5-b"])]), "made in us-east5-b"),
        (with_terms(&[("metadata.name", "In", &["node-1"])]), "have no names yet"),
        (with_terms(&[(ZONE, "Near", &[])]), "matches no node"),
        (near("database", HOSTNAME), "a new pool has none"),
        (near("train", "rack"), r#"topologyKey is "rack", but"#),
        (annotated(EXCLUSIVE_TOPOLOGY, "rack"), r#"is "rack", but"#),
        (self::pod(json!({}), json!({"topologySpreadConstraints": spread})), r#"is "rack", but"#),
    ] {
        let refusal = *pool(&pod).unwrap_err();
        assert!(matches!(refusal, NoPool::Unfit(_)) && refusal.text().contains(why), "{refusal:?}");
    }
}

#[test]
fn nodes_of_other_controllers_are_left_to_them() {
    for (pod, whose) in [
        (selecting(json!({COMPUTE_CLASS: "tpus"})), "a compute class"),
        (selecting(json!({FLEX_START: "true"})), "flex-start"),
        (with_terms(&[(FLEX_START, "In", &["true"])]), "flex-start"),
        (selecting(json!({QUEUED: "true"})), "queued provisioning"),
        (annotated(PROVISIONING_REQUEST[0], "request"), "queued provisioning"),
        (selecting(json!({TPU_SLICE: "slice-0"})), "a Slice"),
        (annotated(SLICE_TOPOLOGY, "2x4"), "controller of slices"),
        (annotated("kueue.x-k8s.io/podset-required-topology", NODE_POOL), "topology-aware"),
    ] {
        let refusal = *pool(&pod).unwrap_err();
        assert!(matches!(refusal, NoPool::Elsewhere(_)), "{refusal:?}");
        assert!(refusal.text().contains(whose), "{refusal:?}");
    }
    for map in ["labels", "annotations"] {
        let jobset = |value| json!({"metadata": {map: {SLICE_PROVISIONING: value}}});
        let excluded = |value| excluded_by_parent(&Value::Null, &jobset(value));
        assert!(matches!(excluded("true"), Some(NoPool::Elsewhere(_))));
        assert_eq!(excluded("false"), None);
    }
}

#[test]
fn a_label_of_gkes_can_be_assumed_unless_it_is_known_to_differ() {
    let key = "cloud.google.com/private-node";
    let mut private = selecting(json!({key: "true"}));
    assert!(pool(&private).unwrap_err().text().contains(ASSUMED_LABELS));
    private["metadata"]["annotations"][ASSUMED_LABELS] = format!("{key}, {SPOT}").into();
    assert_eq!(pool(&private).unwrap().labels.get(key), None);
    private["spec"]["nodeSelector"][SPOT] = "false".into();
    assert!(pool(&private).unwrap_err().text().contains("would lack that label"));
}

#[test]
fn a_pod_that_asks_for_more_than_its_host_has_gets_no_pool() {
    let mut greedy = selecting(json!({}));
    greedy["spec"]["containers"][0]["resources"]["requests"] = json!({"cpu": "4000"});
    assert!(pool(&greedy).unwrap_err().text().contains("4000 CPUs where it has 180"));
}

#[test]
fn the_label_for_automatic_restarts_is_copied() {
    let mut pod = annotated(COPY_LABELS, AUTO_RESTART);
    pod["metadata"]["labels"][AUTO_RESTART] = "true".into();
    assert_eq!(pool(&pod).unwrap().labels.get(AUTO_RESTART), Some("true"));
}

#[test]
fn any_zone_will_do_for_a_caller_that_knows_none() {
    assert!(ask(&selecting(json!({ZONE: "europe-west4-a"})), None).is_ok());
}

#[test]
fn spot_nodes_are_tainted_only_for_a_pod_that_tolerates_it() {
    for (toleration, tainted) in [
        (json!({"key": SPOT, "value": "true", "effect": "NoSchedule"}), true),
        (json!({"key": SPOT, "operator": "Exists"}), true),
        (json!({"operator": "Exists"}), true),
        (json!({"key": SPOT, "value": "yes"}), false),
        (json!({"key": SPOT, "operator": "Exists", "effect": "NoExecute"}), false),
        (json!({"key": TPU_RESOURCE, "operator": "Exists"}), false),
    ] {
        for selector in [json!({SPOT: "true"}), json!({PROVISIONING_MODEL: "spot"})] {
            let pod = pod(selector, json!({"tolerations": [toleration]}));
            assert_eq!(pool(&pod).unwrap().capacity, Capacity::Spot { tainted }, "{toleration}");
        }
    }
}

#[test]
fn a_reservations_path_has_its_project_and_blocks() {
    let pod = selecting(json!({
        RESERVATION_NAME: "r", RESERVATION_PROJECT: "p", RESERVATION_AFFINITY: "specific",
        RESERVATION_BLOCK: "b", RESERVATION_SUBBLOCK: "s",
    }));
    let Capacity::Reserved(reservation) = pool(&pod).unwrap().capacity else { panic!() };
    assert_eq!(
        reservation.to_string(),
        "projects/p/reservations/r/reservationBlocks/b/reservationSubBlocks/s"
    );
}

#[test]
fn only_a_newer_selector_that_excludes_it_supersedes_an_older() {
    let reserved = json!({RESERVATION_NAME: "r", RESERVATION_BLOCK: "b", "team": "a"});
    for (old, gained, expected) in [
        (&reserved, json!({SPOT: "true"}), &[RESERVATION_BLOCK, RESERVATION_NAME][..]),
        (&reserved, json!({RESERVATION_NAME: "other"}), &[RESERVATION_BLOCK]),
        (&reserved, json!({PROVISIONING_MODEL: "standard"}), &[]),
        (&json!({SPOT: "true"}), json!({RESERVATION_NAME: "r"}), &[SPOT]),
        (&json!({SPOT: "true"}), json!({PROVISIONING_MODEL: "standard"}), &[SPOT]),
        (&json!({QUEUED: "true"}), json!({SPOT: "true"}), &[QUEUED]),
        (&json!({NODE_POOL: "a"}), json!({SPOT: "true"}), &[]),
    ] {
        let mut new = old.as_object().unwrap().clone();
        new.extend(gained.as_object().unwrap().clone());
        let mut superseded = superseded_selectors(old, &new);
        superseded.sort();
        assert_eq!(superseded, expected, "{old} {gained}");
    }
}
