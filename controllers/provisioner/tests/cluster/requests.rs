//! What is sent to GKE.

use serde_json::{Value, json};
use slicegate_harness::peer;

use crate::support::workload::{ACCELERATOR, TOPOLOGY};
use crate::support::{Rig, pools, schema};

#[test]
fn every_setting_and_selector_reaches_gke() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[
        ("GCP_NODE_SERVICE_ACCOUNT", "nodes@project.example"),
        ("GCP_NODE_TAGS", "a,b"),
        ("GCP_POD_TO_NODE_LABELS", "team"),
        ("GCP_NODE_SECONDARY_DISK", "global/images/cache"),
        ("GCP_NODE_ADDITIONAL_NETWORKS", "vpc:subnet"),
        ("GCP_NODE_DISK_TYPE", "hyperdisk-balanced"),
        ("GCP_NODE_BOOT_DISK_KMS_KEY", "keys/boot"),
        ("GCP_NODE_CONFIDENTIAL_STORAGE", "true"),
        ("GKE_MAX_PODS_PER_NODE", "32"),
    ]);
    let mut jobset = rig.jobset("full").on_gke(&[("gke-spot", "true")]).tolerating_spot();
    jobset.labels = json!({"team": "vision"});
    let name = rig.provision(&jobset);
    let expected = json!({
        "name": name,
        "status": "RUNNING",
        "initialNodeCount": 2,
        "locations": ["us-east5-b"],
        "placementPolicy": {"type": 1, "tpuTopology": "2x4"},
        "management": {"autoRepair": true, "autoUpgrade": true},
        "upgradeSettings": {"maxSurge": 1},
        "maxPodsConstraint": {"maxPodsPerNode": "32"},
        "networkConfig": {"additionalNodeNetworkConfigs": [{"network": "vpc", "subnetwork": "subnet"}]},
        "config": {
            "machineType": "ct6e-standard-4t",
            "labels": {
                "google.com/nodepool-manager": "slicegate-provisioner",
                "google.com/tpu-provisioner-parent-kind": "job",
                "google.com/tpu-provisioner-parent-name": "full-workers-0",
                "google.com/tpu-provisioner-parent-namespace": rig.namespace,
                "google.com/tpu-provisioner-jobset-name": "full",
                "google.com/tpu-provisioner-jobset-namespace": rig.namespace,
                "google.com/tpu-provisioner-job-key": jobset.key(0),
                "job-key": jobset.key(0),
                "team": "vision",
            },
            "serviceAccount": "nodes@project.example",
            "tags": ["a", "b"],
            "spot": true,
            "taints": [{"key": "cloud.google.com/gke-spot", "value": "true", "effect": 1}],
            "shieldedInstanceConfig": {"enableIntegrityMonitoring": true, "enableSecureBoot": true},
            "secondaryBootDisks": [{"diskImage": "global/images/cache", "mode": 1}],
            "gcfsConfig": {"enabled": true},
            "diskType": "hyperdisk-balanced",
            "bootDiskKmsKey": "keys/boot",
            "enableConfidentialStorage": true,
        },
    });
    assert_eq!(rig.gke.pool(&name).unwrap(), expected);

    let shared = [("reservation-name", "r"), ("reservation-project", "p")];
    let blocks = [("reservation-blocks", "b"), ("reservation-subblocks", "s")];
    for (name, more, path) in [
        ("shared", &[][..], "projects/p/reservations/r"),
        ("blocks", &blocks, "projects/p/reservations/r/reservationBlocks/b/reservationSubBlocks/s"),
    ] {
        let pool = rig.gke.pool(&rig.provision(&rig.jobset(name).on_gke(&shared).on_gke(more)));
        let key = "compute.googleapis.com/reservation-name";
        let expected = json!({"consumeReservationType": 3, "key": key, "values": [path]});
        assert_eq!(pool.unwrap()["config"]["reservationAffinity"], expected);
    }
}

#[test]
fn auto_upgrade_is_on_only_on_a_release_channel_even_one_that_is_joined_later() {
    let rig = Rig::new();
    rig.gke.state().has_no_channel = true;
    let provisioner = rig.start(&[]);
    let management =
        |name| rig.gke.pool(&rig.provision(&rig.jobset(name))).unwrap()["management"].take();
    assert_eq!(management("before"), json!({"autoRepair": true}));
    rig.gke.state().has_no_channel = false;
    assert_eq!(management("after"), json!({"autoRepair": true, "autoUpgrade": true}));
    rig.event("NodePoolCreationFailed", "Auto_upgrade cannot be false");
    provisioner.wait_for_log("add a maintenance exclusion");
}

#[test]
fn a_named_policy_takes_the_place_of_the_default_one() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[]);
    let jobset = rig.jobset("named").selecting(ACCELERATOR, "tpu7x").selecting(TOPOLOGY, "2x2x2");
    let pool = rig.provision(&jobset.on_gke(&[("placement-policy-name", "mine-2x2x2")]));
    assert_eq!(
        rig.gke.pool(&pool).unwrap()["placementPolicy"],
        json!({"policyName": "mine-2x2x2"})
    );
    rig.assert_nothing_is_deleted();
}

#[test]
fn the_fake_refuses_what_gke_refuses() {
    for (config, why) in [
        (json!({"labels": {"node-role.kubernetes.io/tpu": ""}}), "label is not allowed"),
        (json!({"spot": true, "reservationAffinity": {"values": ["r"]}}), "take no reservation"),
    ] {
        let mut pool = json!({"name": "a", "initialNodeCount": 1, "config": config});
        pool["config"]["machineType"] = "ct6e-standard-4t".into();
        assert!(pools::validate(&json!({"nodePool": pool}), false).unwrap_err().contains(why));
    }
}

#[test]
fn the_fake_refuses_a_surge_on_a_provision_only_pool_and_an_upgrade_that_cannot_proceed() {
    let verdict = |upgrades: Value| {
        let pool = json!({
            "name": "a", "initialNodeCount": 16, "upgradeSettings": upgrades,
            "placementPolicy": {"policyName": "provision-only-4x4x4"}, "config": {"machineType": "tpu7x-standard-4t"},
        });
        pools::validate(&json!({"nodePool": pool}), false)
    };
    assert_eq!(verdict(json!({"maxUnavailable": 16})), Ok(()));
    assert!(verdict(json!({"maxSurge": 1})).unwrap_err().contains("takes no surge upgrade"));
    assert!(verdict(json!({})).unwrap_err().contains("must total 1 to 20"));
}

#[test]
fn two_containers_any_reservation_and_a_claim_of_nics_each_change_the_pool() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[]);
    let request = json!({"name": "nics", "exactly": {"deviceClassName": "netdev.google.com"}});
    rig.cluster.create(&json!({
        "apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate",
        "metadata": {"namespace": rig.namespace, "name": "nics"},
        "spec": {"spec": {"devices": {"requests": [request]}}},
    }));
    let mut jobset =
        rig.jobset("train").selecting(ACCELERATOR, "tpu7x").selecting(TOPOLOGY, "2x2x2");
    jobset.chips = 2;
    let jobset = jobset.on_gke(&[("reservation-affinity", "any-reservation-then-fail")]);
    jobset.create();
    let mut pod = jobset.pod(0, 0);
    let mut second = pod["spec"]["containers"][0].clone();
    second["name"] = "second".into();
    pod["spec"]["containers"].as_array_mut().unwrap().push(second);
    pod["spec"]["resourceClaims"] = json!([{"name": "nics", "resourceClaimTemplateName": "nics"}]);
    rig.cluster.create(&pod);
    let refused = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
    jobset.pods().patch_status(&jobset.pod_name(0, 0), &json!({"conditions": [refused]}));

    rig.event("NodePoolCreationSucceeded", &jobset.pool(0));
    let pool = rig.gke.pool(&jobset.pool(0)).unwrap();
    let topology = json!({"policy": "best-effort", "scope": "container"});
    let kubelet = json!({"cpuManagerPolicy": "static", "topologyManager": topology});
    assert_eq!(pool["config"]["kubeletConfig"], kubelet);
    assert_eq!(pool["config"]["reservationAffinity"], json!({"consumeReservationType": 4}));
    assert_eq!(pool["config"]["labels"]["cloud.google.com/gke-networking-dra-driver"], "true");
    assert_eq!(pool["networkConfig"], json!({"acceleratorNetworkProfile": "auto"}));
    rig.assert_nothing_is_deleted();
}

#[test]
fn one_host_gets_one_node_and_no_placement() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[]);
    for (name, accelerator, topology, chips, nodes, placement) in [
        ("v6e", "tpu-v6e-slice", "2x4", 8, 1, Value::Null),
        ("v5e", "tpu-v5-lite-podslice", "2x2", 4, 1, Value::Null),
        ("v4", "tpu-v4-podslice", "2x2x1", 4, 1, Value::Null),
        ("v5p", "tpu-v5p-slice", "2x2x1", 4, 1, Value::Null),
        ("small7x", "tpu7x", "2x2x1", 4, 1, Value::Null),
        ("large7x", "tpu7x", "2x2x2", 4, 2, json!({"policyName": "tpu-provisioner-2x2x2"})),
    ] {
        let mut jobset =
            rig.jobset(name).selecting(ACCELERATOR, accelerator).selecting(TOPOLOGY, topology);
        jobset.chips = chips;
        let pool = rig.gke.pool(&rig.provision(&jobset)).unwrap();
        assert_eq!(
            (&pool["initialNodeCount"], &pool["placementPolicy"]),
            (&json!(nodes), &placement)
        );
    }
    rig.assert_nothing_is_deleted();
}

#[test]
fn the_fake_refuses_unknown_and_mistyped_fields() {
    for pool in [json!({"config": {"machine_type": "x"}}), json!({"placementPolicy": {"type": 2}})]
    {
        assert!(schema::check(&json!({"nodePool": pool}), "").unwrap_err().contains("nodePool."));
    }
}

#[test]
#[ignore = "needs GKE's discovery document in SLICEGATE_PEER_GKE_DISCOVERY"]
fn peer_discovery_document_has_every_field_that_the_fake_takes() {
    let text = std::fs::read_to_string(peer("GKE_DISCOVERY")).unwrap();
    let schemas = &serde_json::from_str::<Value>(&text).unwrap()["schemas"];
    for (path, kind) in schema::FIELDS {
        let mut field = &schemas["CreateNodePoolRequest"];
        for step in path.split('.') {
            field = &field["properties"][step.trim_end_matches("[]")];
            field = if step.ends_with("[]") { &field["items"] } else { field };
            field = field["$ref"].as_str().map_or(field, |name| &schemas[name]);
        }
        let choices: Vec<_> = kind.split(' ').filter_map(|choice| choice.split_once('=')).collect();
        for (name, number) in &choices {
            assert_eq!(field["enum"][number.parse::<usize>().unwrap()], *name, "{path}");
        }
        if choices.is_empty() {
            assert_eq!(field.get("format").unwrap_or(&field["type"]), kind, "{path}");
        }
    }
}
