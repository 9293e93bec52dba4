//! The programs that run on a slice judge our plans and our verdicts.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::process::Command;

use rand::prelude::*;
use serde_json::{Value, json};
use slicegate_harness::{Scratch, peer, repository, run, tool};
use wasm_tests::Edit;
use wasm_tests::workloads::{
    GROUP, JOB, LWS_EXCLUSIVE, jobset, llm_service, lws, ray_cluster, template,
};

use crate::support::{piped, stream};

/// Runs a script of this folder on `input`, with no network, so that it reaches no metadata address.
fn python(interpreter: &str, script: &str, input: &Value, more: &[&OsStr]) -> Vec<Value> {
    let (files, mut command) = (Scratch::new(), Command::new(tool("unshare")));
    command
        .args(["-rn", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"])
        .arg(peer(interpreter));
    command.arg(repository().join("wasm-tests/tests/cli/peers").join(script));
    command.arg(files.write("input.json", input.to_string())).args(more);
    command.envs([("JAX_PLATFORMS", "cpu"), ("TPU_NAME", "none"), ("TPU_WORKER_ID", "0")]);
    serde_json::from_str(run(&mut command).lines().last().unwrap()).unwrap()
}

fn planned(workload: &Value, flags: &[&str]) -> Vec<Value> {
    let entries =
        piped(workload.to_string(), &[&["plan", "-ojson"], flags].concat()).exits(0).entries();
    entries.into_iter().map(|mut it| it["object"].take()).filter(|it| it["kind"] == "Pod").collect()
}

/// As the kubelet gives them.
fn environment(pod: &Value, container: &Value) -> BTreeMap<String, String> {
    let mut known = BTreeMap::<String, String>::new();
    for entry in container["env"].as_array().unwrap() {
        let field = entry["valueFrom"]["fieldRef"]["fieldPath"]
            .as_str()
            .and_then(|it| it.strip_prefix("metadata."));
        let value =
            match field.map(|it| it.trim_end_matches("']").split_once("['").unwrap_or((it, ""))) {
                Some((map, "")) => &pod["metadata"][map],
                Some((map, key)) => &pod["metadata"][map][key],
                None => &entry["value"],
            };
        let text = value.as_str().unwrap_or_default().to_owned();
        let text = known
            .iter()
            .fold(text, |text, (name, value)| text.replace(&format!("$({name})"), value));
        known.insert(entry["name"].as_str().unwrap().into(), text);
    }
    known
}

/// Each with its number of JAX jobs, and the processes in each.
fn plans() -> Vec<(Value, usize, u64)> {
    let v6e = |topology| template("tpu-v6e-slice", topology).without("/spec/restartPolicy");
    let halves = |topology| {
        let pod = template("tpu7x", topology).without("/spec/restartPolicy");
        let half = |name| json!({"name": name, "image": "app", "resources": {"limits": {"google.com/tpu": 2}}});
        pod.with("/spec/containers", json!([half("a"), half("b")]))
    };
    let joined = |mut pod: Value| {
        for container in pod["spec"]["containers"].as_array_mut().unwrap() {
            container["env"] = json!([{"name": "MEGASCALE_NUM_SLICES", "value": "3"}]);
        }
        pod
    };
    let ray = |pod, slices: u32, hosts: u32| {
        ray_cluster(pod)
            .with("/spec/workerGroupSpecs/0/replicas", slices)
            .with("/spec/workerGroupSpecs/0/numOfHosts", hosts)
    };
    let around = |kind: &str, field: &str, cluster: Value| {
        cluster.clone().with("/kind", kind).with("/spec", json!({field: cluster["spec"]}))
    };
    let led = |pod, groups: u32| {
        lws(pod)
            .with("/spec/replicas", groups)
            .annotated(LWS_EXCLUSIVE, "cloud.google.com/gke-nodepool")
    };
    let chipless = json!({"spec": {"nodeSelector": v6e("4x4")["spec"]["nodeSelector"], "containers": [{"name": "a", "image": "app"}]}});
    vec![
        (ray(v6e("4x4"), 1, 4), 1, 4),
        (ray(v6e("8x8"), 2, 16), 2, 16),
        (ray(joined(v6e("4x4")), 3, 4), 1, 12),
        (ray(halves("2x2x2"), 2, 2), 2, 4),
        (ray(joined(halves("2x2x2")), 3, 2), 1, 12),
        (ray(halves("2x2x1"), 1, 1), 1, 2),
        (around("RayJob", "rayClusterSpec", ray(joined(v6e("4x4")), 3, 4)), 1, 12),
        (around("RayService", "rayClusterConfig", ray(v6e("4x4"), 2, 4)), 2, 4),
        (led(v6e("4x4"), 2), 2, 4),
        (led(halves("2x2x4"), 2), 2, 8),
        (
            led(v6e("4x4"), 1)
                .with(&format!("{GROUP}/size"), 5)
                .with(&format!("{GROUP}/leaderTemplate"), chipless),
            1,
            4,
        ),
        (llm_service(v6e("4x4")), 1, 4),
    ]
}

#[test]
#[ignore = "needs SLICEGATE_PEER_JAX_PYTHON"]
fn peer_the_pods_of_a_plan_without_findings_are_whole_jobs_to_jax() {
    let mut failures = Vec::new();
    for (workload, jobs, size) in plans() {
        let entry = piped(workload.to_string(), &["run", "-ojson"]).entries().remove(0);
        assert_eq!(entry["findings"], json!([]), "{workload}");
        let is_for_labels = workload["kind"].as_str().unwrap().starts_with("Ray");
        for flags in
            [&[][..], &["--no-index-labels"]].into_iter().take(1 + usize::from(is_for_labels))
        {
            let pods = planned(&workload, flags);
            let containers = pods.iter().flat_map(|pod| {
                pod["spec"]["containers"].as_array().unwrap().iter().map(move |it| (pod, it))
            });
            let workers: Vec<_> = containers
                .filter(|(_, it)| !it["resources"]["limits"]["google.com/tpu"].is_null())
                .collect();
            let input =
                Value::from_iter(workers.iter().map(|(pod, it)| json!(environment(pod, it))));
            let mut by_coordinator = BTreeMap::<String, BTreeSet<_>>::new();
            for ((pod, _), process) in
                workers.iter().zip(python("JAX_PYTHON", "jax_processes.py", &input, &[]))
            {
                let (id, host) = (
                    process[0].as_u64().unwrap(),
                    process[2].as_str().unwrap().split(['.', ':']).next().unwrap(),
                );
                let own = pod["spec"]["hostname"].as_str().or(pod["metadata"]["name"].as_str());
                if process[1] != size || id == 0 && ![own, Some("localhost")].contains(&Some(host))
                {
                    failures.push(format!("{own:?} of {workload} is {process}"));
                }
                assert!(
                    by_coordinator.entry(host.into()).or_default().insert(id),
                    "a twin in {workload}"
                );
            }
            assert_eq!(
                Vec::from_iter(by_coordinator.into_values()),
                vec![BTreeSet::from_iter(0..size); jobs],
                "{workload}"
            );
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

/// Whether `run` gives each workload this code.
fn are_warned(workloads: &[Value], code: &str) -> Vec<bool> {
    let entries = piped(stream(workloads), &["run", "-ojson"]).entries();
    entries
        .iter()
        .map(|it| it["findings"].as_array().unwrap().iter().any(|it| it["code"] == code))
        .collect()
}

/// The accelerator, the topology, the hosts, and the devices of a slice.
const SLICES: [(&str, &str, u32, u32); 6] = [
    ("tpu-v6e-slice", "2x2", 1, 4),
    ("tpu-v6e-slice", "4x4", 4, 16),
    ("tpu-v5-lite-podslice", "8x8", 16, 64),
    ("tpu-v5p-slice", "4x4x12", 48, 192),
    ("tpu7x", "2x2x1", 1, 8),
    ("tpu7x", "2x2x4", 4, 32),
];

fn running(
    script: &str,
    (accelerator, topology, hosts, _): (&str, &str, u32, u32),
    slices: u32,
) -> Value {
    let pod = template(accelerator, topology)
        .with("/spec/containers/0/command", json!(["bash", "-c", script]));
    let set = jobset(pod).with("/spec/replicatedJobs/0/replicas", slices);
    set.with(&format!("{JOB}/parallelism"), hosts).with(&format!("{JOB}/completions"), hosts)
}

#[test]
#[ignore = "needs SLICEGATE_PEER_JAX_PYTHON and SLICEGATE_PEER_MAXTEXT_SOURCE"]
fn peer_maxtext_refuses_just_the_meshes_that_are_warned_of() {
    let mut random = StdRng::seed_from_u64(1);
    let axes = [
        "data",
        "fsdp",
        "fsdp_transpose",
        "tensor",
        "tensor_sequence",
        "context",
        "context_usp_ulysses",
        "pipeline",
        "expert",
    ];
    let cases = (0..600).map(|_| {
        let shape = *SLICES.choose(&mut random).unwrap();
        // GKE joins no slices of one host.
        let slices = if shape.2 == 1 { 1 } else { random.random_range(1..=4) };
        let flags = (0..random.random_range(0..4)).map(|_| {
            let (family, axis) = (
                ["ici", "ici", "dcn"].choose(&mut random).unwrap(),
                axes.choose(&mut random).unwrap(),
            );
            (
                format!("{family}_{axis}_parallelism"),
                *[-1, 1, 2, 2, 3, 4, 4, 8, 16].choose(&mut random).unwrap(),
            )
        });
        let flags: BTreeMap<_, i32> = flags.collect();
        let words: String =
            flags.iter().map(|(key, size)| format!(" \\\n  {key}={size}")).collect();
        let script = format!("python3 -m maxtext.trainers.pre_train.train run_name=a{words}");
        (running(&script, shape, slices), json!([shape.3, slices, flags]))
    });
    let (workloads, input): (Vec<_>, Vec<_>) = cases.unzip();
    let are_made = python(
        "JAX_PYTHON",
        "maxtext_meshes.py",
        &json!(input),
        &[peer("MAXTEXT_SOURCE").as_os_str()],
    );
    let warned = are_warned(&workloads, "maxtext-mesh");
    for ((case, is_made), is_warned) in input.iter().zip(are_made).zip(&warned) {
        assert_ne!(is_made, *is_warned, "{case}");
    }
    let refused = warned.iter().filter(|it| **it).count();
    println!("MaxText refuses {refused} of {}.", warned.len());
    assert!((100..500).contains(&refused));
}
