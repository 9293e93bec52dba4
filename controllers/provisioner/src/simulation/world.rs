//! Users, the Job controller, the scheduler and GKE, as a seeded state machine.
//!
//! It judges deletions by its own records, and shares no decision code with the provisioner.

use std::rc::Rc;
use std::time::{Duration, SystemTime};

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::json;
use slicegate_tpu::keys;

use super::Flaw;
use crate::fixtures::{KEY, pod, settings};
use crate::jobset::{JobSet, Phase};
use crate::labels;
use crate::pending::PendingPod;
use crate::pool::{Pool, PoolSpec, Status};
use crate::provider::Progress;

/// From binding a pod to its containers running. GKE's delete takes no precondition, so nothing
/// can protect a pod that was bound after the last read. That gap is at most three calls.
pub const START_UP: Duration = Duration::from_secs(1);
pub const SUSPENDED_TTL: Duration = Duration::from_secs(90);
pub const NAMESPACES: [&str; 2] = ["default", "team"];
/// Each Job's JobSet and index. The last two want the same pool name.
pub const JOBS: [(usize, u64); 3] = [(0, 0), (0, 1), (1, 0)];
/// The first two are the same hardware, with a copied label that differs.
const VARIANTS: [(&str, &str); 3] = [("4x4", "1"), ("4x4", "2"), ("4x8", "1")];

/// For each Job and variant, what the real filter and planner make of its first pod.
pub fn templates() -> Vec<Vec<PendingPod>> {
    let settings = settings(&[("GCP_POD_TO_NODE_LABELS", "attempt")]);
    let keys = [KEY, "f7cd59a344a7-one", "f7cd59a344a7-two"];
    let job = |(&(set, index), key): (&(usize, u64), &str)| {
        let variant = |(topology, attempt): (&str, &str)| {
            let mut pod = pod("tpu-v6e-slice", topology, 4);
            pod["metadata"]["namespace"] = NAMESPACES[set].into();
            pod["metadata"]["ownerReferences"][0]["name"] = json!(format!("train-w-{index}"));
            pod["metadata"]["labels"][keys::JOBSET_JOB_KEY] = key.into();
            pod["metadata"]["labels"]["attempt"] = attempt.into();
            pod["spec"]["nodeSelector"][keys::JOB_KEY] = key.into();
            PendingPod::of(&pod, &settings).unwrap()
        };
        VARIANTS.map(variant).to_vec()
    };
    JOBS.iter().zip(keys).map(job).collect()
}

#[derive(Clone)]
pub struct Set {
    pub live: Option<Rc<JobSet>>,
    variant: usize,
    /// When it or one of its pods last changed.
    changed: SystemTime,
}

pub struct Pod {
    /// `None` for a stranger's pod.
    pub job: Option<usize>,
    pub pending: Rc<PendingPod>,
    /// Its pool, and since when.
    pub bound: Option<(String, SystemTime)>,
    leaves: Option<SystemTime>,
}

pub struct NodePool {
    pub pool: Rc<Pool>,
    /// `None` for a pool of another manager.
    pub job: Option<usize>,
    pub nodes_since: Option<SystemTime>,
    changed: SystemTime,
    /// Its operation, and when that ends.
    pub operation: Option<(usize, SystemTime)>,
}

pub struct World<'a> {
    templates: &'a [Vec<PendingPod>],
    pub rng: SmallRng,
    pub now: SystemTime,
    /// While true, users act and things fail.
    pub chaos: bool,
    pub flaw: Flaw,
    pub ttl: Option<Duration>,
    pub cap: Option<usize>,
    pub sets: [Set; 2],
    pub pods: Vec<Pod>,
    pub pools: Vec<NodePool>,
    pub operations: Vec<Progress>,
    /// What each watch shows, and when it next catches up.
    pub seen_pods: (Vec<Rc<PendingPod>>, SystemTime),
    pub seen_sets: ([Option<Rc<JobSet>>; 2], SystemTime),
    pub violation: Option<&'static str>,
}

pub fn spec(pending: &PendingPod) -> &PoolSpec {
    pending.pool.as_ref().unwrap()
}

impl NodePool {
    fn fits(&self, job: Option<usize>, pending: &PendingPod) -> bool {
        self.job == job && self.pool.shape.placement == spec(pending).shape.placement
    }

    pub fn set_status(&mut self, status: Status, now: SystemTime) {
        Rc::make_mut(&mut self.pool).status = status;
        self.changed = now;
    }
}

impl<'a> World<'a> {
    pub fn new(seed: u64, flaw: Flaw, templates: &'a [Vec<PendingPod>]) -> Self {
        let (mut rng, now) = (SmallRng::seed_from_u64(seed), SystemTime::UNIX_EPOCH);
        let mut world = Self {
            templates,
            now,
            chaos: true,
            flaw,
            ttl: rng.random_bool(0.5).then_some(SUSPENDED_TTL),
            cap: rng.random_bool(0.2).then_some(1),
            rng,
            sets: [(); 2].map(|()| Set { live: None, variant: 0, changed: now }),
            pods: Vec::new(),
            pools: Vec::new(),
            operations: Vec::new(),
            seen_pods: (Vec::new(), now),
            seen_sets: ([None, None], now),
            violation: None,
        };
        // Empty, broken, and labelled with one of our Jobs, but the other provisioner's.
        let mut theirs = spec(&templates[0][0]).clone();
        theirs.name = "train-bfcf5".into();
        theirs.labels.insert(labels::MANAGER.into(), "tpu-provisioner".into());
        world.add_pool(&theirs, None, Status::Error);
        world.apply(0);
        world
    }

    pub fn add_pool(&mut self, spec: &PoolSpec, job: Option<usize>, status: Status) {
        let pool = Pool::new(spec.name.clone(), status, spec.shape.clone(), spec.labels.clone());
        let (pool, changed) = (Rc::new(pool), self.now);
        self.pools.push(NodePool { pool, job, nodes_since: None, changed, operation: None });
    }

    pub fn job_of(&self, wanted: &PoolSpec) -> Option<usize> {
        self.templates.iter().position(|variants| spec(&variants[0]).owner == wanted.owner)
    }

    pub fn pool_name(&self, job: usize) -> &str {
        &spec(&self.templates[job][0]).name
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.chaos && self.rng.random::<u32>() % 100 < percent
    }

    pub fn soon(&mut self, seconds: u64) -> SystemTime {
        self.now + Duration::from_millis(self.rng.random_range(0..=seconds * 1000))
    }

    /// The phase of the Job's JobSet, if that has the Job.
    pub fn phase(&self, job: usize) -> Option<Phase> {
        let (set, index) = JOBS[job];
        self.sets[set].live.as_ref().filter(|it| index < it.groups[0].1).map(|it| it.phase)
    }

    pub fn is_needed(&self, job: usize) -> bool {
        match self.phase(job) {
            Some(Phase::Active) => true,
            Some(Phase::Suspended(Some(at))) => self.ttl.is_none_or(|ttl| self.now < at + ttl),
            _ => false,
        }
    }

    /// What would be wrong with deleting this pool now.
    pub fn objection(&self, pool: &NodePool) -> Option<&'static str> {
        let Some(job) = pool.job else { return Some("deleted a pool of another manager") };
        let is_old = |time: SystemTime| time + START_UP < self.now;
        let mut bindings = self.pods.iter().filter_map(|pod| pod.bound.as_ref());
        if bindings.any(|(name, since)| *name == pool.pool.name && is_old(*since)) {
            return Some("deleted a pool in use");
        }
        let set = &self.sets[JOBS[job].0];
        let mut pending = self.pods.iter().filter(|pod| pod.job == pool.job && pod.bound.is_none());
        let is_right = pool.pool.status == Status::Running
            && pool.fits(pool.job, &self.templates[job][set.variant])
            && pending.all(|pod| pool.fits(pod.job, &pod.pending));
        (self.is_needed(job) && is_right && is_old(set.changed) && is_old(pool.changed))
            .then_some("deleted a sound pool that its JobSet needs")
    }

    /// Lets time pass, in which a user acts with the given chance.
    pub fn advance(&mut self, millis: u64, percent: u32) {
        self.now += Duration::from_millis(millis);
        if self.chance(percent) {
            self.act_as_user();
        }
        self.finish_operations();
        self.run_jobs();
        if self.now >= self.seen_pods.1 {
            let pending = self.pods.iter().filter(|pod| pod.bound.is_none());
            self.seen_pods = (pending.map(|pod| pod.pending.clone()).collect(), self.lag());
        }
        if self.now >= self.seen_sets.1 {
            self.seen_sets = ([self.sets[0].live.clone(), self.sets[1].live.clone()], self.lag());
        }
    }

    fn lag(&mut self) -> SystemTime {
        if self.chance(5) { self.soon(150) } else { self.now }
    }

    fn act_as_user(&mut self) {
        let set = usize::from(self.chance(30));
        let phase = self.sets[set].live.as_ref().map(|it| it.phase);
        match (self.rng.random_range(0..10), phase) {
            (_, None) | (0..=1, _) => self.apply(set),
            (2..=3, _) => self.set_phase(set, None),
            (4..=7, Some(Phase::Suspended(_))) => self.set_phase(set, Some(Phase::Active)),
            (4, Some(Phase::Active)) => self.set_phase(set, Some(Phase::Completed)),
            (5, Some(Phase::Active)) => self.set_phase(set, Some(Phase::Failed)),
            (6, Some(Phase::Active)) => self.set_phase(set, Some(Phase::Suspended(Some(self.now)))),
            // A restart.
            (7, _) => self.set_phase(set, phase),
            (choice, _) => {
                let (now, index) = (self.now, self.rng.random_range(0..self.pools.len()));
                let leaves = Some(self.soon(200));
                let pool = &mut self.pools[index];
                if pool.pool.status != Status::Running {
                } else if choice == 8 {
                    pool.set_status(Status::Error, now);
                } else {
                    let bound = Some((pool.pool.name.clone(), now));
                    let pending = Rc::new(self.templates[0][0].clone());
                    self.pods.push(Pod { job: None, pending, bound, leaves });
                }
            }
        }
    }

    /// Applies the JobSet, in place of any that has the name.
    fn apply(&mut self, set: usize) {
        self.set_phase(set, None);
        let groups = vec![("train-w-".into(), self.rng.random_range(1..=2))];
        self.sets[set].live = Some(Rc::new(JobSet { phase: Phase::Active, groups }));
        self.sets[set].variant = self.rng.random_range(0..VARIANTS.len());
    }

    /// `None` deletes the JobSet. Its pods linger, for a grace period or a slow garbage collector.
    pub fn set_phase(&mut self, set: usize, phase: Option<Phase>) {
        let leaves = if self.chance(50) { self.soon(120) } else { self.now };
        for pod in self.pods.iter_mut().filter(|pod| pod.job.is_some_and(|job| JOBS[job].0 == set))
        {
            pod.leaves.get_or_insert(leaves);
        }
        let Set { live, changed, .. } = &mut self.sets[set];
        let both = live.take().zip(phase);
        *live = both.map(|(old, phase)| Rc::new(JobSet { phase, groups: old.groups.clone() }));
        *changed = self.now;
    }

    fn finish_operations(&mut self) {
        let now = self.now;
        let has_ended = |pool: &NodePool| pool.operation.is_some_and(|(_, ends)| now >= ends);
        while let Some(index) = self.pools.iter().position(has_ended) {
            let fails = self.chance(15);
            let pool = &mut self.pools[index];
            self.operations[pool.operation.take().unwrap().0] =
                if fails { Progress::Failed("GCE_STOCKOUT".into()) } else { Progress::Done };
            match pool.pool.status {
                _ if fails => pool.set_status(Status::Error, now),
                Status::Stopping => drop(self.pools.remove(index)),
                _ => {
                    pool.set_status(Status::Running, now);
                    pool.nodes_since = Some(now);
                }
            }
        }
    }

    fn run_jobs(&mut self) {
        let (now, sets) = (self.now, &mut self.sets);
        for pod in self.pods.extract_if(.., |pod| pod.leaves.is_some_and(|time| now >= time)) {
            pod.job.inspect(|job| sets[JOBS[*job].0].changed = now);
        }
        for (job, (set, _)) in JOBS.into_iter().enumerate() {
            let Some(pod) = self.pods.iter_mut().find(|pod| pod.job == Some(job)) else {
                if self.phase(job) == Some(Phase::Active) && !self.chance(50) {
                    let mut pending = self.templates[job][self.sets[set].variant].clone();
                    (pending.pod.uid, pending.created) = (format!("{job} {now:?}"), Some(now));
                    let pending = Rc::new(pending);
                    self.pods.push(Pod { job: Some(job), pending, bound: None, leaves: None });
                }
                continue;
            };
            let has_room =
                |pool: &&NodePool| pool.nodes_since.is_some() && pool.fits(pod.job, &pod.pending);
            if pod.bound.is_none()
                && let Some(pool) = self.pools.iter().find(has_room)
                && (!self.chaos || self.rng.random::<u32>() % 100 < 30)
            {
                pod.bound = Some((pool.pool.name.clone(), now));
                self.sets[set].changed = now;
            }
        }
    }

    /// Takes the pool's nodes away. The Job controller replaces the pods that were on them.
    pub fn drain(&mut self, index: usize) {
        let pool = &mut self.pools[index];
        pool.nodes_since = None;
        self.pods.retain(|pod| pod.bound.as_ref().is_none_or(|(name, _)| *name != pool.pool.name));
    }
}
