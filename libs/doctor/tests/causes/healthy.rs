//! Seeded random clusters in which nothing is wrong.

use std::collections::BTreeSet;

use rand::prelude::*;
use serde_json::{Value, json};
use slicegate_doctor::State;
use slicegate_tpu::keys::{ACCELERATOR, HOSTS_OVERRIDE, SLICE_TOPOLOGY, TOPOLOGY, TPU_SLICE};

use crate::world::{KINDS, World, hosts, manifest, template};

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
