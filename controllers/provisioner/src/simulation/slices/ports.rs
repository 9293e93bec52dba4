//! That world as the reconcilers see it, and the judge of each of their writes.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use slicegate_workloads::slice_objects::SliceSpec;
use slicegate_workloads::slice_objects::keys::FINALIZER;

use super::Flaw;
use super::world::{World, partition_of};
use crate::cluster::{Clock, SliceApi, StaticPoolApi};
use crate::event::ObjectRef;
use crate::pool::{Pool, PoolSpec, PoolStatus};
use crate::provider::{OperationProgress, Provider, ProviderError};
use crate::slices::{Slice, SliceOwner, SliceWorkload, WorkloadEdit};
use crate::static_pools::{Declared, Occupancy};

pub struct Ports<'a>(pub RefCell<World<'a>>);

type Answer<T> = Result<T, ProviderError>;

impl Ports<'_> {
    /// The request or its answer may be lost. A call that never returns is the death of the process.
    async fn call<T>(&self, effect: impl FnOnce(&mut World) -> Answer<T>) -> Answer<T> {
        let (answer, dies) = {
            let world = &mut *self.0.borrow_mut();
            world.advance(100, 6);
            let answer = (!world.chance(4)).then(|| effect(world)).filter(|_| !world.chance(3));
            (answer.unwrap_or(Err(ProviderError::Unavailable("503".into()))), world.chance(1))
        };
        if dies { std::future::pending().await } else { answer }
    }
}

impl World<'_> {
    fn forbid(&mut self, holds: bool, violation: &'static str) {
        self.violation = self.violation.or(holds.then_some(violation));
    }

    fn pool(&self, name: &str) -> Answer<Rc<Pool>> {
        self.pools
            .get(name)
            .map(|(pool, _)| pool.clone())
            .ok_or(ProviderError::NotFound("404".into()))
    }

    fn begin(&mut self, pool: Pool) -> Answer<String> {
        if self.chance(10)
            || self.pools.get(&pool.name).is_some_and(|(_, operation)| operation.is_some())
        {
            return Err(ProviderError::Busy("429".into()));
        }
        self.pools.insert(pool.name.clone(), (Rc::new(pool), Some(self.operations.len())));
        self.operations.push(OperationProgress::Running);
        Ok((self.operations.len() - 1).to_string())
    }
}

impl Clock for Ports<'_> {
    fn now(&self) -> SystemTime {
        self.0.borrow().now
    }
}

impl SliceApi for Ports<'_> {
    fn cached_workloads(&self) -> Vec<Rc<SliceWorkload>> {
        self.0.borrow().seen.workloads.clone()
    }

    fn cached_slices(&self) -> Vec<Rc<Slice>> {
        self.0.borrow().seen.slices.clone()
    }

    async fn workload(&self, owner: &SliceOwner) -> Result<Option<Rc<SliceWorkload>>> {
        Ok(self.call(|world| Ok(world.workloads[owner.kind as usize].clone())).await?)
    }

    async fn slices(&self) -> Result<Vec<Rc<Slice>>> {
        let read = |world: &mut World| {
            let slices =
                if world.flaw == Flaw::TrustsTheWatch { &world.seen.slices } else { &world.slices }
                    .clone();
            if world.chance(3) {
                world.advance(20_000, 100);
            }
            Ok(slices)
        };
        Ok(self.call(read).await?)
    }

    async fn create_slice(&self, owner: &SliceOwner, name: &str, spec: &SliceSpec) -> Result<()> {
        let write = |world: &mut World| {
            if world.slices.iter().any(|slice| slice.name == name) {
                return Err(ProviderError::Exists("409".into()));
            }
            world.forbid(
                world.holder(&spec.partitions[0]).is_some(),
                "put a partition in two Slices",
            );
            let is_guarded =
                world.workloads[owner.kind as usize].as_ref().is_some_and(|it| it.has_finalizer());
            world.forbid(!is_guarded, "made a Slice that can outlive its workload");
            world.add_slice(Some(owner), name, spec.clone());
            Ok(())
        };
        Ok(self.call(write).await?)
    }

    async fn delete_slice(&self, slice: &Slice) -> Result<()> {
        let write = |world: &mut World| {
            world.forbid(slice.owner.is_none(), "deleted another's Slice");
            let found = world.slices.iter_mut().filter(|it| it.uid == slice.uid);
            found.for_each(|it| Rc::make_mut(it).is_terminating = true);
            Ok(())
        };
        Ok(self.call(write).await?)
    }

    async fn edit(&self, read: &SliceWorkload, edit: &WorkloadEdit) -> Result<bool> {
        let write = |world: &mut World| {
            let (index, flaw) = (read.owner.kind as usize, world.flaw);
            let is_current = |it: &Rc<SliceWorkload>| {
                it.resource_version == read.resource_version || flaw == Flaw::WritesBlindly
            };
            if !world.workloads[index].as_ref().is_some_and(is_current) {
                return Ok(false);
            }
            world.forbid(
                edit.suspend == Some(false) && world.is_paused_by_user,
                "undid a user's suspend",
            );
            let has_slices =
                world.slices.iter().any(|slice| slice.owner.as_ref() == Some(&read.owner));
            world.forbid(
                edit.finalizer == Some(false) && has_slices,
                "let a Slice outlive its workload",
            );
            world.update(index, |workload| {
                if let Some(is_needed) =
                    edit.finalizer.filter(|it| *it || flaw != Flaw::KeepsTheFinalizer)
                {
                    workload.finalizers = Vec::from_iter(is_needed.then(|| FINALIZER.into()));
                }
                workload.is_suspended = edit.suspend.unwrap_or(workload.is_suspended);
                workload.hold = edit.hold.unwrap_or(workload.hold);
            });
            Ok(true)
        };
        Ok(self.call(write).await?)
    }
}

impl StaticPoolApi for Ports<'_> {
    fn cached_declared(&self) -> Option<Rc<Declared>> {
        self.0.borrow().seen.declared.clone()
    }

    async fn declared(&self) -> Result<Option<Rc<Declared>>> {
        Ok(self.call(|world| Ok(world.declared.clone())).await?)
    }

    async fn occupancy(&self, pool: &str) -> Result<Occupancy> {
        let read = |world: &mut World| {
            let has_pod = world.pods.contains_key(pool) && world.flaw != Flaw::IgnoresPods;
            let workload = has_pod.then(|| ObjectRef::of("Pod", &Default::default()));
            Ok(Occupancy {
                partitions: [partition_of(pool).into()].into(),
                workload,
                ..Occupancy::default()
            })
        };
        Ok(self.call(read).await?)
    }
}

impl Provider for Ports<'_> {
    async fn list(&self) -> Answer<Vec<Rc<Pool>>> {
        self.call(|world| Ok(world.pools.values().map(|(pool, _)| pool.clone()).collect())).await
    }

    async fn get(&self, name: &str) -> Answer<Rc<Pool>> {
        self.call(|world| world.pool(name)).await
    }

    async fn create<O>(&self, spec: &PoolSpec<O>) -> Answer<String> {
        let write = |world: &mut World| {
            if world.pools.contains_key(&spec.name) {
                return Err(ProviderError::Exists("409".into()));
            }
            let is_taken =
                world.pools.keys().any(|other| partition_of(other) == partition_of(&spec.name));
            world.forbid(is_taken, "made two pools on one sub-block");
            world.begin(Pool::new(
                spec.name.clone(),
                PoolStatus::Provisioning,
                spec.shape.clone(),
                spec.labels.clone(),
            ))
        };
        self.call(write).await
    }

    async fn delete(&self, name: &str) -> Answer<String> {
        let write = |world: &mut World| {
            let (pool, now) = (world.pool(name)?, world.now);
            let has_lasted =
                |since: SystemTime, seconds| now > since + Duration::from_secs(seconds);
            let has_pod = world.pods.get(name).is_some_and(|since| has_lasted(*since, 1));
            world.forbid(
                has_pod || world.holder(partition_of(name)).is_some(),
                "deleted a pool in use",
            );
            world.forbid(name == "foreign", "deleted another's pool");
            let is_broken = world.declared.as_ref().is_none_or(|it| !it.faults.is_empty());
            world.forbid(
                is_broken && has_lasted(world.declared_since, 3),
                "deleted a pool under a broken ConfigMap",
            );
            world.begin(Pool { status: PoolStatus::Stopping, ..Pool::clone(&pool) })
        };
        self.call(write).await
    }

    async fn progress(&self, operation: &str) -> Answer<OperationProgress> {
        self.call(|world| Ok(world.operations[operation.parse::<usize>().unwrap()].clone())).await
    }
}
