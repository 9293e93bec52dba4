//! Where the real scheduler puts the pods that tpu-pod admits.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use rand::prelude::*;
use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{Cluster, Process, Serve, eventually, patched, repository};

use crate::pools::{HOST_KEY, POOL_KEY, Pools, SUBBLOCK_KEY};
use crate::support::*;

/// A cluster with a scheduler, this build's tpu-pod, and that of the first release.
struct Stage {
    cluster: Cluster,
    current: Serve,
    released: Serve,
    _scheduler: Process,
}

fn stage() -> &'static Stage {
    static STAGE: LazyLock<Stage> = LazyLock::new(|| {
        let cluster = Cluster::start();
        let builder = || Serve::builder().kubeconfig(cluster.kubeconfig());
        let module = repository().join("wasm-tests/tests/release/given/tpu-pod.wasm");
        let pods = json!([{"apiVersion": "v1", "kind": "Pod"}]);
        let released = json!({"name": "released", "module": module, "contextAwareResources": pods});
        Stage {
            _scheduler: cluster.start_scheduler(),
            current: builder().config(tpu_pod("confirm")).start(),
            released: builder().config(json!({"policies": [released]})).start(),
            cluster,
        }
    });
    &STAGE
}

impl Stage {
    fn create(&self, server: &Serve, pod: &Value) {
        let response = server.admit("/mutate", pod);
        assert_eq!(response["warnings"], Value::Null);
        self.cluster.create(&patched(pod, &response));
    }
}

/// A kind of slice: its group's name, its pool's topology, its own, and the label that bounds it.
#[derive(Clone, Copy)]
struct Kind {
    group: &'static str,
    pool: &'static str,
    part: Option<&'static str>,
    hosts: usize,
    key: &'static str,
}

const WHOLE: Kind = Kind { group: "whole", pool: "4x4", part: None, hosts: 4, key: POOL_KEY };
const KINDS: [Kind; 4] = [
    WHOLE,
    Kind { group: "half", pool: "4x8", part: Some("4x4"), hosts: 4, key: SUBBLOCK_KEY },
    Kind { group: "pair", pool: "4x8", part: Some("2x4"), hosts: 2, key: HOST_KEY },
    Kind { group: "one", pool: "4x4", part: Some("2x2"), hosts: 1, key: "kubernetes.io/hostname" },
];

impl Kind {
    /// The pods of one slice. `index` is KubeRay's, if it sets index labels.
    fn pods(&self, pools: &Pools, namespace: &str, name: &str, index: Option<usize>) -> Vec<Value> {
        let group = Group::new(namespace, if self.hosts == 1 { 1 } else { 4 });
        let pod = |host| {
            let mut pod = index.map_or_else(|| group.pod(), |index| group.indexed_pod(index, host));
            let labels = &mut pod["metadata"]["labels"];
            (labels["ray.io/cluster"], labels["ray.io/group"]) = (name.into(), self.group.into());
            if let Some(index) = index.filter(|_| self.hosts > 1) {
                labels["ray.io/worker-group-replica-name"] =
                    format!("{}-x{index}", self.group).into();
            }
            if let Some(part) = self.part {
                pod["metadata"]["annotations"]["cloud.google.com/gke-tpu-slice-topology"] =
                    part.into();
            }
            pod["spec"]["nodeSelector"] = pools.selector(self.pool);
            pod
        };
        (0..self.hosts).map(pod).collect()
    }
}

/// Makes random clusters and room for all, and creates their pods in a random order. Gives the
/// number of slices, or two that share a domain.
fn schedule_mix(server: &Serve, seed: u64, kinds: &[Kind]) -> Result<usize, String> {
    let (cluster, mut random) = (&stage().cluster, StdRng::seed_from_u64(seed));
    let mut pools = Pools::new(cluster);
    let namespaces = [(); 2].map(|()| cluster.namespace("mix"));
    let (mut pods, mut slices) = (Vec::new(), BTreeMap::<_, usize>::new());
    for (namespace, name) in namespaces.iter().flat_map(|each| [(each, "train"), (each, "serve")]) {
        let has_indices = random.random_bool(0.5);
        for kind in kinds.choose_multiple(&mut random, 2).collect::<Vec<_>>() {
            for replica in 0..random.random_range(1..=2) {
                pods.extend(kind.pods(&pools, namespace, name, has_indices.then_some(replica)));
                *slices.entry(kind.pool).or_default() += 1;
            }
        }
    }
    // The scheduler may put each part of a 4x8 pool in another half, and no further apart.
    pools.add("4x4", 4, slices.get("4x4").copied().unwrap_or(0));
    pools.add("4x8", 8, slices.get("4x8").map_or(0, |parts| parts.div_ceil(2)));
    pods.shuffle(&mut random);
    pods.iter().for_each(|pod| stage().create(server, pod));

    let stored =
        || namespaces.iter().flat_map(|each| cluster.pods(each).list()).collect::<Vec<_>>();
    eventually(&format!("all pods of mix {seed} are bound"), || {
        let pods = stored();
        let unbound = pods.iter().find(|pod| pod["spec"]["nodeName"].is_null());
        match (check_domains(&pools, &pods), unbound) {
            (Ok(()), Some(pod)) => Err(format!("{}: {}", slice_of(pod), pod["status"])),
            (checked, _) => Ok(checked),
        }
    })?;
    let mut hosts = BTreeMap::<_, Vec<_>>::new();
    for pod in stored() {
        hosts.entry((slice_of(&pod), kind_of(&pod).hosts)).or_default().push(ray::slot(&pod).1);
    }
    for ((slice, size), ids) in &mut hosts {
        ids.sort_unstable();
        assert_eq!(*ids, Vec::from_iter(0..*size), "{slice}");
    }
    Ok(hosts.len())
}

fn kind_of(pod: &Value) -> Kind {
    *KINDS.iter().find(|kind| pod["metadata"]["labels"]["ray.io/group"] == kind.group).unwrap()
}

fn slice_of(pod: &Value) -> String {
    let (namespace, labels) = (&pod["metadata"]["namespace"], &pod["metadata"]["labels"]);
    json!([namespace, labels["ray.io/cluster"], labels["replicaIndex"]]).to_string()
}

/// A bound pod is in another's domain if, and only if, it is of the same slice.
fn check_domains(pools: &Pools, pods: &[Value]) -> Result<(), String> {
    let bound = || pods.iter().filter(|pod| pod["spec"]["nodeName"].is_string());
    for (pod, other) in bound().flat_map(|pod| bound().map(move |other| (pod, other))) {
        let (key, slices) = (kind_of(pod).key, [pod, other].map(slice_of));
        match (pools.domain(pod, key) == pools.domain(other, key), slices[0] == slices[1]) {
            (true, false) => return Err(format!("{} share a {key}", slices.join(" and "))),
            (false, true) => return Err(format!("{} is split by {key}", slices[0])),
            _ => {}
        }
    }
    Ok(())
}

#[test]
fn every_slice_of_a_random_mix_ends_whole_in_a_domain_of_its_own() {
    let rounds = std::env::var("SLICEGATE_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let kinds = if seed % 3 == 2 { &[WHOLE][..] } else { &KINDS };
        println!("mix {seed}: {} slices", schedule_mix(&stage().current, seed, kinds).unwrap());
    }
}

/// The check above can fail. The scheduler breaks ties at random, so a mix may be lucky.
#[test]
fn the_first_releases_affinity_lets_namesakes_share_a_pool() {
    let fault = (0..30).find_map(|seed| schedule_mix(&stage().released, seed, &[WHOLE]).err());
    assert!(fault.unwrap().ends_with(&format!("share a {POOL_KEY}")));
}

#[test]
fn a_slice_that_the_first_release_began_is_completed_in_its_pool() {
    let stage = stage();
    for index in [None, Some(0)] {
        let (mut pools, namespace) = (Pools::new(&stage.cluster), stage.cluster.namespace("half"));
        pools.add("4x4", 4, 3);
        let servers = [&stage.released, &stage.released, &stage.current, &stage.current];
        for (pod, server) in WHOLE.pods(&pools, &namespace, "train", index).iter().zip(servers) {
            stage.create(server, pod);
        }
        let pods = pools.wait_until_bound(&namespace, "", 4);
        assert_whole_slices(&pods, 1, 4);
        let used: BTreeSet<_> = pods.iter().map(|pod| pools.domain(pod, POOL_KEY)).collect();
        assert_eq!(used.len(), 1);
    }
}
