//! Seeded histories of the real [`SliceReconciler`] and [`StaticReconciler`], side by side.
//!
//! In the chaos no write may be wrong. After a quiet time each workload must have its Slices and no
//! others. Then all workloads are deleted: they must go, and the pools must be those declared.

mod ports;
mod world;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::FutureExt;
use rand::Rng;

use self::ports::Ports;
use self::world::{World, config_maps};
use super::{CHAOS_PASSES, QUIET_PASSES};
use crate::event::Reason;
use crate::fixtures::settings;
use crate::pool::PoolStatus;
use crate::settings::ProvisionerSettings;
use crate::slices::{SliceReconciler, SliceState, SliceWorkload};
use crate::static_pools::{Declared, StaticReconciler};

/// A fault of the sort that the simulation must catch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    None,
    TrustsTheWatch,
    IgnoresPods,
    WritesBlindly,
    KeepsTheFinalizer,
}

struct Simulation {
    flaw: Flaw,
    settings: ProvisionerSettings,
    config_maps: Vec<Rc<Declared>>,
    events: BTreeMap<Reason, usize>,
    restarts: usize,
}

fn unsettled(world: &World, workload: &SliceWorkload) -> Option<&'static str> {
    let Some(wants) = &workload.wants else {
        return workload.has_finalizer().then_some("stranded a finalizer");
    };
    let mut is_ready = true;
    for wanted in &wants.slices {
        let found = world.slices.iter().find(|slice| slice.name == wanted.name);
        is_ready &= found.is_some_and(|slice| slice.state == SliceState::Ready);
        let is_right = match (&wanted.spec, found) {
            (None, _) => true,
            (Some(spec), None) => world.holder(&spec.partitions[0]).is_some(),
            (Some(spec), Some(slice)) => slice.spec == *spec && slice.state == SliceState::Ready,
        };
        if !is_right {
            return Some("left a replica without its Slice");
        }
    }
    let is_wrong = wants.is_sync && workload.is_suspended != (!is_ready || world.is_paused_by_user);
    is_wrong.then_some("left a JobSet suspended, or running without its Slices")
}

/// What keeps the world from being as it should be after a quiet time.
fn unconverged(world: &World) -> Option<&'static str> {
    let workloads = || world.workloads.iter().flatten();
    let wanted = || workloads().flat_map(|it| &it.wants).flat_map(|it| &it.slices);
    if world
        .slices
        .iter()
        .any(|slice| slice.owner.is_some() && !wanted().any(|it| it.name == slice.name))
    {
        return Some("leaked a Slice");
    }
    let are_idle = world.slices.is_empty() && world.pods.is_empty();
    let declared = world.declared.as_ref().filter(|it| are_idle && it.faults.is_empty());
    let has_its_pools = declared.is_none_or(|declared| {
        let ours = world.pools.values().filter(|(pool, _)| pool.name != "foreign");
        let found = ours.map(|(pool, _)| (&pool.name, pool.status));
        found.eq(declared.pools.keys().map(|name| (name, PoolStatus::Running)))
    });
    workloads()
        .find_map(|it| unsettled(world, it))
        .or((!has_its_pools).then_some("has other pools than those declared"))
}

impl Simulation {
    fn new(flaw: Flaw) -> Self {
        let settings = settings(&[
            ("SLICE_RECREATE_CONDITIONS", "FAILED"),
            ("STATIC_NODEPOOL_CREATE_CONCURRENCY", "2"),
        ]);
        Self {
            flaw,
            config_maps: config_maps(&settings),
            settings,
            events: BTreeMap::new(),
            restarts: 0,
        }
    }

    fn history(&mut self, seed: u64) -> Result<(), &'static str> {
        let ports = Ports(RefCell::new(World::new(seed, self.flaw, &self.config_maps)));
        let (world, settings) = (|| ports.0.borrow_mut(), &self.settings);
        let start = || {
            (
                SliceReconciler::new(&ports, settings),
                StaticReconciler::new(&ports, &ports, settings),
            )
        };
        let (mut slices, mut pools) = start();
        let mut pass = |pause: u64| {
            world().advance(pause, 70);
            let has_died =
                slices.pass().now_or_never().and_then(|()| pools.pass().now_or_never()).is_none();
            for event in slices.take_events().into_iter().chain(pools.take_events()) {
                *self.events.entry(event.reason).or_default() += 1;
            }
            if has_died {
                self.restarts += 1;
                (slices, pools) = start();
            }
            world().violation.map_or(Ok(()), Err)
        };

        for _ in 0..CHAOS_PASSES {
            let (pause, has_stranger) = world().rng.random::<(u16, u8)>();
            if has_stranger < 25 {
                world().stranger_moves();
            }
            pass(u64::from(pause / 2))?;
        }
        world().chaos = false;
        for _ in ["as the chaos left it", "with every workload deleted"] {
            for _ in 0..QUIET_PASSES {
                pass(30_000)?;
                if unconverged(&world()).is_none() {
                    break;
                }
            }
            unconverged(&world()).map_or(Ok(()), Err)?;
            (0..2).for_each(|index| world().delete_workload(index));
            world().stranger_moves();
            world().pods.clear();
        }
        Ok(())
    }
}

#[test]
fn ten_thousand_histories_delete_no_pool_in_use_share_no_partition_and_strand_no_finalizer() {
    let mut simulation = Simulation::new(Flaw::None);
    for seed in 0..10_000 {
        assert_eq!(simulation.history(seed), Ok(()), "seed {seed}");
    }
    let Simulation { events, restarts, .. } = simulation;
    println!("{restarts} restarts, {events:?}");
    // Histories in which nothing happens would pass too.
    assert!(restarts > 1000);
    use Reason::*;
    let of_pools = [CreationFailed, DeletionSucceeded, DeletionFailed, Kept, ConfigInvalid];
    for reason in of_pools.into_iter().chain([
        SliceCreated,
        SliceCreateSkipped,
        SliceDeleted,
        JobSetUnsuspended,
    ]) {
        assert!(events[&reason] > 1000, "{reason:?} in {events:?}");
    }
}

#[test]
fn the_simulation_catches_reconcilers_with_a_known_fault() {
    for (flaw, expected) in [
        (Flaw::TrustsTheWatch, "put a partition in two Slices"),
        (Flaw::TrustsTheWatch, "deleted a pool in use"),
        (Flaw::IgnoresPods, "deleted a pool in use"),
        (Flaw::WritesBlindly, "undid a user's suspend"),
        (Flaw::KeepsTheFinalizer, "stranded a finalizer"),
    ] {
        let mut simulation = Simulation::new(flaw);
        assert!(
            (0..10_000).any(|seed| simulation.history(seed) == Err(expected)),
            "no history {expected}"
        );
    }
}
