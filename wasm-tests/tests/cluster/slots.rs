//! No worker ID is given twice, with three replicas and whatever goes wrong.
//!
//! A round makes 4 slices of 16 hosts. `SLICEGATE_ROUNDS=20` runs 20 rounds of 4 slices of 64.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use rand::prelude::*;
use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{
    ApiError, Cluster, Faults, Proxy, Serve, ServeBuilder, call_in_time, eventually, patched,
    render_chart,
};

use crate::support::*;

const SLICES: usize = 4;
const REPLICAS: usize = 3;

/// The number of rounds, and of hosts in a slice.
fn size() -> (usize, usize) {
    match std::env::var("SLICEGATE_ROUNDS") {
        Ok(rounds) => (rounds.parse().expect("SLICEGATE_ROUNDS is a number"), 64),
        Err(_) => (1, 16),
    }
}

/// Three servers that take requests in turn. A label on the pod picks one, where a Service would.
struct Replicas<'a> {
    cluster: &'a Cluster,
    builder: ServeBuilder,
    servers: Vec<Serve>,
    turn: AtomicUsize,
    refusals: AtomicUsize,
}

impl<'a> Replicas<'a> {
    fn start(cluster: &'a Cluster, builder: ServeBuilder) -> Self {
        let servers: Vec<_> = (0..REPLICAS).map(|_| builder.start()).collect();
        for server in &servers {
            let selector = json!({"matchLabels": {"server": server.port.to_string()}});
            cluster.register(pod_webhook(&server.url("/mutate")).set("objectSelector", selector));
        }
        Self { cluster, builder, servers, turn: 0.into(), refusals: 0.into() }
    }

    fn try_create(&self, group: &Group) -> Result<Value, ApiError> {
        let mut pod = group.pod();
        let server = &self.servers[self.turn.fetch_add(1, Relaxed) % REPLICAS];
        pod["metadata"]["labels"]["server"] = server.port.to_string().into();
        self.cluster.try_create(&pod).inspect_err(|_| _ = self.refusals.fetch_add(1, Relaxed))
    }

    /// One creator that expects no refusal.
    fn create_all(&self, group: &Group, count: usize) {
        for _ in 0..count {
            call_in_time(|| self.try_create(group)).expect("the pod is admitted");
        }
    }

    /// One creator that counts the pods again after each failure, as KubeRay does.
    fn reconcile(&self, group: &Group, wanted: usize) {
        let path = self.cluster.pods(&group.namespace).path().to_owned();
        let count = || -> Result<usize, ApiError> {
            let list = self.cluster.request("GET", &path, &Value::Null)?;
            Ok(list["items"].as_array().map_or(0, Vec::len))
        };
        let mut known = None;
        while known.is_none_or(|have| have < wanted) {
            known = Some(eventually("one more pod is admitted", || {
                let have = known.take().map_or_else(count, Ok)?;
                if have < wanted { self.try_create(group).map(|_| have + 1) } else { Ok(have) }
            }));
        }
    }

    fn finish_round(&self, group: &Group) {
        let pods = self.cluster.pods(&group.namespace);
        assert_whole_slices(&pods.list(), SLICES, group.hosts);
        pods.delete_all();
        let (requests, refusals) = (self.turn.load(Relaxed), self.refusals.load(Relaxed));
        println!("{}: whole; {requests} requests so far, {refusals} retried", group.namespace);
    }
}

#[test]
fn one_creator_makes_whole_slices() {
    let (cluster, (rounds, hosts)) = (cluster(), size());
    let builder = Serve::builder().kubeconfig(pod_reader(cluster)).config(tpu_pod("confirm"));
    let replicas = Replicas::start(cluster, builder);
    for _ in 0..rounds {
        let group = Group::new(&cluster.namespace("calm"), hosts);
        replicas.create_all(&group, SLICES * hosts);
        replicas.finish_round(&group);
    }
}

#[test]
fn slices_stay_whole_through_deletions_kills_restarts_and_lag() {
    let (cluster, (rounds, hosts)) = (Cluster::start(), size());
    let proxy = Proxy::start(&cluster);
    proxy.inject(Faults { watch_delay: Duration::from_millis(500), ..Faults::default() });
    let builder = Serve::builder().kubeconfig(&proxy.kubeconfig).config(tpu_pod("auto"));
    let mut replicas = Replicas::start(&cluster, builder);
    let mut random = StdRng::seed_from_u64(1);

    for round in 0..rounds {
        let group = Group::new(&cluster.namespace("faults"), hosts);
        let pods = cluster.pods(&group.namespace);
        let mut delete_some = || {
            for pod in pods.list().choose_multiple(&mut random, hosts / 4) {
                pods.delete(name(pod));
            }
        };
        let victim = round % REPLICAS;

        // Each fault strikes while the creator is at work.
        replicas.reconcile(&group, hosts);
        std::thread::scope(|scope| {
            scope.spawn(|| replicas.reconcile(&group, 2 * hosts));
            delete_some();
            replicas.servers[victim].process.kill();
        });
        // However early the creator finished, one of these goes to the dead replica.
        replicas.reconcile(&group, 2 * hosts + REPLICAS);
        let port = replicas.servers[victim].port;
        replicas.servers[victim] = replicas.builder.clone().port(port).start();

        let before = replicas.turn.load(Relaxed);
        std::thread::scope(|scope| {
            scope.spawn(|| replicas.reconcile(&group, SLICES * hosts));
            eventually("the creator is busy", || replicas.turn.load(Relaxed) > before + 2);
            cluster.start_api_server();
        });

        // The caches still show these pods when their replacements arrive.
        delete_some();
        replicas.reconcile(&group, SLICES * hosts);
        replicas.finish_round(&group);
    }
    assert!(replicas.refusals.load(Relaxed) > 0, "no fault was felt");
}

#[test]
fn the_defaults_hold_for_eight_creators() {
    let objects = render_chart("a", &json!({}));
    let role = objects.iter().find(|object| object["kind"] == "ClusterRole").unwrap();
    eight_creators(Serve::builder().kubeconfig(cluster().kubeconfig_with_rules(&role["rules"])));
}

#[test]
fn a_fence_holds_for_eight_creators() {
    eight_creators(Serve::builder().kubeconfig(cluster().kubeconfig()).config(tpu_pod("fence")));
}

fn eight_creators(builder: ServeBuilder) {
    let (cluster, (rounds, hosts)) = (cluster(), size());
    let replicas = Replicas::start(cluster, builder);
    let unexpected = Mutex::new(Vec::new());
    for _ in 0..rounds {
        let group = Group::new(&cluster.namespace("eight"), hosts);
        let group = with_ray_cluster(cluster, group, SLICES);
        let create_one = || match replicas.try_create(&group) {
            Ok(_) => true,
            Err(ApiError { code: 409, .. }) => false,
            Err(error) if is_too_slow(&error.message) || error.message.contains("retry") => false,
            Err(error) => {
                unexpected.lock().unwrap().push(error);
                true
            }
        };
        let tickets = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    while tickets.fetch_add(1, Relaxed) < SLICES * hosts {
                        eventually("a pod is admitted", create_one);
                    }
                });
            }
        });
        assert_eq!(*unexpected.lock().unwrap(), []);
        replicas.finish_round(&group);
    }
}

/// Past 256 pods, only a part of the group is read before a slice is opened.
#[test]
fn a_large_group_opens_its_next_slice_and_replaces_a_failed_pod() {
    let cluster = cluster();
    let serve =
        Serve::builder().kubeconfig(cluster.kubeconfig()).config(tpu_pod("confirm")).start();
    let group = with_ray_cluster(cluster, Group::new(&cluster.namespace("large"), 4), 67);
    let create = || {
        let pod = group.pod();
        cluster.create(&patched(&pod, &serve.admit("/mutate", &pod)))
    };
    let first = patched(&group.pod(), &serve.admit("/mutate", &group.pod()));
    for index in 0..65 * 4 {
        let mut pod = first.clone();
        pod["metadata"]["name"] = format!("w{index}").into();
        pod["metadata"]["labels"]["replicaIndex"] = format!("tpu-{}", index / 4).into();
        pod["metadata"]["labels"]["slicegate.io/host"] = (index % 4).to_string().into();
        cluster.create(&pod);
    }
    let slots = [(); 8].map(|()| ray::slot(&create()));
    assert_eq!(Vec::from(slots), Vec::from_iter((0..8).map(|n| (65 + n / 4, n % 4))));

    let pods = cluster.pods(&group.namespace);
    pods.patch_status("w30", &json!({"phase": "Failed"}));
    assert_eq!(ray::slot(&create()), (7, 2));
    pods.delete_all();
}

/// The check for duplicates can fail, and confirming is what keeps it from failing.
#[test]
fn a_stale_cache_gives_duplicates_only_without_confirmation() {
    let cluster = cluster();
    let proxy = Proxy::start(cluster);
    let builder = Serve::builder().kubeconfig(&proxy.kubeconfig).config(tpu_pod("confirm"));
    let replicas = Replicas::start(cluster, builder);
    let paused = Faults { watches_paused: true, ..Faults::default() };

    proxy.inject(paused.clone());
    let confirmed = Group::new(&cluster.namespace("confirmed"), 4);
    replicas.create_all(&confirmed, SLICES * 4);
    replicas.finish_round(&confirmed);

    // Now an uncached list knows no more than the cache does.
    let unconfirmed = Group::new(&cluster.namespace("unconfirmed"), 4);
    let pods = cluster.pods(&unconfirmed.namespace);
    let empty = cluster.request("GET", pods.path(), &Value::Null).unwrap();
    let lists_at = empty["metadata"]["resourceVersion"].as_str().map(str::to_owned);
    proxy.inject(Faults { lists_at, ..paused });
    replicas.create_all(&unconfirmed, SLICES * 4);
    let faults = slot_faults(&pods.list(), SLICES, 4);
    assert_eq!(faults[..2], ["duplicate at (0, 0): 16 pods", "gap at (0, 1)"]);
}
