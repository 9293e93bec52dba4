//! A dump keeps all that the rules and the checks read, and no free text.

use std::collections::BTreeSet;

use rand::prelude::*;
use serde_json::{Value, json};
use slicegate_doctor::dump::trim;
use slicegate_doctor::examine;
use slicegate_kit::FieldPath;
use slicegate_kit::object::map_at;

use crate::world::{KINDS, World, manifest, template};

const MARKER: &str = "hunter2";

/// Where in a template, and what.
fn template_edits() -> Vec<(&'static str, Value)> {
    let env = |name: &str, value: &str| {
        ("/spec/containers/0", json!({"env": [{"name": name, "value": value}]}))
    };
    let args = |script: &str| ("/spec/containers/0", json!({"args": [script]}));
    let coordinator =
        json!({"fieldRef": {"fieldPath": "metadata.labels['jobset.sigs.k8s.io/coordinator']"}});
    vec![
        env("TPU_WORKER_ID", "1"),
        env("TPU_NAME", "a"),
        env("MEGASCALE_NUM_SLICES", "3"),
        env("MEGASCALE_SLICE_ID", "0"),
        env("TORCH_TPU_SLICEBUILDER_ADDRESSES", "tpu-0-0.a:1"),
        env("SCRIPT", "export TPU_HOST_BOUNDS=1,1,1"),
        args("export TPU_PROCESS_BOUNDS=1,1,1; run"),
        args("echo $TPU_WORKER_HOSTNAMES"),
        args("--resource_manager_address=a --instance_count=7 --instance_type=tpuv6e:8x8"),
        ("/spec/containers/0", json!({"env": [{"name": "HEAD", "valueFrom": coordinator}]})),
        ("/spec/containers/0", json!({"readinessProbe": {"exec": {"command": ["true"]}}})),
        ("/spec", json!({"hostNetwork": true})),
        ("/spec", json!({"restartPolicy": "OnFailure"})),
        ("/metadata/annotations", json!({"kueue.x-k8s.io/podset-slice-size": "3"})),
        ("/spec/nodeSelector", json!({"cloud.google.com/gke-tpu-accelerator": "tpu-v3-slice"})),
    ]
}

fn workload_edits(kind: &str) -> Vec<(&'static str, Value)> {
    let (workers, job) = ("/spec/workerGroupSpecs/0", "/spec/replicatedJobs/0/template/spec");
    let v2 = json!({"env": [{"name": "RAY_enable_autoscaler_v2", "value": "1"}]});
    match kind {
        "RayCluster" => vec![
            (workers, json!({"idleTimeoutSeconds": 60})),
            (
                workers,
                json!({"resources": {"a": "1"}, "rayStartParams": {"num-cpus": "1", "labels": "a=b"}}),
            ),
            (workers, json!({"labels": {"a": "b c"}, "minReplicas": 1, "maxReplicas": 9})),
            (
                "/spec",
                json!({"enableInTreeAutoscaling": true, "autoscalerOptions": {"version": "v2"}}),
            ),
            ("/spec/headGroupSpec/template/spec/containers/0", v2),
        ],
        "JobSet" => vec![
            (job, json!({"completionMode": "NonIndexed"})),
            (job, json!({"backoffLimit": 0})),
            ("/spec", json!({"failurePolicy": {"restartStrategy": "InPlaceRestart"}})),
            (
                "/spec",
                json!({"coordinator": {"replicatedJob": "tpu"}, "network": {"enableDNSHostnames": false}}),
            ),
        ],
        "Job" => vec![
            ("/spec", json!({"completions": 9})),
            ("/spec", json!({"podFailurePolicy": {"rules": []}})),
        ],
        "LeaderWorkerSet" => vec![
            (
                "/spec",
                json!({"startupPolicy": "LeaderReady", "networkConfig": {"subdomainPolicy": "UniquePerReplica"}}),
            ),
            ("/spec/leaderWorkerTemplate", json!({"subGroupPolicy": {"subGroupSize": 3}})),
        ],
        _ => vec![("/spec", json!({"podManagementPolicy": "Parallel", "serviceName": "absent"}))],
    }
}

fn edit(object: &mut Value, edits: &[(&str, Value)], random: &mut StdRng) {
    for (pointer, fields) in
        edits.iter().filter(|_| random.random_bool(2.0 / edits.len().max(4) as f64))
    {
        map_at(object, &FieldPath::new(pointer))
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
    }
}

/// Workloads of every kind with random faults, some of them running, in two namespaces.
fn seeded(seed: u64) -> World {
    let (mut random, mut world) = (StdRng::seed_from_u64(seed), World::default());
    for name in ["a", "b", "c"] {
        let kind = *[&KINDS[..], &["StatefulSet"]].concat().choose(&mut random).unwrap();
        let (mut pod, slices) = (template("4x4"), random.random_range(1..=2));
        edit(&mut pod, &template_edits(), &mut random);
        let namespace = ["ml", "lab"].choose(&mut random).unwrap();
        let hosts = *[4, 4, 3].choose(&mut random).unwrap();
        let mut workload = manifest(kind, &format!("{namespace}/{name}"), &pod, hosts, slices);
        edit(&mut workload, &workload_edits(kind), &mut random);
        world.submit(workload);
        world.pool(name, "4x4");
        world.bind(name, name, 0..random.random_range(0..=1) * 4);
    }
    world
}

#[test]
fn a_cluster_and_its_dump_give_the_same_report() {
    let mut codes = BTreeSet::new();
    for seed in 0..200 {
        // `report` holds the dump against the cluster.
        let report = seeded(seed).report();
        codes.extend(
            report.findings.into_iter().chain(report.warnings).map(|it| it.code.to_string()),
        );
    }
    for code in
        ["kuberay-refuses", "pathways-arguments", "copied-from-pod", "backoff-limit", "start-order"]
    {
        assert!(codes.contains(code), "{code} is not among {codes:?}");
    }
    assert!(codes.len() >= 18, "{codes:?}");
}

/// Gives every map of a spec a field that no kind has, and every script and variable more text.
fn plant(value: &mut Value, random: &mut StdRng) {
    let glue = [";export A=", ",--key=", " ", "&", "'", "/"].choose(random).unwrap();
    match value {
        Value::Array(list) => list.iter_mut().for_each(|item| plant(item, random)),
        Value::Object(map) if map.contains_key("image") => {
            let flag = [
                "--instance_count=2",
                "--instance_type=tpuv6e:4x4",
                "--resource_manager_address=",
                "TPU_NAME=",
            ];
            let script = format!("{}{glue}{MARKER}", flag.choose(random).unwrap());
            map.extend([
                ("command".into(), json!([MARKER, script])),
                ("workingDir".into(), json!(MARKER)),
            ]);
            map.insert("env".into(), json!([{"name": "TOKEN", "value": script}]));
            map.insert("livenessProbe".into(), json!({"exec": {"command": [MARKER]}}));
        }
        Value::Object(map) => {
            let has_children = |key: &&String| {
                [
                    "spec",
                    "metadata",
                    "template",
                    "Template",
                    "Spec",
                    "Specs",
                    "Jobs",
                    "ontainers",
                    "worker",
                    "workers",
                ]
                .iter()
                .any(|end| key.ends_with(end))
            };
            let keys: Vec<_> = map.keys().filter(has_children).cloned().collect();
            keys.iter().for_each(|key| plant(&mut map[key], random));
            let free = json!({"example.com/a": MARKER, "ray.io/a": MARKER, "redis-password": MARKER, "memory": MARKER});
            let names = ["newField", "entrypoint", "pathwaysDir", "rayStartParams", "volumes"];
            map.extend(names.map(|name| (name.into(), free.clone())));
            map.insert("annotations".into(), free);
        }
        _ => {}
    }
}

#[test]
fn no_marker_in_a_free_text_field_reaches_a_dump() {
    for seed in 0..40 {
        let (mut random, mut world) = (StdRng::seed_from_u64(seed), seeded(seed));
        let cluster = manifest("RayCluster", "ml/a", &template("4x4"), 4, 1)["spec"].take();
        let set = manifest("JobSet", "ml/a", &template("4x4"), 4, 1);
        let pod = template("4x4");
        let workers = json!([{"type": "ct6e-standard-4t", "topology": "4x4"}]);
        for (version, kind, spec) in [
            (
                "ray.io/v1",
                "RayJob",
                json!({"metadata": {"key": MARKER}, "rayClusterSpec": cluster}),
            ),
            ("pathways-job.pathways.domain/v1", "PathwaysJob", json!({"workers": workers})),
            (
                "trainer.kubeflow.org/v1alpha1",
                "TrainJob",
                json!({"runtimeRef": {"name": "a"}, "trainer": {"args": [MARKER]}}),
            ),
            (
                "trainer.kubeflow.org/v1alpha1",
                "TrainingRuntime",
                json!({"template": {"spec": set["spec"]}}),
            ),
            (
                "serving.kserve.io/v1alpha2",
                "LLMInferenceService",
                json!({"model": {"uri": MARKER}, "template": pod["spec"]}),
            ),
        ] {
            world.add(version, kind, "ml/other", json!({"spec": spec}));
        }
        for mut object in world.objects {
            plant(&mut object, &mut random);
            let kept = trim(object.clone(), None)
                .unwrap_or_else(|| panic!("{} is dropped", object["kind"]));
            assert!(!kept.to_string().contains(MARKER), "seed {seed}: {kept}");
        }
    }
}

#[test]
fn of_other_namespaces_a_dump_has_only_who_holds_a_node() {
    let mut world = World::pending("JobSet");
    let mut pod = template("4x4");
    pod["metadata"]["labels"] = json!({"customer": MARKER});
    pod["spec"]["containers"][0]["image"] = MARKER.into();
    for name in ["lab/holder", &format!("lab/{MARKER}")] {
        world.submit(manifest("Job", name, &pod, 4, 1));
    }
    world.bind("holder", "a", 0..4);
    world.add("v1", "Namespace", MARKER, json!({}));
    world.namespace = Some("ml".into());
    let fault = world.finds("pool-taken", &["Job lab/holder holds 4 nodes"]);

    let objects: Vec<_> = world.objects.into_iter().filter_map(|it| trim(it, Some("ml"))).collect();
    assert!(!json!(objects).to_string().contains(MARKER));
    // Read without the flag, it judges nothing by what is left of the others.
    let dump = World { objects, namespace: None };
    assert_eq!(examine(&dump.snapshot(), &dump.settings()).findings, [fault]);
}
