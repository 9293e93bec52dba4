//! The world as the reconciler sees it. The world moves on during every call, any call may fail,
//! and the process may die in any call.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::SystemTime;

use anyhow::Result;
use rand::Rng;
use slicegate_tpu::provisioning::Owner;

use super::flavors::{FLAVORS, NAMESPACES};
use super::flaw::PlantedFlaw;
use super::world::World;
use crate::cluster::{Clock, ClusterApi};
use crate::event::ObjectRef;
use crate::jobset::JobSetFacts;
use crate::pending::PendingPod;
use crate::pool::{Pool, PoolSpec, PoolStatus};
use crate::provider::{OperationProgress, Provider, ProviderError};
use crate::verdict::Usage;

pub struct Ports<'a>(pub RefCell<World<'a>>);

fn set_of(owner: &Owner) -> usize {
    NAMESPACES.iter().position(|namespace| *namespace == owner.namespace).unwrap()
}

impl Ports<'_> {
    /// A call that never returns is the death of the process.
    async fn call<T>(
        &self,
        effect: impl FnOnce(&mut World) -> Result<T, ProviderError>,
    ) -> Result<T, ProviderError> {
        let (result, dies) = {
            let world = &mut *self.0.borrow_mut();
            world.advance(100, 3);
            let lost = || ProviderError::Unavailable("503".into());
            let result = if world.chance(4) { Err(lost()) } else { effect(world) };
            // The answer may be lost after the effect, too.
            (if world.chance(3) { Err(lost()) } else { result }, world.chance(1))
        };
        if dies { std::future::pending().await } else { result }
    }

    async fn call_gke<T>(
        &self,
        effect: impl FnOnce(&mut World) -> Result<T, ProviderError>,
    ) -> Result<T, ProviderError> {
        let with_token = |world: &mut World| {
            world.has_dead_credentials |= world.now < world.no_tokens_until;
            match world.has_dead_credentials {
                true => Err(ProviderError::Unauthenticated("403".into())),
                false => effect(world),
            }
        };
        self.call(with_token).await
    }
}

impl World<'_> {
    fn find(&self, name: &str) -> Result<usize, ProviderError> {
        let index = self.pools.iter().position(|pool| pool.pool.name == name);
        index.ok_or_else(|| ProviderError::NotFound("404".into()))
    }

    fn admit_write(&mut self) -> Result<(), ProviderError> {
        if self.chance(4) {
            Err(ProviderError::Refused("403".into()))
        } else if self.chance(10) {
            Err(ProviderError::Busy("429".into()))
        } else {
            Ok(())
        }
    }

    fn begin_operation(&mut self, index: usize) -> String {
        self.pools[index].operation = Some((self.operations.len(), self.soon(40)));
        self.operations.push(OperationProgress::Running);
        (self.operations.len() - 1).to_string()
    }
}

impl Clock for Ports<'_> {
    fn now(&self) -> SystemTime {
        self.0.borrow().now
    }
}

impl ClusterApi for Ports<'_> {
    fn cached_pending_pods(&self) -> Vec<Rc<PendingPod>> {
        self.0.borrow().seen_pods.0.clone()
    }

    fn cached_jobset(&self, owner: &Owner) -> Option<Rc<JobSetFacts>> {
        self.0.borrow().seen_sets.0[set_of(owner)].clone()
    }

    async fn pending_pod(&self, subject: &ObjectRef) -> Result<Option<Rc<PendingPod>>> {
        let read = |world: &mut World| {
            let mut pending = world.pods.iter().filter(|pod| pod.bound.is_none());
            let Some(pod) = pending.find(|pod| pod.pending.pod == *subject) else {
                return Ok(None);
            };
            world.confirmed[pod.job.unwrap()] = pod.flavor;
            Ok(Some(pod.pending.clone()))
        };
        Ok(self.call(read).await?)
    }

    async fn jobset(&self, owner: &Owner) -> Result<Option<Rc<JobSetFacts>>> {
        let stall = self.0.borrow_mut().chance(3).then_some(20_000);
        stall.inspect(|millis| self.0.borrow_mut().advance(*millis, 100));
        let read = |world: &mut World| match world.flaw {
            PlantedFlaw::TrustsTheWatch => Ok(world.seen_sets.0[set_of(owner)].clone()),
            _ => Ok(world.sets[set_of(owner)].live.clone()),
        };
        Ok(self.call(read).await?)
    }

    async fn claims_nics(&self, pod: &PendingPod) -> Result<bool> {
        Ok(!pod.claims.is_empty())
    }

    async fn usage(&self, pool: &str, _: &Owner) -> Result<Usage> {
        let read = |world: &mut World| {
            let since = world.find(pool).ok().and_then(|index| world.pools[index].nodes_since);
            let mut pods = world.pods.iter().filter(|_| world.flaw != PlantedFlaw::IgnoresPods);
            let pod = pods.find(|pod| pod.bound.as_ref().is_some_and(|(name, _)| name == pool));
            Ok(Usage {
                newest_node: since.map(|at| (ObjectRef::of("Node", &Default::default()), at)),
                workload: pod.map(|pod| pod.pending.pod.clone()),
            })
        };
        Ok(self.call(read).await?)
    }
}

impl Provider for &Ports<'_> {
    async fn list(&self) -> Result<Vec<Rc<Pool>>, ProviderError> {
        let read = |world: &mut World| {
            let sees_all = world.flaw != PlantedFlaw::SeesOnlyNodes;
            let pools = world.pools.iter().filter(|pool| sees_all || pool.nodes_since.is_some());
            Ok(pools.map(|pool| pool.pool.clone()).collect())
        };
        self.call_gke(read).await
    }

    async fn get(&self, name: &str) -> Result<Rc<Pool>, ProviderError> {
        self.call_gke(|world| Ok(world.pools[world.find(name)?].pool.clone())).await
    }

    async fn create<O>(&self, spec: &PoolSpec<O>) -> Result<String, ProviderError> {
        let write = |world: &mut World| {
            world.admit_write()?;
            if world.find(&spec.name).is_ok() {
                return Err(ProviderError::Exists("409".into()));
            }
            let owned = world.pools.iter().filter(|pool| pool.job.is_some()).count();
            if world.cap.is_some_and(|cap| owned >= cap) && world.flaw != PlantedFlaw::SeesOnlyNodes
            {
                world.violation.get_or_insert("went past MAX_NODE_POOLS");
            }
            if !FLAVORS[world.confirmed[world.job_of(spec).unwrap()]].fits(&spec.shape) {
                world.violation.get_or_insert("bought a pool that its pod cannot fit");
            }
            world.add_pool(spec, world.job_of(spec), PoolStatus::Provisioning);
            Ok(world.begin_operation(world.pools.len() - 1))
        };
        self.call_gke(write).await
    }

    async fn delete(&self, name: &str) -> Result<String, ProviderError> {
        let write = |world: &mut World| {
            let index = world.find(name)?;
            world.violation = world.violation.or(world.objection(&world.pools[index]));
            world.admit_write()?;
            if world.pools[index].operation.is_some() {
                return Err(ProviderError::Busy("CLUSTER_ALREADY_HAS_OPERATION".into()));
            }
            world.pools[index].set_status(PoolStatus::Stopping, world.now);
            world.drain(index);
            Ok(world.begin_operation(index))
        };
        self.call_gke(write).await
    }

    async fn progress(&self, operation: &str) -> Result<OperationProgress, ProviderError> {
        let read = |world: &mut World| match world.rng.random_ratio(1, 50) {
            true => Err(ProviderError::NotFound("404".into())),
            false => Ok(world.operations[operation.parse::<usize>().unwrap()].clone()),
        };
        self.call_gke(read).await
    }
}
