//! Three sub-blocks, two workloads, and all who change them.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::json;
use slicegate_workloads::slice_objects::keys::FINALIZER;
use slicegate_workloads::slice_objects::{SliceSpec, WantedSlice};

use super::Flaw;
use crate::pool::{Pool, PoolShape, PoolStatus};
use crate::provider::OperationProgress;
use crate::settings::ProvisionerSettings;
use crate::slices::{OwnerKind, Slice, SliceOwner, SliceState, SliceWorkload, Wants};
use crate::static_pools::Declared;

/// Each sub-block is one partition.
pub const PARTITIONS: [&str; 3] = ["0001", "0002", "0003"];

/// What the ConfigMap may hold. The last is mistyped.
pub fn config_maps(settings: &ProvisionerSettings) -> Vec<Rc<Declared>> {
    let variants = [
        ("1-3", "a", ""),
        ("1-2", "a", ""),
        ("2-3", "b", ""),
        ("1-3", "a", "nodeLabels: {x: y}"),
        ("1", "a", "x: y"),
    ];
    let read = |(range, prefix, line)| {
        let block = json!({"name": "b", "subblocks": range, "nodepoolPrefix": prefix});
        let data = json!({
            "reservations": json!([{"name": "r", "gscBlocks": [block]}]).to_string(),
            "nodepoolConfig": format!("machineType: tpu7x-standard-4t\ntopology: 4x4x4\n{line}"),
        });
        Rc::new(Declared::of(&json!({"data": data}), settings))
    };
    variants.map(read).into()
}

pub fn partition_of(pool: &str) -> &str {
    pool.rsplit('-').next().unwrap()
}

fn spec(partition: &str) -> SliceSpec {
    SliceSpec { topology: "4x4x4".into(), partitions: vec![partition.into()] }
}

#[derive(Default)]
pub struct Caches {
    pub declared: Option<Rc<Declared>>,
    pub workloads: Vec<Rc<SliceWorkload>>,
    pub slices: Vec<Rc<Slice>>,
}

pub struct World<'a> {
    pub rng: StdRng,
    pub now: SystemTime,
    pub chaos: bool,
    pub flaw: Flaw,
    pub violation: Option<&'static str>,
    config_maps: &'a [Rc<Declared>],
    pub declared: Option<Rc<Declared>>,
    pub declared_since: SystemTime,
    /// Each with its running operation.
    pub pools: BTreeMap<String, (Rc<Pool>, Option<usize>)>,
    pub operations: Vec<OperationProgress>,
    /// By pool, since when a pod that is in no Slice runs on it.
    pub pods: BTreeMap<String, SystemTime>,
    /// In the order of [`OwnerKind::ALL`].
    pub workloads: [Option<Rc<SliceWorkload>>; 2],
    is_deleted: [bool; 2],
    pub is_paused_by_user: bool,
    pub slices: Vec<Rc<Slice>>,
    pub seen: Caches,
    serial: u64,
}

impl<'a> World<'a> {
    pub fn new(seed: u64, flaw: Flaw, config_maps: &'a [Rc<Declared>]) -> Self {
        let foreign =
            Pool::new("foreign".into(), PoolStatus::Error, PoolShape::default(), BTreeMap::new());
        Self {
            rng: StdRng::seed_from_u64(seed),
            now: SystemTime::UNIX_EPOCH,
            chaos: true,
            flaw,
            violation: None,
            config_maps,
            declared: Some(config_maps[0].clone()),
            declared_since: SystemTime::UNIX_EPOCH,
            pools: [(foreign.name.clone(), (Rc::new(foreign), None))].into(),
            operations: Vec::new(),
            pods: BTreeMap::new(),
            workloads: [None, None],
            is_deleted: [false; 2],
            is_paused_by_user: false,
            slices: Vec::new(),
            seen: Caches::default(),
            serial: 0,
        }
    }

    /// Nothing goes wrong outside the chaos.
    pub fn chance(&mut self, percent: u32) -> bool {
        self.chaos && self.rng.random_ratio(percent, 100)
    }

    pub fn serial(&mut self) -> String {
        self.serial += 1;
        self.serial.to_string()
    }

    pub fn holder(&self, partition: &str) -> Option<&Rc<Slice>> {
        self.slices.iter().find(|slice| slice.spec.partitions.iter().any(|id| id == partition))
    }

    pub fn add_slice(&mut self, owner: Option<&SliceOwner>, name: &str, spec: SliceSpec) {
        let state = SliceState::NotReady { reason: "ACTIVATING".into(), message: String::new() };
        let (name, uid, owner, created) = (name.into(), self.serial(), owner.cloned(), self.now);
        self.slices.push(Rc::new(Slice {
            name,
            uid,
            owner,
            spec,
            created,
            is_terminating: false,
            state,
        }));
    }

    /// Changes a workload as the API server does, which removes it with its last finalizer.
    pub fn update(&mut self, index: usize, change: impl FnOnce(&mut SliceWorkload)) {
        let version = self.serial();
        let Some(workload) = self.workloads[index].as_mut().map(Rc::make_mut) else { return };
        let was_suspended = workload.is_suspended;
        change(workload);
        workload.resource_version = version;
        workload.generation += i64::from(was_suspended != workload.is_suspended);
        if self.is_deleted[index] && !workload.finalizers.iter().any(|name| name == FINALIZER) {
            (self.workloads[index], self.is_deleted[index]) = (None, false);
        }
    }

    pub fn delete_workload(&mut self, index: usize) {
        self.is_deleted[index] = self.workloads[index].is_some();
        self.update(index, |workload| (workload.wants, workload.hold) = (None, None));
    }

    /// Time passes, in which the users make one move with that chance.
    pub fn advance(&mut self, millis: u64, percent: u32) {
        self.now += Duration::from_millis(millis);
        if self.chance(percent) {
            self.users_move();
        }
        if !self.chaos || self.chance(percent) {
            self.gke_moves();
        }
        if !self.chaos || self.chance(percent / 2) {
            self.seen.declared = self.declared.clone();
            self.seen.workloads = self.workloads.iter().flatten().cloned().collect();
        }
        if !self.chaos || self.chance(percent / 2) {
            self.seen.slices = self.slices.clone();
        }
    }

    /// Another controller makes a Slice of a free partition, or ends its last.
    pub fn stranger_moves(&mut self) {
        let partition = PARTITIONS[self.rng.random_range(0..3)];
        self.slices.retain(|slice| slice.owner.is_some());
        if self.chance(50) && self.holder(partition).is_none() {
            self.add_slice(None, "foreign", spec(partition));
        }
    }

    fn users_move(&mut self) {
        let index = self.rng.random_range(0..2);
        match self.rng.random_range(0..12) {
            0 | 1 => {
                self.declared = self
                    .config_maps
                    .get(self.rng.random_range(0..=self.config_maps.len()))
                    .cloned();
                self.declared_since = self.now;
            }
            2 => {
                let running =
                    self.pools.values().filter(|(pool, _)| pool.status == PoolStatus::Running);
                self.pods = running
                    .filter(|_| self.rng.random())
                    .map(|(pool, _)| (pool.name.clone(), self.now))
                    .collect();
            }
            3 => self.delete_workload(index),
            4 => self.update(index, |workload| workload.wants = None),
            5 | 6 => {
                self.update(0, |workload| workload.is_suspended ^= true);
                self.is_paused_by_user =
                    self.workloads[0].as_ref().is_some_and(|it| it.is_suspended);
            }
            _ if !self.is_deleted[index] => self.apply(index),
            _ => {}
        }
    }

    /// Creates the workload, or gives it other replicas and another selection.
    fn apply(&mut self, index: usize) {
        if self.workloads[index].is_none() {
            self.is_paused_by_user &= index != 0;
            self.workloads[index] = Some(Rc::new(SliceWorkload {
                owner: SliceOwner {
                    kind: OwnerKind::ALL[index],
                    namespace: "ml".into(),
                    name: "train".into(),
                },
                uid: self.serial(),
                resource_version: String::new(),
                generation: 1,
                finalizers: Vec::new(),
                wants: None,
                is_suspended: false,
                is_queued: false,
                hold: None,
                long_names: String::new(),
            }));
        }
        let (first, replicas, is_bad) =
            (self.rng.random_range(0..3), self.rng.random_range(1..3), self.chance(10));
        self.update(index, |workload| {
            let slices = (0..replicas).map(|replica: usize| WantedSlice {
                name: format!("s-{}-{replica}", workload.uid),
                long_name: None,
                spec: (!is_bad).then(|| spec(PARTITIONS[(first + replica) % 3])),
            });
            workload.wants = Some(Wants {
                is_sync: index == 0,
                slices: slices.collect(),
                error: is_bad.then(String::new),
            });
        });
    }

    fn gke_moves(&mut self) {
        for name in Vec::from_iter(self.pools.keys().cloned()) {
            let (fails, breaks) = (self.chance(20), self.chance(2));
            let (pool, operation) = self.pools.get_mut(&name).unwrap();
            let Some(operation) = operation.take() else {
                breaks.then(|| Rc::make_mut(pool).status = PoolStatus::Error);
                continue;
            };
            self.operations[operation] = if fails {
                OperationProgress::Failed("stockout".into())
            } else {
                OperationProgress::Done
            };
            if pool.status == PoolStatus::Stopping && !fails {
                self.pools.remove(&name);
                self.pods.remove(&name);
            } else {
                Rc::make_mut(pool).status =
                    if fails { PoolStatus::Error } else { PoolStatus::Running };
            }
        }
        self.slices.retain(|slice| !slice.is_terminating);
        for index in 0..self.slices.len() {
            let failed = SliceState::NotReady { reason: "FAILED".into(), message: String::new() };
            if self.slices[index].state != failed {
                Rc::make_mut(&mut self.slices[index]).state =
                    if self.chance(10) { failed } else { SliceState::Ready };
            }
        }
    }
}
