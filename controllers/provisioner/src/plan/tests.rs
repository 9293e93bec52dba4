use serde_json::json;
use slicegate_tpu::keys;
use slicegate_tpu::provisioning::keys::{NETWORKS, RESERVATION_BLOCK, ZONE};
use slicegate_tpu::provisioning::labels;

use slicegate_tpu::provisioning::keys::SERVICE_ACCOUNT;

use super::*;
use crate::fixtures::{KEY, pod, pod_with, settings};
use crate::pool::{Pool, PoolStatus};

const SELECTOR: &str = "/spec/nodeSelector";
const ANNOTATIONS: &str = "/metadata/annotations";
const COPY: &str = "tpu-provisioner.cloud.google.com/copy-labels";

fn planned(pod: &Value) -> PoolSpec {
    plan(pod, &settings(&[])).unwrap()
}

fn made_from(spec: &PoolSpec) -> Pool {
    Pool::new(spec.name.clone(), PoolStatus::Running, spec.shape.clone(), spec.labels.clone())
}

#[test]
fn nodes_are_chips_over_the_request_and_only_several_get_a_placement() {
    for (accelerator, topology, chips, machine, hosts) in [
        ("tpu-v4-podslice", "2x2x1", 4, "ct4p-hightpu-4t", 1),
        ("tpu-v4-podslice", "2x2x4", 4, "ct4p-hightpu-4t", 4),
        ("tpu-v5p-slice", "2x2x1", 4, "ct5p-hightpu-4t", 1),
        ("tpu-v5-lite-podslice", "1x1", 1, "ct5lp-hightpu-1t", 1),
        ("tpu-v5-lite-podslice", "2x2", 4, "ct5lp-hightpu-4t", 1),
        ("tpu-v5-lite-podslice", "2x4", 8, "ct5lp-hightpu-8t", 1),
        ("tpu-v6e-slice", "2x4", 8, "ct6e-standard-8t", 1),
        ("tpu-v6e-slice", "2x4", 4, "ct6e-standard-4t", 2),
        ("tpu7x", "2x2x1", 4, "tpu7x-standard-4t", 1),
        ("tpu7x", "4x4x4", 4, "tpu7x-standard-4t", 16),
    ] {
        let spec = planned(&pod(accelerator, topology, chips));
        assert_eq!((spec.shape.machine_type.as_str(), spec.hosts), (machine, hosts));
        assert_eq!(spec.shape.placement.as_deref(), (hosts > 1).then_some(topology));
        assert!(spec.doubts.is_empty(), "{:?}", spec.doubts);
    }
}

#[test]
fn a_pod_that_can_have_no_pool_is_told_why() {
    let many: serde_json::Map<_, _> = (0..12).map(|n| (format!("{n:060}"), json!("x"))).collect();
    for (pod, why) in [
        (pod("tpu-v6e-slice", "4x4", 3), "which 3 chips per pod do not divide"),
        (pod("tpu-v6e-slice", "2x2", 8), "fewer than the 8"),
        (pod("tpu-v6e-slice", "1024x1024", 4), "past the limit"),
        (pod("tpu-v6e-slice", "4X4", 4), "Write 4x4."),
        (pod("tpu-v6e-slice", "2x2x2", 4), "have 2 dimensions"),
        (pod("tpu-v5e", "4x4", 4), "Did you mean tpu-v5-lite-podslice?"),
        (pod_with(SELECTOR, json!({keys::ACCELERATOR: null})), "is not set"),
        (pod_with(SELECTOR, json!({ZONE: "europe-west4-a"})), "made in us-east5-b"),
        (pod_with(SELECTOR, many.into()), "GKE takes 1024"),
        (pod_with(ANNOTATIONS, json!({NETWORKS: "a:b, c"})), "\"c\" is not a pair"),
        (pod_with(ANNOTATIONS, json!({SERVICE_ACCOUNT: "admin@x"})), "ALLOWLIST"),
        (pod_with("/metadata", json!({"ownerReferences": []})), "no controller"),
        (pod_with("/metadata/labels", json!({keys::JOBSET_JOB_KEY: ""})), "lacks the label"),
        (pod_with("/metadata/ownerReferences/0", json!({"name": "j".repeat(64)})), "1 to 63"),
    ] {
        let error = plan(&pod, &settings(&[])).unwrap_err().text();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn a_shape_that_the_catalog_lacks_is_planned_with_a_doubt() {
    let spec = planned(&pod("tpu-v6e-slice", "4x4", 8));
    assert_eq!(
        spec.doubts,
        ["GKE may refuse 4x4 of tpu-v6e-slice: its hosts have 4 chips, not 8."]
    );
}

#[test]
fn a_sub_slice_still_gets_the_whole_topology() {
    assert_eq!(planned(&pod_with(ANNOTATIONS, json!({keys::HOSTS_OVERRIDE: "2"}))).hosts, 4);
}

#[test]
fn names_are_valid_for_gke() {
    let pool_name = |jobset: &str, key: &str| {
        let (namespace, job) = Default::default();
        Owner { namespace, job, jobset: jobset.into(), key: key.into() }.pool_name()
    };
    assert_eq!(pool_name("train", KEY), "train-bfcf5ebea76e");
    assert_eq!(pool_name(&"a".repeat(63), KEY).len(), 40);
    assert_eq!(pool_name("7B.run_1", "abcdefghijk.z"), "j7b-run-1-abcdefghijk");
}

#[test]
fn selectors_beat_copies_and_nothing_beats_the_owner() {
    let mut pod = pod_with(
        "/metadata/labels",
        json!({"team": "a", "tier": "copied", "other": "x", labels::JOB_KEY: "theirs"}),
    );
    pod["metadata"]["annotations"][COPY] = format!("tier, absent, {}", labels::JOB_KEY).into();
    for key in ["tier", keys::LOCATION_HINT] {
        pod["spec"]["nodeSelector"][key] = "selected".into();
    }
    pod["spec"]["nodeSelector"]["kubernetes.io/os"] = "linux".into();
    let spec = plan(&pod, &settings(&[("GCP_POD_TO_NODE_LABELS", "team")])).unwrap();
    let expected = json!({
        "google.com/nodepool-manager": "slicegate-provisioner",
        "google.com/tpu-provisioner-parent-kind": "job",
        "google.com/tpu-provisioner-parent-name": "train-workers-0",
        "google.com/tpu-provisioner-parent-namespace": "default",
        "google.com/tpu-provisioner-jobset-name": "train",
        "google.com/tpu-provisioner-jobset-namespace": "default",
        "google.com/tpu-provisioner-job-key": KEY,
        "cloud.google.com/gke-location-hint": "selected",
        "job-key": KEY,
        "team": "a",
        "tier": "selected",
    });
    assert_eq!(json!(spec.labels), expected);
    assert!(spec.doubts[0].contains("reserved and not copied"));
    assert_eq!(made_from(&spec).owner, Some(spec.owner));

    pod["spec"]["nodeSelector"][labels::MANAGER] = "selected".into();
    let refusal = plan(&pod, &settings(&[])).unwrap_err().text();
    assert!(refusal.contains(r#"would have "slicegate-provisioner""#), "{refusal}");
}

#[test]
fn forcing_on_demand_buys_no_pool_for_a_pod_that_still_selects_other_capacity() {
    let forced = settings(&[("GCP_FORCE_ON_DEMAND", "true")]);
    for selector in [json!({keys::SPOT: "true"}), json!({keys::RESERVATION_NAME: "r"})] {
        let refusal = plan(&pod_with(SELECTOR, selector), &forced).unwrap_err().text();
        assert!(refusal.contains("job-key's forceOnDemand"), "{refusal}");
    }
}

#[test]
fn a_label_that_gke_refuses_is_not_copied_and_stops_no_start_up() {
    let key = "app.kubernetes.io/name";
    let pod = pod_with("/metadata/labels", json!({key: "train"}));
    let spec = plan(&pod, &settings(&[("GCP_POD_TO_NODE_LABELS", key)])).unwrap();
    assert!(!spec.labels.contains_key(key) && spec.doubts[0].contains("reserved and not copied"));
}

#[test]
fn a_pool_that_was_made_without_blocks_or_a_named_policy_is_only_suspect() {
    let reserved = |block: Value| json!({keys::RESERVATION_NAME: "r", RESERVATION_BLOCK: block});
    let policy = |name: Value| json!({keys::PLACEMENT_POLICY: name});
    for selectors in [&reserved as &dyn Fn(Value) -> Value, &policy] {
        let [plain, one, other] = [json!(null), json!("a"), json!("b")]
            .map(|it| planned(&pod_with(SELECTOR, selectors(it))));
        assert_eq!(made_from(&plain).difference(&one), None);
        assert!(made_from(&plain).suspicion(&one).is_some());
        assert!(made_from(&one).difference(&other).is_some());
        assert!(made_from(&one).difference(&plain).is_some());
        assert_eq!(
            (made_from(&one).difference(&one), made_from(&one).suspicion(&one)),
            (None, None)
        );
    }
}

#[test]
fn an_empty_annotation_turns_the_default_networks_off() {
    let settings = settings(&[("GCP_NODE_ADDITIONAL_NETWORKS", "a:b")]);
    let networks = |extra| plan(&pod_with(ANNOTATIONS, extra), &settings).unwrap().shape.networks;
    assert_eq!((networks(json!({})).len(), networks(json!({NETWORKS: ""})).len()), (1, 0));
}

#[test]
fn every_shape_field_makes_a_difference() {
    let pool = made_from(&planned(&pod("tpu-v6e-slice", "4x4", 4)));
    for (pod, difference) in [
        (pod("tpu-v5-lite-podslice", "4x4", 4), "machine type is ct6e-standard-4t"),
        (pod("tpu-v6e-slice", "4x8", 4), "topology is 4x4, but the Job needs 4x8"),
        (pod("tpu-v6e-slice", "2x2", 4), "topology is 4x4, but the Job needs 2x2"),
        (pod_with(SELECTOR, json!({keys::SPOT: "true"})), "on demand, but the Job needs spot"),
        (pod_with(SELECTOR, json!({keys::RESERVATION_NAME: "r"})), "reservation is none"),
        (pod_with(ANNOTATIONS, json!({NETWORKS: "a:b"})), "[], but the Job needs [a:b]"),
        (pod_with(SELECTOR, json!({"tier": "gold"})), "label tier is none"),
    ] {
        let found = pool.difference(&planned(&pod)).unwrap();
        assert!(found.contains(difference), "{found}");
    }
}

#[test]
fn copied_labels_and_full_network_paths_make_no_difference() {
    let mut pod = pod_with(ANNOTATIONS, json!({COPY: "attempt", NETWORKS: "a:b"}));
    let mut pool = made_from(&planned(&pod));
    pool.shape.networks[0].network = "projects/p/global/networks/a".into();
    pod["metadata"]["labels"]["attempt"] = "2".into();
    assert_eq!(pool.difference(&planned(&pod)), None);
}
