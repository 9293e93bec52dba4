//! Seeded histories of the real [`PoolReconciler`] in a hostile world.
//!
//! A history starts with chaos, in which no deletion may be wrong and no pool may be bought that
//! its pod cannot fit. Then comes a quiet time, in which every Job must get its pool and no other
//! pool may stay. Then all JobSets end, and no pool may stay.

mod flavors;
mod flaw;
mod ports;
mod slices;
mod world;

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures::FutureExt;
use prometheus_client::metrics::counter::Counter;
use rand::Rng;

use self::flavors::{FlavorNodes, JOBS, Templates};
use self::flaw::PlantedFlaw;
use self::ports::Ports;
use self::world::World;
use crate::event::Reason;
use crate::fixtures::settings;
use crate::jobset::JobSetPhase;
use crate::provider::Reconnecting;
use crate::reconcile::PoolReconciler;

const CHAOS_PASSES: usize = 30;
/// At 30 s each, well past the longest backoff.
const QUIET_PASSES: usize = 60;

#[derive(Debug, Default)]
struct Counts {
    events: BTreeMap<Reason, usize>,
    restarts: usize,
    credential_errors: Counter,
    changed_flavors: usize,
}

/// What keeps the world from being as it should be after a quiet time.
fn unconverged(world: &World) -> Option<&'static str> {
    let owned = || world.pools.iter().filter(|pool| pool.job.is_some());
    if owned().any(|pool| pool.job.is_some_and(|job| !world.is_needed(job))) {
        return Some("leaked a pool");
    }
    let is_served = |job: usize| {
        // With a TTL, a preempted JobSet must give its room up.
        let keeps_its_room = |other: usize| {
            other != job && (world.phase(other) == Some(JobSetPhase::Active) || world.ttl.is_none())
        };
        let nodes = world.flavor(job).nodes;
        world.phase(job) != Some(JobSetPhase::Active)
            || matches!(nodes, FlavorNodes::Static | FlavorNodes::Arm)
            || (nodes == FlavorNodes::Reserved
                && world.reservation_holder().is_some_and(keeps_its_room))
            || world.pods.iter().any(|pod| pod.job == Some(job) && pod.bound.is_some())
            || owned().any(|pool| pool.job != Some(job) && pool.pool.name == world.pool_name(job))
            || world.cap.is_some_and(|cap| owned().filter(|it| it.job != Some(job)).count() >= cap)
    };
    (!(0..JOBS.len()).all(is_served)).then_some("left a Job without a pool")
}

fn history(
    seed: u64,
    flaw: PlantedFlaw,
    templates: &Templates,
    counts: &mut Counts,
) -> Result<(), &'static str> {
    let ports = Ports(RefCell::new(World::new(seed, flaw, templates)));
    let world = || ports.0.borrow_mut();
    let mut settings = settings(&[]);
    settings.suspended_ttl = world().ttl;
    settings.max_pools = world().cap;
    let reconnect = async || {
        world().has_dead_credentials &= flaw == PlantedFlaw::KeepsDeadCredentials;
        Ok(&ports)
    };
    let gke = Reconnecting::new(&ports, reconnect, counts.credential_errors.clone());
    let mut reconciler = PoolReconciler::new(&ports, &gke, &settings);
    let mut pass = |pause: u64| {
        world().advance(pause, 30);
        let has_died = reconciler.pass().now_or_never().is_none();
        for event in reconciler.take_events() {
            *counts.events.entry(event.reason).or_default() += 1;
        }
        if has_died {
            counts.restarts += 1;
            world().has_dead_credentials = false;
            reconciler = PoolReconciler::new(&ports, &gke, &settings);
        }
        world().violation.map_or(Ok(()), Err)
    };

    for _ in 0..CHAOS_PASSES {
        let pause = world().rng.random_range(5_000..30_000);
        pass(pause)?;
    }
    world().chaos = false;
    for _ in ["as the chaos left it", "with every JobSet ended"] {
        for _ in 0..QUIET_PASSES {
            pass(30_000)?;
            if unconverged(&world()).is_none() {
                break;
            }
        }
        unconverged(&world()).map_or(Ok(()), Err)?;
        world().set_phase(0, (seed % 2 == 1).then_some(JobSetPhase::Completed));
        world().set_phase(1, None);
    }
    counts.changed_flavors += world().changed_flavors;
    Ok(())
}

#[test]
fn ten_thousand_histories_delete_no_pool_in_use_leak_none_and_buy_none_in_vain() {
    let (templates, mut counts) = (Templates::new(PlantedFlaw::None), Counts::default());
    for seed in 0..10_000 {
        assert_eq!(
            history(seed, PlantedFlaw::None, &templates, &mut counts),
            Ok(()),
            "seed {seed}"
        );
    }
    println!("{counts:?}");
    // Histories in which nothing happens would pass too.
    assert!(counts.restarts > 1000 && counts.changed_flavors > 1000, "{counts:?}");
    assert!(counts.credential_errors.get() > 1000, "{counts:?}");
    use Reason::*;
    for reason in [CreationFailed, DeletionSucceeded, DeletionFailed, Kept, Unhealthy, LimitReached]
    {
        assert!(counts.events[&reason] > 1000, "{reason:?} in {counts:?}");
    }
}

#[test]
fn the_simulation_catches_a_provisioner_with_a_known_fault() {
    for (flaw, expected) in [
        (PlantedFlaw::TrustsTheWatch, "deleted a sound pool that its JobSet needs"),
        (PlantedFlaw::IgnoresPods, "deleted a pool in use"),
        (PlantedFlaw::SeesOnlyNodes, "leaked a pool"),
        (PlantedFlaw::KeepsOldSelectors, "left a Job without a pool"),
        (PlantedFlaw::DropsSelectors, "bought a pool that its pod cannot fit"),
        (PlantedFlaw::KeepsDeadCredentials, "left a Job without a pool"),
    ] {
        let (templates, mut counts) = (Templates::new(flaw), Counts::default());
        let is_caught = |seed| history(seed, flaw, &templates, &mut counts) == Err(expected);
        assert!((0..10_000).any(is_caught), "no history {expected}");
    }
}
