//! What the rules say of the live workloads, and what that means for their slices.

use std::collections::BTreeMap;

use serde_json::Value;
use slicegate_kit::{Code, Finding, Severity, ignore};
use slicegate_rules::{Disproof, Effect, Surroundings, effect_of};
use slicegate_workloads::{Joining, facts_of};

use crate::case::{Case, START};
use crate::cause::{Cause, SliceVerdict};
use crate::codes::WOULD_BE_DENIED;
use crate::report::State;
use crate::settings::Settings;
use crate::slice::LiveSlice;
use crate::snapshot::{Key, Snapshot};

/// The policies whose findings are those of the rules. Doctor has no need to run them.
pub const RULEBOOK_POLICIES: [&str; 2] = ["ray-topology", "workload-topology"];

pub(crate) struct Rulebook {
    by_workload: BTreeMap<Key, Vec<Ruled>>,
}

pub(crate) struct Ruled {
    policy: &'static str,
    code: Code,
    finding: Finding,
    group: Option<String>,
    /// A denial that the workload's owner has waived is only advice.
    effect: Effect,
}

impl Rulebook {
    pub fn new(snapshot: &Snapshot, settings: &Settings, has_job_key: bool) -> Self {
        let workloads = snapshot.workloads().map(|object| (Key::of(object), object));
        let all = workloads.chain(snapshot.bare_pods.iter().map(|(key, pod)| (key.clone(), pod)));
        let judged =
            all.filter(|(key, _)| settings.reports_on(snapshot, key)).map(|(key, object)| {
                let has_all_services = snapshot.has_read("Service", &key.namespace);
                let around = Surroundings {
                    has_all_services,
                    has_job_key,
                    ..Surroundings::new(&key.namespace, snapshot)
                };
                let ruled = judge(&key, object, &around);
                (key, ruled)
            });
        Self { by_workload: judged.filter(|(_, ruled)| !ruled.is_empty()).collect() }
    }

    fn all(&self) -> impl Iterator<Item = (&Key, &Ruled)> {
        self.by_workload.iter().flat_map(|(key, all)| all.iter().map(move |ruled| (key, ruled)))
    }

    pub fn denies(&self, workload: &Key) -> bool {
        self.by_workload.get(workload).is_some_and(|all| all.iter().any(Ruled::is_denial))
    }

    pub fn denials<'a>(&self) -> impl Iterator<Item = (&Key, Cause<'a>)> {
        let denials = self.all().filter(|(_, ruled)| ruled.is_denial());
        denials.map(|(key, ruled)| (key, denial(ruled.policy, key, &ruled.finding)))
    }

    /// Those on the slice's group, or on the whole of its workload.
    fn about<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        slice: &'a LiveSlice,
    ) -> impl Iterator<Item = (&'a Key, &'a Ruled)> {
        let owners = snapshot
            .lineage(slice.workload.key)
            .filter_map(|key| self.by_workload.get_key_value(key));
        let all = owners.flat_map(|(key, all)| all.iter().map(move |ruled| (key, ruled)));
        all.filter(|(key, ruled)| {
            // Each run of a schedule has a name of its own.
            let is_renamed =
                |group| facts_of(&key.kind).is_schedule && slice.workload.group(group).is_none();
            ruled
                .group
                .as_deref()
                .is_none_or(|group| group == slice.group_name || is_renamed(group))
        })
    }

    /// The denial that a stuck slice's other faults follow from.
    pub fn denial_of(&self, case: &Case, slice: &LiveSlice) -> Option<Code> {
        self.about(case.snapshot, slice)
            .find(|(_, ruled)| ruled.is_denial())
            .map(|(_, ruled)| ruled.code.clone())
    }

    /// A rule that says that the slice hangs is a cause, unless its pods show otherwise.
    pub fn hang<'a>(
        &self,
        case: &Case,
        slice: &LiveSlice<'a>,
        asks: fn(Disproof) -> bool,
    ) -> Option<SliceVerdict<'a>> {
        let holds = |ruled: &Ruled| match ruled.effect {
            Effect::Hangs(disproof) => {
                asks(disproof) && !slice.pods.is_empty() && !shows(case, slice, disproof)
            }
            _ => false,
        };
        let causes = self.about(case.snapshot, slice).filter(|(_, ruled)| holds(ruled));
        let causes: Vec<_> =
            causes.map(|(_, ruled)| Cause { pods: slice.pods.clone(), ..ruled.cause() }).collect();
        (!causes.is_empty()).then_some(SliceVerdict::Stuck(causes))
    }

    /// The warnings that are no slice's cause, and that no slice has outlived.
    pub fn warnings<'a>(
        &self,
        case: &Case,
        slices: &[LiveSlice],
        verdicts: &[SliceVerdict],
    ) -> Vec<(&Key, Cause<'a>)> {
        // For each: whether all its slices work, and whether it is the cause of one.
        let mut seen = BTreeMap::<*const Ruled, (bool, bool)>::new();
        for (slice, verdict) in slices.iter().zip(verdicts) {
            for (_, ruled) in self.about(case.snapshot, slice) {
                let (all_work, is_cause) = seen.entry(ruled).or_insert((true, false));
                let is_inspected =
                    ruled.effect == Effect::Hangs(Disproof::Inspection) && slice.is_bound();
                *all_work &= is_inspected
                    || matches!(verdict, SliceVerdict::Fine(State::Running | State::Finished, _));
                *is_cause |= verdict.is_stuck_for(std::slice::from_ref(&ruled.code));
            }
        }
        let is_open = |ruled: &Ruled| {
            let (all_work, is_cause) =
                seen.get(&std::ptr::from_ref(ruled)).copied().unwrap_or_default();
            !ruled.is_denial() && !is_cause && (!all_work || ruled.effect == Effect::Advice)
        };
        self.all()
            .filter(|(_, ruled)| is_open(ruled))
            .map(|(key, ruled)| (key, ruled.cause()))
            .collect()
    }
}

fn judge(key: &Key, object: &Value, around: &Surroundings) -> Vec<Ruled> {
    let policy = RULEBOOK_POLICIES[usize::from(key.facts().peers != Joining::ByWebhook)];
    let rulings = slicegate_rules::check(object, around).into_vec().into_iter();
    let ruled = rulings.filter_map(|ruling| {
        let (code, is_waived) =
            (ruling.finding.code.clone()?, ignore::waives(object, &ruling.finding));
        let (finding, effect) = match ruling.finding.severity {
            Severity::Error if is_waived => (ruling.finding.into_warning(), Effect::Advice),
            Severity::Warning if is_waived => return None,
            Severity::Note => return None,
            _ => (ruling.finding, effect_of(&code)?),
        };
        Some(Ruled { policy, code, finding, group: ruling.group, effect })
    });
    ruled.collect()
}

impl Ruled {
    fn is_denial(&self) -> bool {
        self.finding.severity == Severity::Error
    }

    fn cause<'a>(&self) -> Cause<'a> {
        let Finding { problem, fix, .. } = self.finding.clone();
        Cause::new(self.code.clone(), &[], problem, fix.unwrap_or_default()).of_policy(self.policy)
    }
}

pub(crate) fn denial<'a>(policy: &str, key: &Key, finding: &Finding) -> Cause<'a> {
    let (code, fix) =
        (finding.code.clone().unwrap_or(WOULD_BE_DENIED), finding.fix.clone().unwrap_or_default());
    Cause::new(code, &[], format!("{policy} would deny {key}: {}", finding.problem), fix)
        .of_policy(policy)
}

fn shows(case: &Case, slice: &LiveSlice, disproof: Disproof) -> bool {
    let works_in_its_own_way =
        || slice.workers().all(|(_, it)| it.has_own_layout) || slice.passes_own_probes();
    match disproof {
        Disproof::Nothing => false,
        Disproof::OwnLayout => works_in_its_own_way(),
        Disproof::WorkerIds => {
            let mut ids = slice.workers().map(|(_, worker)| worker.ids.as_ref());
            let first = ids.next().flatten();
            works_in_its_own_way() || first.is_none() || ids.any(|other| other != first)
        }
        Disproof::AllPods => {
            let is_waiting = slice.pods.iter().all(|pod| pod.is_running())
                && !case.is_within(START, slice.changed());
            slice.pods.len() >= slice.hosts() || !is_waiting
        }
        Disproof::NotMultislice => {
            slice.workers().all(|(_, it)| it.multislice.as_ref().is_none_or(|it| it.slices < 2))
        }
        Disproof::Inspection => true,
    }
}
