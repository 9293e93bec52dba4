//! Seeded histories of the real [`Reconciler`] in a hostile world.
//!
//! A history starts with chaos, in which no deletion may be wrong. Then comes a quiet time, in which every Job
//! must get its pool and no other pool may stay. Then all JobSets end, and no pool may stay.

mod ports;
mod world;

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures::FutureExt;
use rand::Rng;

use self::ports::Ports;
use self::world::{JOBS, World, templates};
use crate::event::Reason;
use crate::fixtures::settings;
use crate::jobset::Phase;
use crate::pending::PendingPod;
use crate::reconcile::Reconciler;

const CHAOS_PASSES: usize = 30;
/// At 30 s each, well past the longest backoff.
const QUIET_PASSES: usize = 60;

/// A fault of the sort that the simulation must catch, put into what the reconciler is told.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    None,
    TrustsTheWatch,
    IgnoresPods,
    SeesOnlyNodes,
}

#[derive(Debug, Default)]
struct Counts {
    events: BTreeMap<Reason, usize>,
    restarts: usize,
}

/// What keeps the world from being as it should be after a quiet time.
fn unconverged(world: &World) -> Option<&'static str> {
    let owned = || world.pools.iter().filter(|pool| pool.job.is_some());
    if owned().any(|pool| pool.job.is_some_and(|job| !world.is_needed(job))) {
        return Some("leaked a pool");
    }
    let is_served = |job: usize| {
        world.phase(job) != Some(Phase::Active)
            || world.pods.iter().any(|pod| pod.job == Some(job) && pod.bound.is_some())
            || owned().any(|pool| pool.job != Some(job) && pool.pool.name == world.pool_name(job))
            || world.cap.is_some_and(|cap| owned().filter(|it| it.job != Some(job)).count() >= cap)
    };
    (!(0..JOBS.len()).all(is_served)).then_some("left a Job without a pool")
}

fn history(
    seed: u64,
    flaw: Flaw,
    templates: &[Vec<PendingPod>],
    counts: &mut Counts,
) -> Result<(), &'static str> {
    let ports = Ports(RefCell::new(World::new(seed, flaw, templates)));
    let world = || ports.0.borrow_mut();
    let mut settings = settings(&[]);
    settings.suspended_ttl = world().ttl;
    settings.max_pools = world().cap;
    let mut reconciler = Reconciler::new(&ports, &ports, &settings);
    let mut pass = |pause: u64| {
        world().advance(pause, 30);
        let has_died = reconciler.pass().now_or_never().is_none();
        for event in reconciler.take_events() {
            *counts.events.entry(event.reason).or_default() += 1;
        }
        if has_died {
            counts.restarts += 1;
            reconciler = Reconciler::new(&ports, &ports, &settings);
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
        world().set_phase(0, (seed % 2 == 1).then_some(Phase::Completed));
        world().set_phase(1, None);
    }
    Ok(())
}

#[test]
fn ten_thousand_histories_delete_no_pool_in_use_and_leak_none() {
    let (templates, mut counts) = (templates(), Counts::default());
    for seed in 0..10_000 {
        assert_eq!(history(seed, Flaw::None, &templates, &mut counts), Ok(()), "seed {seed}");
    }
    println!("{counts:?}");
    // Histories in which nothing happens would pass too.
    assert!(counts.restarts > 1000, "{counts:?}");
    use Reason::*;
    for reason in [CreationFailed, DeletionSucceeded, DeletionFailed, Kept, Unhealthy, LimitReached]
    {
        assert!(counts.events[&reason] > 1000, "{reason:?} in {counts:?}");
    }
}

#[test]
fn the_simulation_catches_a_provisioner_with_a_known_fault() {
    for (flaw, expected) in [
        (Flaw::TrustsTheWatch, "deleted a sound pool that its JobSet needs"),
        (Flaw::IgnoresPods, "deleted a pool in use"),
        (Flaw::SeesOnlyNodes, "leaked a pool"),
    ] {
        let (templates, mut counts) = (templates(), Counts::default());
        let is_caught = |seed| history(seed, flaw, &templates, &mut counts) == Err(expected);
        assert!((0..10_000).any(is_caught), "no history {expected}");
    }
}
