//! Any order of creates and deletes, seen through a stale list, leaves every slot held once.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use serde_json::{Value, json};
use slicegate::admission::{AdmissionRequest, Outcome, Policy};
use slicegate::context::{Answer, ContextSource, FileContext, ListQuery};
use slicegate_harness::ray::slot;
use slicegate_kit::context::Get;
use wasm_tests::{Subject, untimed};

use crate::fixtures::*;

type Pods = BTreeMap<String, Value>;

/// Cached lists see `cache`; all else sees `now`.
#[derive(Default)]
struct Lagging {
    now: Mutex<Arc<FileContext>>,
    cache: Mutex<Arc<FileContext>>,
    /// Uncached lists see the cache too, as if nothing were confirmed.
    never_confirms: bool,
    bytes_listed: AtomicUsize,
    uncached_lists: AtomicUsize,
}

impl ContextSource for Lagging {
    fn get<'a>(&'a self, query: &'a Get) -> Answer<'a, Option<Value>> {
        let now = self.now.lock().unwrap().clone();
        Box::pin(async move { now.get(query).await })
    }

    fn list<'a>(&'a self, query: &'a ListQuery) -> Answer<'a, String> {
        let is_fresh = query.call.disable_cache && !self.never_confirms;
        self.uncached_lists.fetch_add(is_fresh.into(), Relaxed);
        let source = if is_fresh { &self.now } else { &self.cache }.lock().unwrap().clone();
        Box::pin(async move {
            let items = source.list(query).await?;
            self.bytes_listed.fetch_add(items.len(), Relaxed);
            Ok(items)
        })
    }

    fn prefers_gets(&self) -> bool {
        true
    }

    fn can_i(&self, _: Value) -> Answer<'_, Value> {
        unreachable!("tpu-pod asks for no access review")
    }
}

#[derive(Clone, Debug)]
enum Step {
    /// This many creators are admitted against the same state, and then stored in turn.
    Create(usize),
    /// One of the pods starts terminating, or is gone at once.
    Delete {
        pick: usize,
        lingers: bool,
    },
    ScaleUp,
    /// If it has all its pods, the cluster becomes ready anew, and later pods get other names.
    Ready,
    /// Removes one whole slice.
    ScaleDown {
        pick: usize,
    },
    /// The cache sees this many more changes.
    CatchUp(usize),
}

struct World {
    hosts: usize,
    replicas: usize,
    pods: Pods,
    /// The states that the cache has yet to see, after the one that it shows.
    history: Vec<Pods>,
    source: Arc<Lagging>,
    policy: Policy,
    is_fenced: bool,
    stage: usize,
    created: usize,
    found_taken: u32,
}

fn is_live(pod: &&Value) -> bool {
    pod["metadata"]["deletionTimestamp"].is_null()
}

impl World {
    fn new(lookup: &str, hosts: usize, never_confirms: bool) -> Self {
        let source = Arc::new(Lagging { never_confirms, ..Lagging::default() });
        Self {
            policy: Subject::new("tpu-pod")
                .settings(json!({"lookup": lookup}))
                .policy(source.clone()),
            is_fenced: lookup == "fence",
            replicas: 2,
            pods: Pods::new(),
            history: vec![Pods::new()],
            stage: 0,
            created: 0,
            found_taken: 0,
            hosts,
            source,
        }
    }

    fn slots(&self) -> Vec<(usize, usize)> {
        let mut slots: Vec<_> = self.pods.values().filter(is_live).map(slot).collect();
        slots.sort_unstable();
        slots
    }

    fn missing(&self) -> usize {
        (self.replicas * self.hosts).saturating_sub(self.slots().len())
    }

    fn publish(&self) {
        let files = |pods: &Pods| {
            let files = FileContext::default();
            let cluster = group(self.hosts).resource("RayCluster", self.replicas);
            let times = json!({"stateTransitionTimes": {"ready": self.stage.to_string()}});
            let cluster = cluster.with("/status", times);
            pods.values().cloned().chain([cluster]).for_each(|object| files.insert(object, "ml"));
            Arc::new(files)
        };
        *self.source.now.lock().unwrap() = files(&self.pods);
        *self.source.cache.lock().unwrap() = files(&self.history[0]);
    }

    fn admit(&mut self) -> Option<Value> {
        let request = AdmissionRequest::create(&group(self.hosts).pod(), "ml").unwrap();
        let outcome = Outcome { verdicts: vec![untimed(self.policy.evaluate(&request))] };
        self.found_taken +=
            outcome.verdicts[0].counters.iter().map(|(_, times)| times).sum::<u32>();
        if let Some(message) = outcome.message() {
            assert!(self.is_fenced && message.contains("KubeRay will retry"), "{message}");
            return None;
        }
        Some(outcome.object(&request).unwrap())
    }

    fn create(&mut self, creators: usize) {
        self.publish();
        let creators = if self.is_fenced { creators } else { 1 }.min(self.missing());
        for pod in (0..creators).filter_map(|_| self.admit()).collect::<Vec<_>>() {
            self.created += 1;
            let name =
                pod["metadata"]["name"].as_str().map_or(format!("w{}", self.created), String::from);
            let stored = pod.with("/metadata/name", name.clone()).without("/spec/affinity");
            // The API server refuses a second pod of a name.
            self.pods.entry(name).or_insert(stored);
            self.history.push(self.pods.clone());
        }
    }

    fn delete(&mut self, name: &str, lingers: bool) {
        let pod = self.pods.remove(name).unwrap();
        if lingers {
            self.pods.insert(
                name.into(),
                pod.with("/metadata/deletionTimestamp", "2026-01-01T00:00:00Z"),
            );
        }
        self.history.push(self.pods.clone());
    }

    fn scale_down(&mut self, pick: usize) {
        // Fence's one assumption: the cache has seen the pods that were made before a scale-down.
        if self.is_fenced {
            self.catch_up(usize::MAX);
        }
        let slots = self.slots();
        self.replicas -= 1;
        let Some(&(replica, _)) = slots.get(pick % slots.len().max(1)) else { return };
        for (name, _) in self.pods.clone().iter().filter(|(_, pod)| slot(pod).0 == replica) {
            self.delete(name, false);
        }
    }

    fn catch_up(&mut self, changes: usize) {
        self.history.drain(..changes.min(self.history.len() - 1));
    }

    fn take(&mut self, step: &Step) {
        match *step {
            Step::Create(creators) => self.create(creators),
            Step::Delete { pick, lingers } => {
                if let Some(name) = self.pods.keys().nth(pick % self.pods.len().max(1)).cloned() {
                    self.delete(&name, lingers);
                }
            }
            Step::ScaleUp => self.replicas += 1,
            Step::Ready => self.stage += usize::from(self.missing() == 0),
            Step::ScaleDown { pick } if self.replicas > 0 => self.scale_down(pick),
            Step::ScaleDown { .. } => {}
            Step::CatchUp(changes) => self.catch_up(changes),
        }
    }

    fn check_no_duplicate(&self) -> Result<(), TestCaseError> {
        let slots = self.slots();
        prop_assert!(
            slots.windows(2).all(|pair| pair[0] != pair[1]),
            "a slot is held twice: {slots:?}"
        );
        Ok(())
    }

    /// Retries as KubeRay does, while the cache crawls along and terminating pods go.
    fn settle(&mut self) -> Result<(), TestCaseError> {
        self.pods.retain(|_, pod| is_live(&&*pod));
        self.history.push(self.pods.clone());
        for _ in 0..self.missing() + self.history.len() {
            let before = self.missing();
            self.create(1);
            self.check_no_duplicate()?;
            if self.missing() == before {
                self.catch_up(1);
            }
        }
        let slots = self.slots();
        let sizes: Vec<usize> = slots.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).collect();
        prop_assert_eq!(
            sizes,
            vec![self.hosts; self.replicas],
            "not every slice is full: {:?}",
            slots
        );
        Ok(())
    }
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        12 => (1..=3_usize).prop_map(Step::Create),
        3 => (0..64_usize, any::<bool>()).prop_map(|(pick, lingers)| Step::Delete { pick, lingers }),
        1 => Just(Step::ScaleUp),
        2 => Just(Step::Ready),
        1 => (0..64_usize).prop_map(|pick| Step::ScaleDown { pick }),
        3 => (1..6_usize).prop_map(Step::CatchUp),
    ];
    proptest::collection::vec(step, 0..40)
}

/// Gives how often a proposed slot was found taken.
fn explore(lookup: &str, never_confirms: bool) -> Result<u32, String> {
    let found_taken = std::cell::Cell::new(0);
    let result =
        runner(60).run(&(prop_oneof![Just(1), Just(4), Just(4)], steps()), |(hosts, steps)| {
            let mut world = World::new(lookup, hosts, never_confirms);
            for step in &steps {
                world.take(step);
                world.check_no_duplicate()?;
            }
            found_taken.update(|times| times + world.found_taken);
            world.settle()
        });
    result.map(|()| found_taken.get()).map_err(|error| error.to_string())
}

#[test]
fn confirm_holds_with_one_creator() {
    assert!(explore("confirm", false).unwrap() > 100, "the list was hardly ever stale");
}

#[test]
fn the_default_holds_where_gets_are_preferred() {
    assert!(explore("auto", false).unwrap() > 100, "the list was hardly ever stale");
}

/// Makes a slice of four, each pod while the cache lacks the one before. Gives the uncached lists.
fn lists_for_a_slice(world: &mut World, after_each: impl Fn(&mut World)) -> usize {
    for _ in 0..4 {
        world.create(1);
        after_each(world);
        world.catch_up(world.history.len() - 2);
    }
    assert_eq!(world.slots(), [(0, 0), (0, 1), (0, 2), (0, 3)]);
    world.source.uncached_lists.load(Relaxed)
}

#[test]
fn gets_take_the_place_of_lists_only_in_a_slice_whose_cached_pods_have_todays_names() {
    assert_eq!(lists_for_a_slice(&mut World::new("auto", 4, false), |_| ()), 2);
    assert_eq!(lists_for_a_slice(&mut World::new("auto", 4, false), |it| it.stage += 1), 4);
    assert_eq!(lists_for_a_slice(&mut World::new("confirm", 4, false), |_| ()), 4);
}

#[test]
fn fence_holds_with_several_creators() {
    assert!(explore("fence", false).unwrap() > 100, "the list was hardly ever stale");
}

/// This is what keeps `plan` linear in the number of pods.
#[test]
fn what_a_pod_lists_does_not_grow_with_its_group() {
    let world = World::new("confirm", 4, false);
    let files = world.source.now.lock().unwrap().clone();
    *world.source.cache.lock().unwrap() = files.clone();
    let bytes = (0..400).map(|index| {
        let request = AdmissionRequest::create(&group(4).pod(), "ml").unwrap();
        let outcome = Outcome { verdicts: vec![untimed(world.policy.evaluate(&request))] };
        let pod = outcome.object(&request).unwrap();
        assert_eq!(slot(&pod), (index / 4, index % 4));
        files.insert(pod, "ml");
        world.source.bytes_listed.swap(0, Relaxed)
    });
    let bytes: Vec<usize> = bytes.collect();
    let [early, late] = [&bytes[8..16], &bytes[16..]].map(|each| *each.iter().max().unwrap());
    assert!(late < 2 * early, "{early} bytes at first, and then {late}");
}

#[test]
fn a_cache_alone_gives_duplicates() {
    assert!(explore("confirm", true).unwrap_err().contains("a slot is held twice"));
}
