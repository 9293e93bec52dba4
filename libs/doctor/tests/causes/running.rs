//! Slices that have their nodes.

use serde_json::{Value, json};
use slicegate_doctor::State;
use slicegate_tpu::env::{COORDINATOR, NUM_SLICES, SLICE_ID};
use slicegate_tpu::keys::TPU_SLICE;

use crate::world::{KINDS, World, ago, condition, manifest, set_variable, template};

fn container(pod: &mut Value) -> &mut Value {
    &mut pod["status"]["containerStatuses"][0]
}

#[test]
fn a_worker_that_crashes_or_is_evicted_is_named_and_not_the_gap_that_it_leaves() {
    for kind in KINDS {
        let mut world = World::running(kind);
        world.is(State::Running, "");
        let name = world.pods("train")[2]["metadata"]["name"].clone();
        *container(world.pods("train")[2]) = json!({
            "name": "main",
            "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}},
        });
        let fault =
            world.finds("worker-crashing", &["CrashLoopBackOff after exit code 137 (OOMKilled)"]);
        assert_eq!((json!(fault.pods), fault.command), (json!([name]), "".into()));

        container(world.pods("train")[2])["state"] =
            json!({"waiting": {"reason": "ImagePullBackOff", "message": "no such tag"}});
        world.explains("image-unavailable", &["ImagePullBackOff: “no such tag”"]);

        world.pods("train")[1]["status"] =
            json!({"phase": "Failed", "reason": "Evicted", "message": "low on memory"});
        world.explains("worker-evicted", &["Evicted: “low on memory”"]);
        world.remove(&KINDS);
        world.explains("worker-evicted", &[]);
    }
}

#[test]
fn a_failed_workload_gives_its_first_failure_and_a_complete_one_none() {
    let mut world = World::running("JobSet");
    for (index, pod) in world.pods("train").into_iter().enumerate() {
        let (code, age) = if index == 2 { (3, 90) } else { (1, 30) };
        pod["status"]["phase"] = "Failed".into();
        container(pod)["state"] = json!({"terminated": {"exitCode": code, "finishedAt": ago(age)}});
    }
    world.get("JobSet", "train")["status"] =
        json!({"conditions": [condition("Failed", "True", "FailedJobs", "")]});
    world.explains(
        "worker-crashing",
        &["exit code 3", "JobSet ml/train has failed, with FailedJobs"],
    );
    world.get("JobSet", "train")["status"] =
        json!({"conditions": [condition("Completed", "True", "", "")]});
    world.is(State::Finished, "");

    let mut ending = World::running("Job");
    ending.pods("train")[0]["status"] = json!({"phase": "Succeeded"});
    ending.is(State::Running, "1 of its pods");
}

#[test]
fn pods_that_take_too_long_to_start_are_explained_by_their_events_or_by_rays_head() {
    let mut world = World::running("RayCluster");
    world.pods("train").into_iter().for_each(|pod| pod["status"] = json!({"phase": "Pending"}));
    let pod = world.pods("train")[0].clone();
    world.event(&pod, "FailedMount", "no such volume", 10);
    world.explains("not-running", &["FailedMount: “no such volume”"]);
    world.pods("train")[3]["metadata"]["creationTimestamp"] = ago(60).into();
    world.is(State::Starting, "4 pods to start, with FailedMount");

    let metadata = json!({"labels": {"ray.io/node-type": "head"}, "ownerReferences": [{"kind": "RayCluster", "name": "train"}]});
    let status = json!({"conditions": [condition("PodScheduled", "False", "Unschedulable", "Insufficient cpu")]});
    world.add("v1", "Pod", "ml/train-head", json!({"metadata": metadata, "status": status}));
    world.explains("not-running", &["wait for pod train-head", "Insufficient cpu"]);
}

#[test]
fn what_hangs_a_running_slice_is_found_for_each_kind() {
    for kind in KINDS {
        let plant = |plant: fn(&mut World)| {
            let mut world = World::running(kind);
            plant(&mut world);
            world
        };
        plant(|it| it.keep_pods("train", 3)).explains("missing-worker-id", &["3 pods for 4 hosts"]);
        plant(|it| it.get("Node", "a-1")["status"]["conditions"][0]["status"] = "False".into())
            .explains("pool-incomplete", &["not ready: a-1"]);
        plant(|it| (it.remove(&["Service"]), it.cover(&[])).1)
            .finds("no-matching-service", &["no Service has that name"]);
        plant(|it| (it.pool("b", "4x4"), it.pods("train")[3]["spec"]["nodeName"] = "b-0".into()).1)
            .finds("slice-spans-pools", &["3 pods on a, 1 pod on b"]);
        plant(|it| {
            (0..4).for_each(|n| {
                it.get("Node", &format!("a-{n}"))["metadata"]["labels"][TPU_SLICE] =
                    format!("s{}", n / 2).into()
            })
        })
        .finds("slice-spans-pools", &["2 Slice objects"]);

        let mut slow = World::running(kind);
        container(slow.pods("train")[1])["state"]["running"]["startedAt"] = ago(60).into();
        slow.is(State::Running, "");
        container(slow.pods("train")[1])["restartCount"] = 1.into();
        slow.explains("worker-restarted", &["a worker started again"]);
    }
}

/// Two slices, whose variables come from their labels.
fn multislice(kind: &str) -> World {
    let mut world = World::default();
    world.submit(manifest(kind, "ml/train", &template("4x4"), 4, 2));
    for pool in ["a", "b"] {
        world.pool(pool, "4x4");
        world.bind("train", pool, 0..4);
    }
    for (index, pod) in world.pods("train").into_iter().enumerate() {
        pod["metadata"]["labels"]["id"] = (index / 4).to_string().into();
        let id = json!({"name": SLICE_ID, "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['id']"}}});
        pod["spec"]["containers"][0]["env"].as_array_mut().unwrap().push(id);
        for (name, value) in
            [("FIRST", "first"), (NUM_SLICES, "2"), (COORDINATOR, "$(FIRST).train:8081")]
        {
            set_variable(pod, name, value);
        }
    }
    world
}

#[test]
fn multislice_values_that_disagree_are_one_finding() {
    for kind in ["RayCluster", "JobSet", "LeaderWorkerSet"] {
        multislice(kind).is(State::Running, "");
        for (pods, name, value, text) in [
            (
                0..8,
                NUM_SLICES,
                "3",
                "is 3, and the job has 2 slices, with MEGASCALE_SLICE_ID 0, 1. None has ID 2",
            ),
            (0..8, NUM_SLICES, "1000", "None has ID 2, 3, 4, 5, 6, 7, 8, 9 and 990 more"),
            (0..4, NUM_SLICES, "3", "disagree about MEGASCALE_NUM_SLICES: it is 2, 3"),
            (0..4, SLICE_ID, "2", "None has ID 0, and slice 0 is the coordinator"),
            (4..8, SLICE_ID, "0", "with MEGASCALE_SLICE_ID 0, 0"),
            (4..8, "FIRST", "second", "different coordinators: first.train, second.train"),
            (5..6, SLICE_ID, "0", "The pods of slice"),
        ] {
            let mut world = multislice(kind);
            world.pods("train").drain(pods).for_each(|pod| set_variable(pod, name, value));
            world.explains("multislice-disagrees", &[text]);
        }

        let mut world = multislice(kind);
        world.keep_pods("train", 4);
        world.quota(16, 16);
        world.finds("quota-exceeded", &[]);
        assert_eq!(world.report().slices[0].detail, "it waits for its other slices");
    }
}

#[test]
fn a_ray_job_is_told_by_its_cluster_whether_that_was_read_or_not() {
    let mut world = World::default();
    world.pool("a", "4x4");
    world.submit(manifest("RayCluster", "ml/run10-abcde", &template("4x4"), 4, 1));
    world.bind("run10-abcde", "a", 0..4);
    let cluster = world.get("RayCluster", "run10-abcde");
    cluster["metadata"]["ownerReferences"] = json!([{"kind": "RayJob", "name": "run10"}]);
    let job = json!({"metadata": {"creationTimestamp": ago(9000)}, "spec": {"rayClusterSpec": cluster["spec"]}});
    world.add("ray.io/v1", "RayJob", "ml/run10", job.clone());
    for removed in ["", "RayCluster"] {
        world.remove(&[removed]);
        assert_eq!(world.report().summary(), "No faults in 1 slice and 4 TPU pods.");
    }
    world.add("ray.io/v1", "RayJob", "ml/run1", job);
    world.explains("not-running", &["RayJob ml/run1 has slices without a pod"]);
}
