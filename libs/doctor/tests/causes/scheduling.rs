//! From a workload's creation until its pods have nodes.

use serde_json::json;
use slicegate_doctor::State;
use slicegate_tpu::keys::{NODE_POOL, SPOT, TOPOLOGY, TPU_RESOURCE};

use crate::world::{HOUR, KINDS, World, ago, condition, manifest, template, train};

/// What plants a cause beside a pending slice, its code and what its finding must say.
type Planted = (fn(&mut World), &'static str, &'static [&'static str]);

const CAUSES: [Planted; 15] = [
    (
        |it| {
            it.pods("train")
                .into_iter()
                .for_each(|pod| pod["spec"]["schedulingGates"] = json!([{"name": "a.io/hold"}]))
        },
        "pods-gated",
        &["the gate a.io/hold"],
    ),
    (
        |it| (it.remove(&["Node"]), it.pool("b", "2x4")).1,
        "no-such-pool",
        &["gke-tpu-topology=4x4", "has tpu-v6e-slice 2x4 (1 pool with 4 chips in a node)"],
    ),
    (
        |it| {
            it.pods("train")
                .into_iter()
                .for_each(|pod| pod["spec"]["nodeSelector"][NODE_POOL] = "b".into())
        },
        "no-such-pool",
        &["gke-nodepool=b, only a.", "GKE creates no pool"],
    ),
    (
        |it| {
            it.pool("b", "2x2");
            it.get("Node", "b-0")["metadata"]["labels"][SPOT] = "true".into();
            it.pods("train")
                .into_iter()
                .for_each(|pod| pod["spec"]["nodeSelector"][SPOT] = "true".into());
        },
        "no-such-pool",
        &["gke-tpu-topology=4x4 has the label cloud.google.com/gke-spot=true"],
    ),
    (
        |it| {
            (0..4).for_each(|n| {
                it.get("Node", &format!("a-{n}"))["status"]["allocatable"][TPU_RESOURCE] =
                    "8".into()
            })
        },
        "no-such-pool",
        &["asks for 4 chips, but the nodes that it selects have 8"],
    ),
    (
        |it| {
            (0..4).for_each(|n| {
                it.get("Node", &format!("a-{n}"))["metadata"]["labels"][TOPOLOGY] = "2x2".into()
            });
            let pod = it.pods("train")[2].clone();
            it.event(&pod, "TriggeredScaleUp", "pod triggered scale-up", 600);
            it.event(&pod, "FailedScaleUp", "GCE quota exceeded", 60);
        },
        "scale-up-failed",
        &["FailedScaleUp: “GCE quota exceeded”"],
    ),
    (
        |it| {
            it.objects.retain(|object| object["metadata"]["name"] != "a-3");
            let pod = it.pods("train")[0].clone();
            it.event(&pod, "NotTriggerScaleUp", "1 max node group size reached", 60);
        },
        "scale-up-failed",
        &["max node group size reached"],
    ),
    (
        |it| it.objects.retain(|object| object["metadata"]["name"] != "a-3"),
        "pool-incomplete",
        &["Node pool a has 3 matching nodes, and the slice needs 4"],
    ),
    (
        |it| {
            it.bind("train", "a", 0..1);
            it.get("Node", "a-1")["spec"] = json!({"unschedulable": true});
            it.get("Node", "a-2")["status"]["conditions"][0]["status"] = "Unknown".into();
            it.get("Node", "a-3")["status"]["allocatable"][TPU_RESOURCE] = "0".into();
        },
        "pool-incomplete",
        &["a-1 is cordoned, a-2 is not ready, a-3 offers no google.com/tpu"],
    ),
    (
        |it| {
            let taint = json!({"key": "cloud.google.com/impending-node-termination", "effect": "NoSchedule"});
            it.get("Node", "a-2")["spec"] =
                json!({"taints": [{"key": "soft", "effect": "PreferNoSchedule"}, taint]});
        },
        "pool-tainted",
        &["impending-node-termination:NoSchedule, on a-2", "maintenance"],
    ),
    (
        |it| {
            it.submit(manifest("Deployment", "other/serve", &template("2x2"), 1, 1));
            it.bind("serve", "a", 3..4);
            it.bind("train", "a", 0..3);
            it.namespace = Some("ml".into());
        },
        "pool-taken",
        &["has 3 nodes for the slice, which needs 4: Deployment other/serve holds 1 node"],
    ),
    (
        |it| {
            it.submit(manifest("JobSet", "other/first", &template("4x4"), 4, 1));
            it.bind("first", "a", 0..4);
        },
        "pool-taken",
        &["JobSet other/first holds 4 nodes"],
    ),
    (
        |it| {
            let agent = json!({"nodeName": "a-1", "containers": [{"resources": {"requests": {"cpu": "90500m"}}}]});
            it.add("v1", "Pod", "kube-system/agent", json!({"spec": agent}));
        },
        "no-room",
        &["each pod asks for 100 of cpu, and a-1 has 89.5 left"],
    ),
    (
        |it| {
            // Of a pool that is rightly in use and one that is broken, the second is the news.
            it.pool("b", "4x4");
            it.get("Node", "b-0")["spec"] = json!({"unschedulable": true});
            it.submit(manifest("Job", "other/first", &template("4x4"), 4, 1));
            it.bind("first", "a", 0..4);
        },
        "pool-incomplete",
        &["b-0 is cordoned. Nor can 1 other matching pool take it."],
    ),
    (|_| {}, "not-running", &["the scheduler says “0/4 nodes are available”"]),
];

#[test]
fn each_cause_is_named_once_for_each_kind_with_the_workload_or_from_pods_alone() {
    for (kind, (plant, code, texts)) in KINDS.iter().flat_map(|kind| CAUSES.map(|it| (kind, it))) {
        println!("{kind}: {code}");
        let mut world = World::pending(kind);
        plant(&mut world);
        world.explains(code, texts);
        world.remove(&KINDS);
        world.explains(code, texts);
    }
}

#[test]
fn on_nodes_that_name_no_pool_a_slice_is_not_in_its_own_way() {
    let mut world = World::pending("Job");
    world.bind("train", "a", 0..3);
    (0..4).for_each(|n| {
        world.get("Node", &format!("a-{n}"))["metadata"]["labels"][NODE_POOL] = json!(null)
    });
    world.explains("not-running", &["the scheduler says"]);
}

#[test]
fn slices_with_one_cause_share_one_finding() {
    let mut world = World::default();
    world.pool("a", "2x4");
    world.submit(manifest("JobSet", "ml/train", &template("4x4"), 4, 3));
    let fault = world.finds("no-such-pool", &[]);
    assert_eq!(
        (fault.pods.len(), fault.slice, fault.workload.unwrap()),
        (12, None, "JobSet/train".into())
    );
    assert_eq!(world.report().summary(), "1 fault in 3 slices and 12 TPU pods. Idle: 8 chips.");
}

#[test]
fn a_slice_without_pods_is_explained_by_the_refusal_of_its_controller() {
    for kind in KINDS {
        let mut world = World::pending(kind);
        world.keep_pods("train", 0);
        world.explains("not-running", &["has slices without a pod", "controller"]);

        let maker = world.objects.iter().rfind(|it| it["spec"]["template"].is_object()).cloned();
        let maker = maker.unwrap_or(train(kind));
        world.event(&maker, "FailedCreate", "an earlier refusal", 2 * HOUR);
        world.finds("not-running", &[]);
        world.event(&maker, "FailedCreate", "Invalid resource requests for google.com/tpu", 60);
        world.explains("pods-refused", &["“Invalid resource requests for google.com/tpu”"]);

        world.remove(&["Event"]);
        world.quota(8, 8);
        world.explains(
            "quota-exceeded",
            &["ResourceQuota ml/chips allows 8 of requests.google.com/tpu"],
        );
    }
    let mut world = World::pending("RayCluster");
    world.keep_pods("train", 2);
    let failure =
        condition("ReplicaFailure", "True", "FailedCreateWorkerPod", "exceeded quota: scoped");
    world.get("RayCluster", "train")["status"] = json!({"conditions": [failure]});
    world.explains("quota-exceeded", &["exceeded quota: scoped"]);
}

#[test]
fn where_only_the_first_pod_exists_that_pod_is_explained() {
    for kind in ["JobSet", "LeaderWorkerSet"] {
        let mut world = World::pending(kind);
        world.keep_pods("train", 1);
        world.event(&train(kind), "FailedCreate", "follower pod node selector not set", 5);
        world.finds("not-running", &["the scheduler says"]);
        world.get("Node", "a-3")["spec"] = json!({"unschedulable": true});
        world.finds("pool-incomplete", &["a-3 is cordoned"]);
    }
}

#[test]
fn a_follower_that_selects_another_pool_than_its_leaders_is_stale() {
    let mut world = World::pending("JobSet");
    world.pool("b", "4x4");
    world.bind("train", "a", 0..1);
    world.pods("train")[1]["spec"]["nodeSelector"][NODE_POOL] = "b".into();
    world.finds("slice-spans-pools", &["1 pod on a, 1 pod on b"]);
}

#[test]
fn a_slice_on_its_way_is_starting() {
    for kind in KINDS {
        let mut new = World::pending(kind);
        new.keep_pods("train", 0);
        new.get(kind, "train")["metadata"]["creationTimestamp"] = ago(5).into();
        new.is(State::Starting, "being created");

        let mut unseen = World::pending(kind);
        unseen.get("Node", "a-0")["spec"] = json!({"unschedulable": true});
        for pod in unseen.pods("train") {
            (pod["metadata"]["creationTimestamp"], pod["status"]) =
                (ago(1).into(), json!({"phase": "Pending"}));
        }
        unseen.is(State::Starting, "4 pods to be scheduled");

        let mut scaling = World::pending(kind);
        scaling.objects.retain(|object| object["metadata"]["name"] != "a-3");
        let pod = scaling.pods("train")[0].clone();
        scaling.event(&pod, "TriggeredScaleUp", "pod triggered scale-up", 120);
        scaling.is(State::Starting, "nodes are being added");

        let mut next = World::pending(kind);
        next.submit(manifest("Job", "ml/old", &template("4x4"), 4, 1));
        next.bind("old", "a", 0..4);
        next.objects.retain(|it| it["kind"] != "Job" || it["metadata"]["name"] != "old");
        next.pods("old")
            .into_iter()
            .for_each(|it| it["metadata"]["deletionTimestamp"] = ago(-20).into());
        next.is(State::Starting, "terminating pods");
        next.pods("old")[0]["metadata"]["deletionTimestamp"] = ago(HOUR).into();
        next.explains("pool-taken", &["Job ml/old (terminating)"]);
    }
}
