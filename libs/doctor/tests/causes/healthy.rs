//! Seeded random clusters in which nothing is wrong.

use std::collections::BTreeSet;

use rand::prelude::*;
use serde_json::{Value, json};
use slicegate_doctor::{State, examine};
use slicegate_tpu::keys::{ACCELERATOR, HOSTS_OVERRIDE, SLICE_TOPOLOGY, TOPOLOGY, TPU_SLICE};

use crate::hangs::{container, ended, publish_unready, unready};
use crate::world::{HOUR, KINDS, World, ago, hosts, manifest, template};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Placement {
    SingleHost,
    WholePool,
    AnnotatedPart,
    CountedPart,
    /// On tpu7x, by annotation alone.
    DynamicPart,
    DynamicOverPools,
    /// The same once Kueue has admitted it, and given it a selector.
    AdmittedOverPools,
}

use Placement::*;

pub const PLACEMENTS: [Placement; 7] = [
    SingleHost,
    WholePool,
    AnnotatedPart,
    CountedPart,
    DynamicPart,
    DynamicOverPools,
    AdmittedOverPools,
];

/// The template, the hosts of a slice and the topology of its pools.
fn shape(placement: Placement, random: &mut StdRng) -> (Value, usize, &'static str) {
    let (pool, own) = match placement {
        SingleHost => ("2x2", "2x2"),
        WholePool => *[("2x4", "2x4"), ("4x4", "4x4"), ("4x8", "4x8")].choose(random).unwrap(),
        AnnotatedPart | CountedPart => {
            *[("4x4", "2x4"), ("4x8", "2x4"), ("4x8", "4x4")].choose(random).unwrap()
        }
        DynamicPart => ("4x4x4", *["2x2x2", "2x2x4"].choose(random).unwrap()),
        DynamicOverPools | AdmittedOverPools => ("4x4x4", "4x4x8"),
    };
    let mut pod = template(pool);
    match placement {
        SingleHost | WholePool => {}
        CountedPart => {
            pod["metadata"]["annotations"] = json!({HOSTS_OVERRIDE: hosts(own).to_string()})
        }
        _ => pod["metadata"]["annotations"] = json!({SLICE_TOPOLOGY: own}),
    }
    if placement >= DynamicPart {
        pod["spec"]["nodeSelector"] = json!({ACCELERATOR: "tpu7x"});
    }
    if placement == AdmittedOverPools {
        pod["spec"]["nodeSelector"][TOPOLOGY] = pool.into();
        pod["metadata"]["annotations"]["kueue.x-k8s.io/podset-required-topology"] = "block".into();
    }
    (pod, hosts(own), pool)
}

/// Gives the slices that it added.
pub fn add_workload(
    world: &mut World,
    name: &str,
    kind: &str,
    placement: Placement,
    random: &mut StdRng,
) -> usize {
    let (mut pod, size, topology) = shape(placement, random);
    if kind == "StatefulSet" {
        let index =
            json!({"fieldRef": {"fieldPath": "metadata.labels['apps.kubernetes.io/pod-index']"}});
        pod["spec"]["containers"][0]["env"] =
            json!([{"name": "TPU_WORKER_ID", "valueFrom": index}]);
    }
    let slices = if kind == "Job" || size > 8 { 1 } else { random.random_range(1..=3) };
    let namespace = ["ml", "team"].choose(random).unwrap();
    world.submit(manifest(kind, &format!("{namespace}/{name}"), &pod, size, slices));
    // Parts of one pool lie side by side, and a large slice fills several.
    let per_pool = hosts(topology);
    for pool in 0..(size * slices).div_ceil(per_pool) {
        let (pool_name, first) = (format!("{name}-{pool}"), world.objects.len());
        world.pool(&pool_name, topology);
        for (index, node) in world.objects[first..].iter_mut().enumerate() {
            node["metadata"]["labels"][ACCELERATOR] =
                pod["spec"]["nodeSelector"][ACCELERATOR].clone();
            if placement >= DynamicPart && name.len().is_multiple_of(2) {
                node["metadata"]["labels"][TPU_SLICE] =
                    format!("{name}-{}", (pool * per_pool + index) / size).into();
            }
        }
        world.bind(name, &pool_name, 0..per_pool);
    }
    slices
}

#[test]
fn healthy_clusters_of_every_kind_give_no_finding() {
    let kinds = [&KINDS[..], &["Deployment", "StatefulSet"]].concat();
    let mut seen = BTreeSet::new();
    for seed in 0..40 {
        let (mut random, mut world, mut slices) =
            (StdRng::seed_from_u64(seed), World::default(), 0);
        for number in 0..5 {
            let (kind, placement) =
                (*kinds.choose(&mut random).unwrap(), *PLACEMENTS.choose(&mut random).unwrap());
            let placement = if kind == "Deployment" { SingleHost } else { placement };
            println!("seed {seed}: {kind} {placement:?}");
            seen.insert((kind, placement));
            slices +=
                add_workload(&mut world, &"w".repeat(number + 1), kind, placement, &mut random);
        }
        world.objects.shuffle(&mut random);
        let report = world.report();
        assert_eq!(
            (&report.findings[..], report.slices.len()),
            (&[][..], slices),
            "{:#?}",
            report.slices
        );
        assert!(
            report.slices.iter().all(|slice| slice.state == State::Running),
            "{:#?}",
            report.slices
        );
        assert!(report.summary().starts_with("No faults"));

        world.remove(&kinds);
        assert_eq!(world.report().findings, []);
    }
    assert!(seen.len() >= 34, "{seen:?}");
}

/// Puts the workload's pods at some point of an ordinary life, and gives the log that they have then.
fn live_through(pods: Vec<&mut Value>, is_job: bool, random: &mut StdRng) -> &'static str {
    let (stage, done) = (random.random_range(0..6), random.random_range(0..=pods.len()));
    for (index, pod) in pods.into_iter().enumerate() {
        let age = random.random_range(1..100);
        match stage {
            0 if index >= done => {
                pod["metadata"]["creationTimestamp"] = ago(age).into();
                let pulling =
                    json!({"name": "main", "state": {"waiting": {"reason": "ContainerCreating"}}});
                pod["status"] = json!({"phase": "Pending", "containerStatuses": [pulling]});
            }
            1 => unready(pod, 30 * age),
            2 if is_job && index < done => {
                pod["status"]["phase"] = "Succeeded".into();
                container(pod)["state"] = ended(0, HOUR, 15 * age);
            }
            3 if is_job => {
                let uploader = json!({"name": "uploader", "state": {"running": {}}});
                pod["status"]["containerStatuses"] =
                    json!([{"name": "main", "state": ended(0, HOUR, 15 * age)}, uploader]);
            }
            4 => {
                (container(pod)["restartCount"], container(pod)["lastState"]) =
                    (4.into(), ended(1, 60, HOUR + age))
            }
            _ => {}
        }
    }
    [
        "Failed to establish SliceBuilder grpc channel to a.b:8471",
        "INFO Loading safetensors checkpoint shards: 40%",
        "completed step: 99\nSaved a checkpoint",
        if is_job { "completed step: 99\nBarrier timed out" } else { "" },
        "Couldn't open iommu group\ncompleted step: 1",
        "failed call to cuInit",
    ][stage]
}

#[test]
fn jobs_that_start_load_and_end_give_no_finding() {
    let mut states = BTreeSet::new();
    for seed in 0..150 {
        let (mut random, mut world) = (StdRng::seed_from_u64(seed), World::default());
        let (kind, placement) =
            (*KINDS.choose(&mut random).unwrap(), *PLACEMENTS[..4].choose(&mut random).unwrap());
        add_workload(&mut world, "w", kind, placement, &mut random);
        publish_unready(&mut world);
        let log = live_through(world.pods("w"), kind.starts_with("Job"), &mut random);
        let mut snapshot = world.snapshot();
        // A slice that has all its pods no longer waits for one.
        let report = world.report();
        let is_starting = report.slices.iter().all(|it| it.state == State::Starting);
        if is_starting || !log.contains("SliceBuilder") {
            for pod in world.pods("w") {
                let name =
                    snapshot.logs_of(None, pod["metadata"]["name"].as_str().unwrap()).remove(0);
                snapshot.add_log(name, log);
            }
        }
        let report = examine(&snapshot, &world.settings());
        assert_eq!(report.findings, [], "seed {seed}: {kind} {placement:?}");
        states.extend(report.slices.iter().map(|it| it.state));
    }
    assert_eq!(states, [State::Running, State::Starting, State::Finished].into());
}
