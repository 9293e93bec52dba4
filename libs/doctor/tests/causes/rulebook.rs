//! What the rules and the facts of each kind mean for a live slice.

use serde_json::{Value, json};
use slicegate_doctor::State;

use crate::world::{HOUR, KINDS, World, ago, manifest, template, train};

/// `ml/train`, running on the pool `a`.
fn running(workload: Value) -> World {
    let mut world = World::default();
    world.pool("a", "4x4");
    world.submit(workload);
    world.bind("train", "a", 0..4);
    world
}

fn on_host_network(kind: &str) -> Value {
    let mut pod = template("4x4");
    pod["spec"]["hostNetwork"] = true.into();
    manifest(kind, "ml/train", &pod, 4, 1)
}

#[test]
fn a_rule_that_says_that_a_slice_hangs_is_a_cause_for_every_kind() {
    for kind in KINDS {
        let world = running(on_host_network(kind));
        world.explains("dns-policy", &["use the node's DNS", "ClusterFirstWithHostNet"]);
        assert_eq!(
            (world.report().slices[0].state, world.report().warnings),
            (State::Stuck, vec![])
        );
    }
    let mut job = train("Job");
    job["spec"]["template"]["spec"]["subdomain"] = Value::Null;
    for workload in [job, train("StatefulSet"), train("Deployment")] {
        running(workload).explains("no-worker-ids", &["TPU_WORKER_ID"]);
    }
}

#[test]
fn it_is_none_where_the_pods_show_otherwise_or_the_owner_waives_it() {
    let mut probed = train("Deployment");
    probed["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] =
        json!({"tcpSocket": {"port": 80}});
    let mut serving = running(probed);
    for pod in serving.pods("train") {
        pod["status"]["conditions"] = json!([{"type": "Ready", "status": "True"}]);
    }
    let mut waived = on_host_network("JobSet");
    waived["metadata"]["annotations"] = json!({"slicegate.io/ignore": "dns-policy"});
    for world in [serving, running(waived)] {
        world.is(State::Running, "");
        assert_eq!(world.report().warnings, []);
    }
}

#[test]
fn a_warning_stays_until_the_slice_has_outlived_it() {
    let mut pod = template("4x4");
    pod["spec"]["nodeSelector"]["cloud.google.com/gke-tpu-accelerator"] = "tpu-v9".into();
    let workload = manifest("JobSet", "ml/train", &pod, 4, 1);
    let mut waiting = World::default();
    waiting.submit(workload.clone());
    assert_eq!(waiting.report().warnings[0].code.as_str(), "accelerator-unknown");
    assert_eq!(running(workload).report().warnings, []);
}

#[test]
fn a_train_job_gets_its_chips_from_its_runtime() {
    let mut world = World::default();
    let step = json!({"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"});
    let mut pod = template("4x4");
    pod["spec"]["containers"][0]["name"] = "node".into();
    let job = json!({"name": "node", "template": {"metadata": {"labels": step}, "spec": {"template": pod}}});
    let spec = json!({"runtimeRef": {"name": "tpu"}, "trainer": {"numNodes": 3}});
    world.add("trainer.kubeflow.org/v1alpha1", "TrainJob", "ml/fit", json!({"spec": spec}));
    let spec = json!({"template": {"spec": {"replicatedJobs": [job]}}});
    world.add(
        "trainer.kubeflow.org/v1alpha1",
        "ClusterTrainingRuntime",
        "tpu",
        json!({"spec": spec}),
    );
    world.explains("host-count", &["would deny TrainJob ml/fit", "spec.trainer.numNodes is 3"]);
    assert_eq!(world.report().slices[0].workload, "TrainJob/fit");
}

#[test]
fn an_inference_service_is_seen_through_what_it_makes() {
    let pod = &template("4x4")["spec"];
    let spec = json!({"parallelism": {"pipeline": 4}, "template": pod, "worker": pod});
    let mut world = World::default();
    world.pool("a", "4x4");
    world.submit(json!({
        "apiVersion": "serving.kserve.io/v1alpha2", "kind": "LLMInferenceService",
        "metadata": {"namespace": "ml", "name": "chat"}, "spec": spec,
    }));
    world.bind("chat-kserve-mn", "a", 0..4);
    assert_eq!(world.report().summary(), "No faults in 1 slice and 4 TPU pods.");
    world.remove(&["Pod", "LeaderWorkerSet"]);
    world.explains("not-running", &["LLMInferenceService ml/chat has slices without a pod"]);
}

#[test]
fn a_job_is_finished_only_once_all_its_completions_are() {
    for kept in [0, 4] {
        let mut world = World::running("Job");
        world.keep_pods("train", kept);
        world
            .pods("train")
            .into_iter()
            .for_each(|pod| pod["status"] = json!({"phase": "Succeeded"}));
        world.get("Job", "train")["status"] = json!({"succeeded": 4});
        world.quota(0, 0);
        world.is(State::Finished, "");
        world.get("Job", "train")["spec"]["completions"] = 8.into();
        world.explains("quota-exceeded", &["No more pods are admitted"]);
    }
}

#[test]
fn a_workload_is_never_told_to_wait_for_itself() {
    let mut world = running(manifest("JobSet", "ml/train", &template("4x4"), 4, 2));
    world.explains(
        "no-such-pool",
        &["JobSet ml/train has 2 slices, and the cluster has 1 node pool"],
    );
    world.pool("b", "4x4");
    world.submit(manifest("JobSet", "lab/other", &template("4x4"), 4, 1));
    world.bind("other", "b", 0..4);
    world.explains("pool-taken", &["Node pool b", "JobSet lab/other holds"]);
}

#[test]
fn pods_that_nothing_numbers_fill_slices_by_their_pools() {
    let mut pod = template("2x4");
    pod["spec"]["containers"][0]["env"] = json!([{"name": "TPU_HOST_BOUNDS", "value": "1,1,1"}]);
    let mut world = World::default();
    world.submit(manifest("Deployment", "ml/train", &pod, 2, 2));
    for pool in ["a", "b"] {
        world.pool(pool, "2x4");
        world.bind("train", pool, 0..2);
    }
    assert_eq!(world.report().summary(), "No faults in 2 slices and 4 TPU pods.");
}

#[test]
fn a_dump_of_version_one_still_shows_that_a_script_lays_the_slice_out() {
    let with = |args: Value| {
        let mut pod = template("4x4");
        pod["spec"]["containers"][0]["args"] = args;
        let mut world = World::default();
        let mut job = manifest("JobSet", "ml/train", &pod, 2, 1);
        job["metadata"]["creationTimestamp"] = ago(HOUR).into();
        job["spec"]["suspend"] = true.into();
        world.objects.push(job);
        world
    };
    with(json!(["", "TPU_HOST_BOUNDS"])).is(State::Suspended, "");
    with(json!(["printenv", "TPU_HOST_BOUNDS"])).explains("host-count", &["needs 4 pods"]);
}
