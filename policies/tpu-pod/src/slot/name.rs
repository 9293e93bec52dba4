//! The names that fence a slot. Live pods carry them, so the recipe never changes.

use slicegate_kit::names::MAX_LABEL_LENGTH;
use slicegate_kit::object::non_empty;

use crate::slot::choice::Slot;
use crate::worker::Worker;

/// A slot has several names, so that one is left while others are in `workersToDelete`.
const NAMES_PER_SLOT: u8 = 4;
const HASH_DIGITS: usize = 8;

pub fn all(worker: &Worker, slot: Slot) -> impl Iterator<Item = String> {
    let Worker { cluster, group, .. } = worker;
    let fallback = || format!("{cluster}-{group}-worker-").to_ascii_lowercase().replace('_', "-");
    let prefix =
        non_empty(&worker.pod["metadata"]["generateName"]).map_or_else(fallback, String::from);
    let owner = worker.owner_uid.unwrap_or(cluster);
    (0..NAMES_PER_SLOT).map(move |variant| {
        let hash = sha1_smol::Sha1::from(format!("{owner}/{group}/{variant}")).digest().to_string();
        let suffix = format!("{}-{}-{}", &hash[..HASH_DIGITS], slot.replica, slot.host);
        let room = prefix.floor_char_boundary(MAX_LABEL_LENGTH - suffix.len());
        [&prefix[..room], &suffix].concat()
    })
}

/// The name that the pod's creator gave it. One that an earlier pass gave it is none.
pub fn own<'a>(worker: &Worker<'a>) -> Option<&'a str> {
    let name = non_empty(&worker.pod["metadata"]["name"])?;
    let mut numbers = name.rsplit('-').map(|number| number.parse().ok());
    let slot = numbers.next().flatten().zip(numbers.next().flatten());
    let is_ours = slot
        .is_some_and(|(host, replica)| all(worker, Slot { replica, host }).any(|it| it == name));
    (!is_ours).then_some(name)
}
