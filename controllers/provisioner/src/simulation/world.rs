//! Users, Kueue, the Job controller, the scheduler and GKE, as a seeded state machine.
//!
//! It judges deletions by its own records, and shares no decision code with the provisioner.

use std::rc::Rc;
use std::time::{Duration, SystemTime};

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use slicegate_tpu::keys::NODE_POOL;
use slicegate_tpu::provisioning::labels;

use super::flavors::{FLAVORS, Flavor, FlavorNodes, JOBS, Templates};
use super::flaw::PlantedFlaw;
use crate::jobset::{JobSetFacts, JobSetPhase, ReplicatedJob};
use crate::pending::PendingPod;
use crate::pool::{Pool, PoolSpec, PoolStatus};
use crate::provider::OperationProgress;

/// From binding a pod to its containers running. GKE's delete takes no precondition, so nothing
/// can protect a pod that was bound after the last read. That gap is at most three calls.
pub const START_UP: Duration = Duration::from_secs(1);
pub const SUSPENDED_TTL: Duration = Duration::from_secs(90);

#[derive(Clone)]
pub struct Set {
    pub live: Option<Rc<JobSetFacts>>,
    /// What it is admitted on, and what it was admitted on before.
    flavor: usize,
    before: usize,
    /// When it or one of its pods last changed.
    changed: SystemTime,
}

pub struct SimulatedPod {
    /// `None` for a stranger's pod.
    pub job: Option<usize>,
    pub pending: Rc<PendingPod>,
    pub flavor: usize,
    /// Its pool, and since when.
    pub bound: Option<(String, SystemTime)>,
    leaves: Option<SystemTime>,
}

pub struct SimulatedPool {
    pub pool: Rc<Pool>,
    /// `None` for a pool of another manager.
    pub job: Option<usize>,
    pub nodes_since: Option<SystemTime>,
    changed: SystemTime,
    /// Its operation, and when that ends.
    pub operation: Option<(usize, SystemTime)>,
}

pub struct World<'a> {
    templates: &'a Templates,
    pub rng: SmallRng,
    pub now: SystemTime,
    /// While true, users act and things fail.
    pub chaos: bool,
    pub flaw: PlantedFlaw,
    pub ttl: Option<Duration>,
    pub cap: Option<usize>,
    pub sets: [Set; 2],
    pub pods: Vec<SimulatedPod>,
    pub pools: Vec<SimulatedPool>,
    pub operations: Vec<OperationProgress>,
    /// What each watch shows, and when it next catches up.
    pub seen_pods: (Vec<Rc<PendingPod>>, SystemTime),
    pub seen_sets: ([Option<Rc<JobSetFacts>>; 2], SystemTime),
    /// Until when the token endpoint refuses. A client that has met that never works again.
    pub no_tokens_until: SystemTime,
    pub has_dead_credentials: bool,
    /// For each Job, the flavor of the pod that was last read.
    pub confirmed: [usize; JOBS.len()],
    pub changed_flavors: usize,
    pub violation: Option<&'static str>,
}

impl SimulatedPool {
    fn fits(&self, job: Option<usize>, flavor: usize) -> bool {
        self.job == job && FLAVORS[flavor].fits(&self.pool.shape)
    }

    pub fn set_status(&mut self, status: PoolStatus, now: SystemTime) {
        Rc::make_mut(&mut self.pool).status = status;
        self.changed = now;
    }
}

/// One JobSet has Kueue's label, and the other is suspended by hand.
fn is_queued(set: usize) -> bool {
    set == 1
}

impl<'a> World<'a> {
    pub fn new(seed: u64, flaw: PlantedFlaw, templates: &'a Templates) -> Self {
        let (mut rng, now) = (SmallRng::seed_from_u64(seed), SystemTime::UNIX_EPOCH);
        let mut world = Self {
            templates,
            now,
            chaos: true,
            flaw,
            ttl: rng.random_bool(0.5).then_some(SUSPENDED_TTL),
            cap: rng.random_bool(0.2).then_some(1),
            rng,
            sets: [(); 2].map(|()| Set { live: None, flavor: 0, before: 0, changed: now }),
            pods: Vec::new(),
            pools: Vec::new(),
            operations: Vec::new(),
            seen_pods: (Vec::new(), now),
            seen_sets: ([None, None], now),
            no_tokens_until: now,
            has_dead_credentials: false,
            confirmed: [0; JOBS.len()],
            changed_flavors: 0,
            violation: None,
        };
        // Empty, broken, and labelled with one of our Jobs, but the other provisioner's.
        let mut theirs = world.spec(0).clone();
        theirs.name = "train-bfcf5".into();
        theirs.labels.insert(labels::MANAGER.into(), "tpu-provisioner".into());
        world.add_pool(&theirs, None, PoolStatus::Error);
        world.apply(0);
        world
    }

    pub fn add_pool<O>(&mut self, spec: &PoolSpec<O>, job: Option<usize>, status: PoolStatus) {
        let pool = Pool::new(spec.name.clone(), status, spec.shape.clone(), spec.labels.clone());
        let (pool, changed) = (Rc::new(pool), self.now);
        self.pools.push(SimulatedPool { pool, job, nodes_since: None, changed, operation: None });
    }

    /// The Job's pool on the first flavor.
    fn spec(&self, job: usize) -> &PoolSpec {
        self.templates.get(job, 0, 0).unwrap().pool.as_ref().unwrap()
    }

    pub fn job_of<O>(&self, wanted: &PoolSpec<O>) -> Option<usize> {
        let owner = slicegate_tpu::provisioning::labels::owner(&wanted.labels)?;
        (0..JOBS.len()).find(|job| self.spec(*job).owner == owner)
    }

    pub fn pool_name(&self, job: usize) -> &str {
        &self.spec(job).name
    }

    pub fn flavor(&self, job: usize) -> &'static Flavor {
        &FLAVORS[self.sets[JOBS[job].0].flavor]
    }

    /// The Job whose nodes fill the reservation.
    pub fn reservation_holder(&self) -> Option<usize> {
        let mut up = self.pools.iter().filter(|pool| pool.nodes_since.is_some());
        up.find(|pool| pool.pool.shape.reservation.is_some())?.job
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.chaos && self.rng.random::<u32>() % 100 < percent
    }

    pub fn soon(&mut self, seconds: u64) -> SystemTime {
        self.now + Duration::from_millis(self.rng.random_range(0..=seconds * 1000))
    }

    /// The phase of the Job's JobSet, if that has the Job.
    pub fn phase(&self, job: usize) -> Option<JobSetPhase> {
        let (set, index) = JOBS[job];
        self.sets[set].live.as_ref().filter(|it| index < it.groups[0].replicas).map(|it| it.phase)
    }

    pub fn is_needed(&self, job: usize) -> bool {
        match self.phase(job) {
            Some(JobSetPhase::Active) => self.flavor(job).nodes != FlavorNodes::Static,
            Some(JobSetPhase::Suspended(Some(at))) => {
                self.ttl.map_or(!is_queued(JOBS[job].0), |ttl| self.now < at + ttl)
            }
            _ => false,
        }
    }

    /// What would be wrong with deleting this pool now.
    pub fn objection(&self, pool: &SimulatedPool) -> Option<&'static str> {
        let Some(job) = pool.job else { return Some("deleted a pool of another manager") };
        let is_old = |time: SystemTime| time + START_UP < self.now;
        let mut bindings = self.pods.iter().filter_map(|pod| pod.bound.as_ref());
        if bindings.any(|(name, since)| *name == pool.pool.name && is_old(*since)) {
            return Some("deleted a pool in use");
        }
        let set = &self.sets[JOBS[job].0];
        let mut pending = self.pods.iter().filter(|pod| pod.job == pool.job && pod.bound.is_none());
        let is_right = pool.pool.status == PoolStatus::Running
            && pool.fits(pool.job, set.flavor)
            && pending.all(|pod| pool.fits(pod.job, pod.flavor));
        (self.is_needed(job) && is_right && is_old(set.changed) && is_old(pool.changed))
            .then_some("deleted a sound pool that its JobSet needs")
    }

    /// Lets time pass, in which a user acts with the given chance.
    pub fn advance(&mut self, millis: u64, percent: u32) {
        self.now += Duration::from_millis(millis);
        if self.chance(percent) {
            self.act_as_user();
        }
        if self.chance(percent / 10) {
            self.no_tokens_until = self.soon(90);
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
        match (self.rng.random_range(0..13), phase) {
            (_, None) | (0..=1, _) => self.apply(set),
            (2..=3, _) => self.set_phase(set, None),
            (4..=7 | 10..=12, Some(JobSetPhase::Suspended(_))) => self.readmit(set),
            (4, Some(JobSetPhase::Active)) => self.set_phase(set, Some(JobSetPhase::Completed)),
            (5, Some(JobSetPhase::Active)) => self.set_phase(set, Some(JobSetPhase::Failed)),
            // An eviction.
            (6 | 10..=12, Some(JobSetPhase::Active)) => {
                self.set_phase(set, Some(JobSetPhase::Suspended(Some(self.now))))
            }
            // A restart.
            (7, _) => self.set_phase(set, phase),
            (choice, _) => {
                let (now, index) = (self.now, self.rng.random_range(0..self.pools.len()));
                let leaves = Some(self.soon(200));
                let pool = &mut self.pools[index];
                if pool.pool.status != PoolStatus::Running {
                } else if choice == 8 {
                    pool.set_status(PoolStatus::Error, now);
                } else {
                    let bound = Some((pool.pool.name.clone(), now));
                    let pending = Rc::new(self.templates.get(0, 0, 0).unwrap().clone());
                    self.pods.push(SimulatedPod { job: None, pending, flavor: 0, bound, leaves });
                }
            }
        }
    }

    /// Applies the JobSet, in place of any that has the name.
    fn apply(&mut self, set: usize) {
        self.set_phase(set, None);
        let replicas = self.rng.random_range(1..=2);
        let groups =
            vec![ReplicatedJob { prefix: "train-w-".into(), replicas, ..Default::default() }];
        let flavor = self.rng.random_range(0..FLAVORS.len());
        let jobset = JobSetFacts {
            phase: JobSetPhase::Active,
            groups,
            excluded: None,
            is_queued: is_queued(set),
        };
        self.sets[set] =
            Set { live: Some(Rc::new(jobset)), flavor, before: flavor, changed: self.now };
        self.set_phase(set, Some(JobSetPhase::Active));
    }

    /// Kueue admits the JobSet again, often on another flavor.
    fn readmit(&mut self, set: usize) {
        let other = self.chance(70).then(|| self.rng.random_range(0..FLAVORS.len()));
        let Set { flavor, before, .. } = &mut self.sets[set];
        (*before, *flavor) = (*flavor, other.unwrap_or(*flavor));
        self.changed_flavors += usize::from(before != flavor);
        self.set_phase(set, Some(JobSetPhase::Active));
    }

    /// `None` deletes the JobSet. Its pods linger, for a grace period or a slow garbage collector.
    pub fn set_phase(&mut self, set: usize, phase: Option<JobSetPhase>) {
        let leaves = if self.chance(50) { self.soon(120) } else { self.now };
        for pod in self.pods.iter_mut().filter(|pod| pod.job.is_some_and(|job| JOBS[job].0 == set))
        {
            pod.leaves.get_or_insert(leaves);
        }
        let Set { live, changed, flavor, .. } = &mut self.sets[set];
        *live = live.take().zip(phase).map(|(old, phase)| {
            // The template has the flavor's selectors only while the JobSet is admitted.
            let is_static =
                phase == JobSetPhase::Active && FLAVORS[*flavor].nodes == FlavorNodes::Static;
            let other_nodes = is_static.then(|| (NODE_POOL, "static".into()));
            let groups = vec![ReplicatedJob { other_nodes, ..old.groups[0].clone() }];
            Rc::new(JobSetFacts { phase, groups, excluded: None, is_queued: old.is_queued })
        });
        *changed = self.now;
    }

    fn finish_operations(&mut self) {
        let now = self.now;
        let has_ended = |pool: &SimulatedPool| pool.operation.is_some_and(|(_, ends)| now >= ends);
        while let Some(index) = self.pools.iter().position(has_ended) {
            let Pool { status, shape, .. } = &*self.pools[index].pool;
            let needs_room = *status == PoolStatus::Provisioning && shape.reservation.is_some();
            let fails = (needs_room && self.reservation_holder().is_some()) || self.chance(15);
            let pool = &mut self.pools[index];
            self.operations[pool.operation.take().unwrap().0] = if fails {
                OperationProgress::Failed("GCE_STOCKOUT".into())
            } else {
                OperationProgress::Done
            };
            match pool.pool.status {
                _ if fails => pool.set_status(PoolStatus::Error, now),
                PoolStatus::Stopping => drop(self.pools.remove(index)),
                _ => {
                    pool.set_status(PoolStatus::Running, now);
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
                let Set { before, flavor, .. } = self.sets[set];
                if self.phase(job) == Some(JobSetPhase::Active)
                    && let Some(pending) = self.templates.get(job, before, flavor)
                    && !self.chance(50)
                {
                    let mut pending = pending.clone();
                    (pending.pod.uid, pending.created) = (format!("{job} {now:?}"), Some(now));
                    let pending = Rc::new(pending);
                    self.pods.push(SimulatedPod {
                        job: Some(job),
                        pending,
                        flavor,
                        bound: None,
                        leaves: None,
                    });
                }
                continue;
            };
            let has_room = |pool: &&SimulatedPool| {
                pool.nodes_since.is_some() && pool.fits(pod.job, pod.flavor)
            };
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
