//! The checks of slices that are only planned.

use serde_json::{Value, json};
use slicegate_doctor::{Capacity, PeerCheck};
use slicegate_kit::Severity;

use crate::world::{KINDS, World, manifest, set_variable, template, train};

/// Each finding as `code: problem`.
fn fit(world: &World, workload: &Value) -> Vec<String> {
    let mut capacity = Capacity::default();
    world.objects.iter().for_each(|object| capacity.add(object, "default"));
    let findings = capacity.check(workload, "default").into_iter();
    let findings = findings.inspect(|it| assert_ne!(it.severity, Severity::Error));
    findings.map(|it| format!("{}: {}", it.code.unwrap(), it.problem)).collect()
}

#[track_caller]
fn assert_says(findings: &[String], code: &str, text: &str) {
    assert!(
        matches!(findings, [only] if only.starts_with(code) && only.contains(text)),
        "{findings:#?}"
    );
}

#[test]
fn two_new_workloads_are_not_promised_one_pool() {
    for kind in KINDS {
        let mut world = World::running(kind);
        world.pool("0-free", "4x4");
        let mut capacity = Capacity::default();
        world.objects.iter().for_each(|object| capacity.add(object, "default"));
        let mut check = |workload: &Value| {
            let findings = capacity.check(workload, "default").into_iter();
            findings.map(|it| format!("{}: {}", it.code.unwrap(), it.problem)).collect::<Vec<_>>()
        };
        let new = |name| manifest(kind, name, &template("4x4"), 4, 1);
        // The one that runs keeps its pool, and a namesake replaces the one before it.
        assert_says(&check(&train(kind)), "slice-fits", "has room");
        assert_says(&check(&new("ml/first")), "slice-fits", "in node pool 0-free.");
        assert_says(&check(&new("ml/first")), "slice-fits", "in node pool 0-free.");
        assert_says(&check(&new("ml/second")), "pool-taken", "ml/first, earlier in the input.");
    }
}

#[test]
fn a_plan_is_told_which_pools_can_take_it_or_why_none_can() {
    for kind in KINDS {
        assert_eq!(fit(&World::default(), &train(kind)), [""; 0]);
        let mut world = World::running(kind);
        world.pool("b", "4x4");
        // GKE gives every pod with TPUs the toleration for this.
        world.get("Node", "b-0")["spec"] = json!({"taints": [{"key": "google.com/tpu", "value": "present", "effect": "NoSchedule"}]});
        let new =
            |topology, hosts, slices| manifest(kind, "ml/new", &template(topology), hosts, slices);
        assert_says(
            &fit(&world, &new("4x4", 4, 1)),
            "slice-fits",
            "1 slice of 4 hosts, in node pool b.",
        );
        assert_says(&fit(&world, &train(kind)), "slice-fits", "in node pools a, b.");
        assert_says(
            &fit(&world, &new("16x16", 64, 1)),
            "no-such-pool",
            "has tpu-v6e-slice 4x4 (2 pools",
        );
        if kind != "Job" {
            assert_says(
                &fit(&world, &new("4x4", 4, 2)),
                "pool-taken",
                "room for only 1 of the 2 slices",
            );
        }
    }
}

#[test]
fn two_groups_do_not_count_on_one_pool() {
    let (mut world, mut workload) = (World::default(), train("RayCluster"));
    world.pool("a", "4x4");
    let mut second = workload["spec"]["workerGroupSpecs"][0].clone();
    second["groupName"] = "second".into();
    workload["spec"]["workerGroupSpecs"].as_array_mut().unwrap().push(second);
    assert_says(&fit(&world, &workload)[1..], "no-such-pool", "other slices take all that match");
}

#[test]
fn planned_pods_are_checked_for_twins_and_gaps_only() {
    let mut world = World::default();
    world.submit(manifest("RayCluster", "ml/train", &template("4x4"), 4, 2));
    let check = |world: &mut World| {
        let mut check = PeerCheck::default();
        world.pods("train").into_iter().for_each(|pod| check.add(pod));
        check
            .findings()
            .into_iter()
            .map(|(group, it)| format!("{group} {}", it.code.unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(check(&mut world), [""; 0]);
    world.pods("train").into_iter().for_each(|pod| set_variable(pod, "TPU_WORKER_ID", "1"));
    assert_eq!(check(&mut world), ["tpu duplicate-worker-id", "tpu missing-worker-id"]);
}
