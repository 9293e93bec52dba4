//! Slices whose pods run, or seem about to, and do no work.

use serde_json::{Value, json};
use slicegate_doctor::State;
use slicegate_tpu::keys::{SLICE_TOPOLOGY, TPU_RESOURCE};

use crate::world::{
    HOUR, KINDS, NOW, World, ago, condition, manifest, set_variable, template, train,
};

pub fn container(pod: &mut Value) -> &mut Value {
    &mut pod["status"]["containerStatuses"][0]
}

pub fn ended(code: i64, life: i64, age: i64) -> Value {
    json!({"terminated": {"exitCode": code, "startedAt": ago(age + life), "finishedAt": ago(age)}})
}

pub fn unready(pod: &mut Value, age: i64) {
    pod["status"]["conditions"] =
        json!([{"type": "Ready", "status": "False", "lastTransitionTime": ago(age)}]);
    container(pod)["state"] = json!({"running": {"startedAt": ago(age)}});
}

/// Without this, hosts that are not ready cannot find each other.
pub fn publish_unready(world: &mut World) {
    let services = world.objects.iter_mut().filter(|it| it["kind"] == "Service");
    services.for_each(|service| service["spec"]["publishNotReadyAddresses"] = true.into());
}

fn server() -> World {
    let mut world = World::default();
    world.pool("a", "2x2");
    world.submit(manifest("Deployment", "ml/train", &template("2x2"), 1, 1));
    world.bind("train", "a", 0..1);
    world
}

fn has_note(world: &World, text: &str) -> bool {
    world.report().notes.iter().any(|note| note.contains(text))
}

#[test]
fn a_worker_that_ended_long_before_its_peers_is_a_fault_and_a_job_that_ends_is_none() {
    for kind in ["Job", "JobSet"] {
        let after = |done: std::ops::Range<usize>, age| {
            let mut world = World::running(kind);
            for pod in world.pods("train").drain(done) {
                pod["status"]["phase"] = "Succeeded".into();
                container(pod)["state"] = ended(0, 60, age);
            }
            world
        };
        after(2..3, 4 * HOUR).explains("worker-ended", &["4h later it still has 3 running peers"]);
        assert_eq!(after(2..3, 4 * HOUR).report().slices[0].stuck_seconds, Some(4 * HOUR));
        after(2..3, 600).is(State::Running, "1 of its pods have succeeded");
        after(1..4, HOUR).is(State::Running, "3 of its pods have succeeded");
        after(1..4, 4 * HOUR).explains("worker-ended", &[]);

        let mut waived = after(2..3, 4 * HOUR);
        waived.get(kind, "train")["metadata"]["annotations"] =
            json!({"slicegate.io/ignore": "worker-ended"});
        waived.is(State::Running, "1 of its pods");
    }
}

#[test]
fn sidecars_that_outlive_the_work_are_a_fault_after_half_an_hour() {
    for kind in KINDS {
        let after = |done: usize, age| {
            let mut world = World::running(kind);
            for pod in world.pods("train").into_iter().take(done) {
                let sidecar = json!({"name": "proxy", "state": {"running": {}}});
                pod["status"]["containerStatuses"] =
                    json!([{"name": "main", "state": ended(0, 60, age)}, sidecar]);
            }
            world
        };
        after(4, 2 * HOUR)
            .explains("only-sidecars-run", &["ended 2h ago. Only \"proxy\" still runs"]);
        after(4, 300).is(State::Running, "the work has ended in 4 pods");
        after(1, 2 * HOUR).explains("worker-ended", &[]);
    }
}

#[test]
fn a_pod_that_never_becomes_ready_is_a_fault_and_one_that_loads_is_not() {
    for kind in KINDS {
        let mut world = World::running(kind);
        publish_unready(&mut world);
        world.pods("train").into_iter().for_each(|pod| unready(pod, 1800));
        world.is(State::Starting, "4 pods to become ready");
        world.pods("train").into_iter().for_each(|pod| unready(pod, 2 * HOUR));
        let pod = world.pods("train")[0].clone();
        world.event(&pod, "Unhealthy", "Readiness probe failed: refused", 10);
        world.explains(
            "never-ready",
            &["not been ready for 2h", "“Readiness probe failed: refused”"],
        );
        for pod in world.pods("train") {
            pod["spec"]["containers"][0]["startupProbe"] =
                json!({"periodSeconds": 60, "failureThreshold": 180});
        }
        world.is(State::Starting, "to become ready");
    }
}

#[test]
fn a_node_without_chips_and_a_part_on_hosts_that_are_not_wired_together_are_faults() {
    for kind in KINDS {
        let mut world = World::running(kind);
        world.get("Node", "a-1")["status"]["allocatable"][TPU_RESOURCE] = "0".into();
        world.explains("chips-lost", &["offers no TPUs any more: a-1"]);
        world.get("Node", "a-1")["status"]["allocatable"][TPU_RESOURCE] = "3".into();
        world.explains("chips-lost", &["only 3 of its TPUs"]);

        for (key, nodes) in [("slice", 0..2), ("slice", 1..3), ("partition", 1..3)] {
            let (mut world, mut part) = (World::default(), template("4x4"));
            part["metadata"]["annotations"] = json!({SLICE_TOPOLOGY: "2x4"});
            world.pool("a", "4x4");
            let key = format!("cloud.google.com/gke-tpu-{key}-2x4-id");
            (0..4).for_each(|n| {
                world.get("Node", &format!("a-{n}"))["metadata"]["labels"][&key] =
                    format!("b{}", n / 2).into()
            });
            world.submit(manifest(kind, "ml/train", &part, 2, 1));
            world.bind("train", "a", nodes.clone());
            match nodes.start {
                0 => world.is(State::Running, ""),
                _ => world.explains(
                    "part-scattered",
                    &["2 different parts", &format!("{key} is b0, b1")],
                ),
            }
        }
    }
}

#[test]
fn pods_that_are_evicted_in_a_row_are_a_fault_until_one_lasts() {
    let after = |evictions: i64, age: i64| {
        let mut world = server();
        world.pods("train")[0]["metadata"]["creationTimestamp"] = ago(age).into();
        let newest = world.pods("train")[0].clone();
        for number in 0..evictions {
            let (mut pod, end) = (newest.clone(), age + 600 * number);
            pod["metadata"]["name"] = format!("old-{number}").into();
            pod["metadata"]["creationTimestamp"] = ago(end + 600).into();
            let containers = json!([{"name": "main", "state": ended(137, 600, end)}]);
            pod["status"] = json!({"phase": "Failed", "reason": "Evicted", "message": "low on disk", "containerStatuses": containers});
            world.objects.push(pod);
        }
        world
    };
    after(3, 300).explains(
        "worker-evicted",
        &["3 pods in a row were evicted, after 10m each", "low on disk"],
    );
    after(2, 300).is(State::Running, "");
    after(3, 2 * HOUR).is(State::Running, "");
}

#[test]
fn a_probe_that_kills_is_told_from_a_crash_also_between_two_runs() {
    let with = |code, state: Value, event: Option<(&str, &str)>| {
        let mut world = server();
        unready(world.pods("train")[0], 20);
        *container(world.pods("train")[0]) = json!({"name": "main", "restartCount": 5, "state": state, "lastState": ended(code, 120, 100)});
        let pod = world.pods("train")[0].clone();
        event.into_iter().for_each(|(reason, message)| world.event(&pod, reason, message, 130));
        world
    };
    let liveness = Some(("Unhealthy", "Liveness probe failed: refused"));
    for state in [
        json!({"waiting": {"reason": "CrashLoopBackOff"}}),
        json!({"running": {"startedAt": ago(20)}}),
    ] {
        with(137, state.clone(), liveness)
            .explains("probe-kills", &["liveness probe", "after 2m", "add a startupProbe"]);
        with(
            1,
            state.clone(),
            Some(("Killing", "Container main failed startup probe, will be restarted")),
        )
        .explains("probe-kills", &["raise the startupProbe's failureThreshold"]);
        with(1, state.clone(), liveness).explains("worker-crashing", &["exit code 1"]);
        with(137, state, None).explains("worker-crashing", &["exit code 137"]);
    }
}

#[test]
fn what_keeps_a_container_from_starting_is_named_and_is_no_crash() {
    for kind in KINDS {
        let mut world = World::running(kind);
        container(world.pods("train")[0])["state"] = ended(1, 60, 600);
        for (reason, message, code, text) in [
            ("ErrImagePull", "denied", "image-unavailable", "cannot pull the image \"app\""),
            (
                "CreateContainerConfigError",
                "secret \"hf\" not found",
                "object-missing",
                "secret \"hf\"",
            ),
            (
                "CreateContainerConfigError",
                "couldn't find key a in ConfigMap ml/b",
                "object-missing",
                "key a",
            ),
        ] {
            container(world.pods("train")[2])["state"] =
                json!({"waiting": {"reason": reason, "message": message}});
            world.explains(code, &[text]);
        }
        let mut world = World::running(kind);
        world.pods("train")[1]["status"] = json!({"phase": "Pending"});
        let pod = world.pods("train")[1].clone();
        world.event(
            &pod,
            "FailedMount",
            "MountVolume.SetUp failed for volume \"v\" : configmap \"code\" not found",
            60,
        );
        world.explains("object-missing", &["configmap \"code\" not found"]);
    }
}

#[test]
fn jobsets_webhook_refuses_the_followers_of_two_leaders() {
    let mut world = World::running("JobSet");
    world.keep_pods("train", 1);
    let mut failed = world.pods("train")[0].clone();
    (failed["metadata"]["name"], failed["status"]["phase"]) = ("old".into(), "Failed".into());
    world.objects.push(failed);
    world.explains("worker-crashing", &[]);
    let job = world.get("Job", "train-tpu-0").clone();
    world.event(
        &job,
        "FailedCreate",
        "denied the request: expected 1 leader pod (train-tpu-0-0), but got 2",
        30,
    );
    world.explains("pods-refused", &["the failed pod old and the new pod", "delete that pod"]);
}

#[test]
fn an_id_out_of_range_is_named_be_it_negative() {
    for kind in KINDS {
        let mut world = World::running(kind);
        for (pod, id) in world.pods("train").into_iter().zip(["0", "1", "2", "-1"]) {
            set_variable(pod, "TPU_WORKER_ID", id);
        }
        let findings = world.report().findings;
        assert!(
            findings.iter().any(|it| it.message.ends_with("is set to \"-1\".")),
            "{findings:#?}"
        );
    }
}

pub fn isolate(world: &mut World, spec: Value) {
    world.add(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        &format!("ml/p{}", world.objects.len()),
        json!({"spec": spec}),
    );
}

#[test]
fn a_network_policy_is_a_note_until_something_shows_that_it_is_enforced() {
    let closed = json!({"podSelector": {}});
    let same = json!([{"podSelector": {}}]);
    for (specs, note) in [
        (vec![closed.clone()], Some("reaching each other")),
        (vec![json!({"podSelector": {"matchLabels": {"app": "other"}}})], None),
        (vec![closed.clone(), json!({"podSelector": {}, "ingress": [{"from": same}]})], None),
        (
            vec![json!({"podSelector": {}, "ingress": [{"ports": [{"port": 8000}]}]})],
            Some("port 8471"),
        ),
        (
            vec![
                json!({"podSelector": {}, "ingress": [{"ports": [{"port": 8000, "endPort": 9000}]}]}),
            ],
            None,
        ),
        (
            vec![
                json!({"podSelector": {}, "ingress": [{"from": [{"ipBlock": {"cidr": "10.0.0.0/8"}}]}]}),
            ],
            None,
        ),
        (
            vec![json!({"policyTypes": ["Egress"], "egress": [{"ports": [{"port": 8471}]}]})],
            Some("each other's names"),
        ),
    ] {
        let mut world = World::running("JobSet");
        specs.into_iter().for_each(|spec| isolate(&mut world, spec));
        world.is(State::Running, "");
        assert_eq!(has_note(&world, note.unwrap_or("NetworkPolicy")), note.is_some(), "{note:?}");
        world.add(
            "v1",
            "Pod",
            "kube-system/anetd-x",
            json!({"spec": {"nodeName": "a-0"}, "status": {"phase": "Running"}}),
        );
        match note {
            Some(text) => world.explains("network-policy", &[text, "enforces"]),
            None => world.is(State::Running, ""),
        }
    }
}

#[test]
fn different_images_and_maintenance_are_notes() {
    let mut world = World::running("Job");
    assert!(!has_note(&world, "images") && !has_note(&world, "Maintenance"));
    for (index, pod) in world.pods("train").into_iter().enumerate() {
        container(pod)["imageID"] = format!("app@sha256:{}", index / 3).into();
    }
    world.get("Node", "a-2")["metadata"]["labels"]["cloud.google.com/scheduled-maintenance-time"] =
        (NOW + HOUR).to_string().into();
    assert!(has_note(&world, "run different images: sha256:0, sha256:1"));
    assert!(has_note(
        &world,
        &format!("node a-2 will stop slice train of ml/train at {}", ago(-HOUR))
    ));
    world.is(State::Running, "");
}

#[test]
fn the_costliest_fault_comes_first_and_the_summary_counts_the_chips() {
    let mut world = World::default();
    for (name, topology, hosts) in [("a", "2x4", 2), ("b", "4x4", 4), ("idle", "2x4", 0)] {
        world.pool(name, topology);
        if hosts > 0 {
            world.submit(manifest("Job", &format!("ml/{name}"), &template(topology), hosts, 1));
            world.bind(name, name, 0..hosts);
            world.get("Node", &format!("{name}-0"))["status"]["conditions"] =
                json!([condition("Ready", "False", "", "")]);
        }
    }
    let report = world.report();
    assert_eq!(
        json!(report.findings.iter().map(|it| &it.workload).collect::<Vec<_>>()),
        json!(["Job/b", "Job/a"])
    );
    assert_eq!(
        report.summary(),
        "2 faults in 2 slices and 6 TPU pods. Held by stuck slices: 24 chips. Idle: 8 chips."
    );
    assert_eq!(
        (&report.idle_pools[..], report.slices[0].stuck_seconds),
        (&["idle".to_owned()][..], Some(300))
    );

    // The pods of other namespaces may hold any of them.
    let mut coverage = slicegate_doctor::Coverage::default();
    [("Node", None), ("Pod", Some("ml"))]
        .into_iter()
        .for_each(|(kind, only)| coverage.add(kind, only));
    world.objects.push(coverage.to_object());
    assert_eq!(world.report().chips.idle, None);
}

#[test]
fn a_job_of_several_slices_has_no_phantom() {
    let (mut world, mut job) = (World::default(), train("Job"));
    (job["spec"]["parallelism"], job["spec"]["completions"]) = (8.into(), 8.into());
    job["spec"]["completionMode"] = "NonIndexed".into();
    world.submit(job);
    for pool in ["a", "b"] {
        world.pool(pool, "4x4");
        world.bind("train", pool, 0..4);
    }
    assert_eq!(world.report().slices.iter().map(|it| it.running).collect::<Vec<_>>(), [4, 4]);
}
