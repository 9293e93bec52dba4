//! The choice of a slot, against a cluster in memory whose cached lists can be stale.

use std::cell::Cell;

use serde_json::{Value, json};
use slicegate_kit::context::{ContextError, Get, List, Listing, MemoryContext};
use slicegate_kit::{Context, Policy, Request};
use slicegate_tpu::keys::{
    HOST, RAY_CLUSTER, RAY_GROUP, RAY_REPLICA_INDEX, SHAPE, SLICE, SLICE_TOPOLOGY, TOPOLOGY,
};
use slicegate_workloads::ray::Marks;

use super::listed::NOT_ENDED;
use crate::{Lookup, Settings, TpuPodPolicy};

const LOOKUPS: [Lookup; 2] = [Lookup::Confirm, Lookup::Fence];

#[derive(Default)]
struct Cluster {
    now: MemoryContext,
    cache: MemoryContext,
    /// The pods that uncached lists have returned.
    pods_read: Cell<usize>,
}

impl Context for Cluster {
    fn get(&self, query: &Get) -> Result<Option<Value>, ContextError> {
        self.now.get(query)
    }

    fn list(&self, query: &List) -> Result<Listing, ContextError> {
        if !query.disable_cache {
            return self.cache.list(query);
        }
        let listing = self.now.list(query)?;
        listing.for_each(|_: Value| self.pods_read.update(|pods| pods + 1))?;
        Ok(listing)
    }

    fn image_config(&self, image: &str) -> Result<Value, ContextError> {
        self.now.image_config(image)
    }

    fn lists_uncached(&self) -> bool {
        true
    }
}

impl Cluster {
    fn with(objects: impl IntoIterator<Item = Value>) -> Self {
        let now = MemoryContext::new(objects);
        Self { cache: now.clone(), now, ..Self::default() }
    }

    /// Admits the pod and stores it, unseen by the cache. Gives its slot.
    fn create(&mut self, pod: Value, lookup: Lookup) -> (u32, u32) {
        let settings = Settings { lookup, ..Settings::default() };
        let decision = TpuPodPolicy::admit(Request::create(pod), &settings, self);
        assert_eq!(decision.findings, []);
        let pod = decision.object.unwrap();
        let slot = Marks::of(&pod).slot().unwrap();
        self.now.objects.push(pod);
        slot
    }
}

fn pod(topology: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"labels": {RAY_CLUSTER: "ray", RAY_GROUP: "tpu"}},
        "spec": {
            "nodeSelector": {TOPOLOGY: topology},
            "containers": [{"resources": {"limits": {"google.com/tpu": "4"}}}],
        },
    })
}

/// As a release without the shape annotation admitted it.
fn holder(topology: &str, replica: u32, host: u32) -> Value {
    let mut pod = pod(topology);
    pod["metadata"]["name"] = format!("w-{replica}-{host}").into();
    pod["metadata"]["labels"][SLICE] = format!("tpu-{replica}").into();
    pod["metadata"]["labels"][HOST] = host.to_string().into();
    pod
}

fn full_slices(slices: u32) -> impl Iterator<Item = Value> {
    (0..4 * slices).map(|index| holder("4x4", index / 4, index % 4))
}

fn ray_cluster(replicas: u32) -> Value {
    let spec = json!({"workerGroupSpecs": [{"groupName": "tpu", "replicas": replicas}]});
    json!({"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": {"name": "ray"}, "spec": spec})
}

fn indexed(replica: u32) -> Value {
    let mut pod = pod("2x2");
    pod["metadata"]["labels"][RAY_REPLICA_INDEX] = replica.to_string().into();
    pod
}

#[test]
fn slices_fill_in_order_though_the_cache_sees_nothing() {
    for lookup in LOOKUPS {
        let mut cluster = Cluster::default();
        let slots = [(); 5].map(|()| cluster.create(pod("2x4"), lookup));
        assert_eq!(slots, [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)], "{lookup:?}");
    }
}

#[test]
fn a_pod_that_has_ended_holds_no_slot() {
    for lookup in LOOKUPS {
        for phase in ["Pending", "Running", "Unknown", "Succeeded", "Failed"] {
            let mut pods: Vec<_> = full_slices(1).collect();
            pods[2]["status"]["phase"] = phase.into();
            let expected = if slicegate_workloads::holds_slot(&pods[2]) { (1, 0) } else { (0, 2) };
            assert_eq!(Cluster::with(pods).create(pod("4x4"), lookup), expected, "{phase}");
        }
    }
}

#[test]
fn the_view_is_of_the_pods_that_are_listed() {
    assert!(include_str!("../../metadata.yml").contains(&format!("{NOT_ENDED:?}")));
}

#[test]
fn a_pod_never_joins_a_slice_of_another_shape() {
    let mut part = pod("4x4");
    part["metadata"]["annotations"][SLICE_TOPOLOGY] = "2x2".into();
    let mut fewer_chips = pod("4x4");
    fewer_chips["spec"]["containers"][0]["resources"]["limits"]["google.com/tpu"] = "2".into();
    for lookup in LOOKUPS {
        for other in [pod("4x8"), pod("2x8"), pod("2x4"), part.clone(), fewer_chips.clone()] {
            let mut old = Cluster::with([1, 2, 3].map(|host| holder("4x4", 0, host)));
            assert_eq!(old.create(other.clone(), lookup), (1, 0), "{lookup:?} {other}");
            assert_eq!(old.create(pod("4x4"), lookup), (0, 0));

            let mut unseen = Cluster::default();
            unseen.create(pod("4x4"), lookup);
            assert_eq!(unseen.create(other, lookup), (1, 0), "{lookup:?}");
            assert_eq!(unseen.now.objects[0]["metadata"]["annotations"][SHAPE], "/4x4/4x4/4");
        }
    }
}

#[test]
fn slices_of_an_old_shape_do_not_use_up_the_groups_replicas() {
    let mut cluster = Cluster::with(full_slices(1).chain([ray_cluster(1)]));
    assert_eq!(cluster.create(pod("4x8"), Lookup::Fence), (1, 0));
}

#[test]
fn a_large_group_grows_without_being_read() {
    let mut cluster = Cluster::with(full_slices(100).chain([ray_cluster(102)]));
    let slots = [(); 6].map(|()| cluster.create(pod("4x4"), Lookup::Confirm));
    assert_eq!(slots, [(100, 0), (100, 1), (100, 2), (100, 3), (101, 0), (101, 1)]);
    assert_eq!(cluster.pods_read.get(), (0..6).sum::<usize>(), "only the unseen pods");
}

#[test]
fn a_large_group_ends_whole_though_the_cache_still_shows_a_deleted_pod() {
    for (wanted, expected) in
        [(100, vec![(7, 1)]), (101, vec![(100, 0), (100, 1), (100, 2), (100, 3), (7, 1)])]
    {
        let mut cluster = Cluster::with(full_slices(100).chain([ray_cluster(wanted)]));
        cluster.now.objects.remove(7 * 4 + 1);
        let slots = expected.iter().map(|_| cluster.create(pod("4x4"), Lookup::Confirm));
        assert_eq!(slots.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_large_group_is_read_whole_where_its_size_cannot_be_known() {
    let mut cluster = Cluster::with(full_slices(100));
    cluster.now.refused_kinds.push("RayCluster".into());
    cluster.now.objects.remove(7 * 4 + 1);
    assert_eq!(cluster.create(pod("4x4"), Lookup::Confirm), (7, 1));
}

#[test]
fn a_large_group_is_read_whole_when_the_cache_is_far_behind() {
    let mut cluster = Cluster::with(full_slices(100));
    cluster.now = MemoryContext::new(full_slices(200));
    assert_eq!(cluster.create(pod("4x4"), Lookup::Confirm), (200, 0));
}

#[test]
fn kuberays_indices_move_past_older_pods_and_past_each_other() {
    let mut cluster = Cluster::with([holder("2x2", 0, 0), holder("2x2", 2, 0)]);
    let slots = [0, 1, 2, 9].map(|index| cluster.create(indexed(index), Lookup::Confirm).0);
    assert_eq!(slots, [1, 3, 4, 9]);
}

#[test]
fn an_index_that_kuberay_repeats_is_kept_with_no_uncached_read() {
    let mut cluster = Cluster::default();
    cluster.create(indexed(0), Lookup::Confirm);
    cluster.cache = cluster.now.clone();
    assert_eq!((cluster.create(indexed(0), Lookup::Confirm), cluster.pods_read.get()), ((0, 0), 0));
}
