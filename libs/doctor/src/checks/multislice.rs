//! Slices that work as one must agree on how many they are, and each have an ID of its own.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use slicegate_tpu::env::{COORDINATOR, NUM_SLICES, SLICE_ID};

use crate::cause::{Cause, SliceVerdict};
use crate::codes::MULTISLICE_DISAGREES;
use crate::report::State;
use crate::slice::LiveSlice;
use crate::snapshot::Multislice;
use crate::text::{count, first_of, some_of};

/// Overrules the verdicts of slices that are well in themselves.
pub(crate) fn check<'a>(slices: &'a [LiveSlice<'a>], verdicts: &mut [SliceVerdict<'a>]) {
    let is_whole = |index: usize| {
        matches!(verdicts[index], SliceVerdict::Fine(State::Running | State::Starting, _))
            && !slices[index].is_short()
    };
    let unwell = (0..slices.len()).filter(|index| !is_whole(*index));
    let unwell: HashSet<_> = unwell.map(|index| slices[index].workload.key).collect();

    // Slices belong together if they name one coordinator, even across workloads.
    let mut jobs = BTreeMap::<_, Vec<usize>>::new();
    let mut coordinators = BTreeMap::<_, BTreeSet<&str>>::new();
    for (index, slice) in slices.iter().enumerate() {
        let Some(first) = values(slice).find(|it| it.slices > 1) else { continue };
        let key = slice.workload.key;
        let owner = first.coordinator.is_empty().then_some(&key.name);
        jobs.entry((&key.namespace, &first.coordinator, owner)).or_default().push(index);
        coordinators.entry((key, slice.group_name)).or_default().insert(&first.coordinator);
    }
    for indices in jobs.into_values() {
        let members: Vec<_> = indices.iter().map(|index| &slices[*index]).collect();
        let named = &coordinators[&(members[0].workload.key, members[0].group_name)];
        let verdict = match fault(&members, named) {
            None => continue,
            Some(_) if members.iter().any(|slice| unwell.contains(slice.workload.key)) => None,
            Some(message) => Some(message),
        };
        for (index, slice) in indices.into_iter().zip(members) {
            let fix = format!(
                "Run as many slices as {NUM_SLICES} says, with the IDs from 0 and one coordinator. Then restart them all."
            );
            match (&verdict, &verdicts[index]) {
                (Some(message), _) => {
                    verdicts[index] =
                        Cause::new(MULTISLICE_DISAGREES, &slice.pods, message.clone(), fix).into();
                }
                (None, SliceVerdict::Fine(State::Running, _)) => {
                    verdicts[index] = SliceVerdict::starting("it waits for its other slices");
                }
                _ => {}
            }
        }
    }
}

fn values<'a>(slice: &LiveSlice<'a>) -> impl Iterator<Item = &'a Multislice> {
    slice.workers().filter_map(|(_, worker)| worker.multislice.as_ref())
}

/// `coordinators` are all that the slices of the first member's group name.
fn fault(members: &[&LiveSlice], coordinators: &BTreeSet<&str>) -> Option<String> {
    let differs = |slice: &&&LiveSlice| values(slice).collect::<BTreeSet<_>>().len() > 1;
    if let Some(slice) = members.iter().find(differs) {
        return Some(format!(
            "The pods of slice {} disagree about {NUM_SLICES}, {SLICE_ID} or {COORDINATOR}.",
            slice.name
        ));
    }
    let all: Vec<_> = members.iter().filter_map(|slice| values(slice).next()).collect();
    let counts: BTreeSet<_> = all.iter().map(|it| it.slices).collect();
    let (&wanted, present) = (counts.first()?, all.len() as u64);
    if counts.len() > 1 {
        return Some(format!("The slices disagree about {NUM_SLICES}: it is {}.", some_of(counts)));
    }
    if present < wanted && coordinators.len() > 1 {
        return Some(format!(
            "The slices of one job name different coordinators: {}.",
            some_of(coordinators)
        ));
    }
    let has = format!("{NUM_SLICES} is {wanted}, and the job has {}", count(all.len(), "slice"));
    let Some(ids) = all.iter().map(|it| it.id).collect::<Option<Vec<_>>>() else {
        return (present != wanted).then(|| format!("{has}."));
    };
    let held: HashSet<_> = ids.iter().copied().filter(|id| *id < wanted).collect();
    let lacking = wanted - held.len() as u64;
    let missing = first_of(lacking, (0..wanted).filter(|id| !held.contains(id)));
    let lack = match lacking {
        0 if present == wanted => return None,
        0 => String::new(),
        _ if held.contains(&0) => format!(" None has ID {missing}, which the others wait for."),
        _ => format!(
            " None has ID {missing}, and slice 0 is the coordinator, which the others wait for."
        ),
    };
    Some(format!("{has}, with {SLICE_ID} {}.{lack}", some_of(ids)))
}
