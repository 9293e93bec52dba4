//! The names that fence a slot. Live pods carry them, so the recipe never changes.

use slicegate_kit::names::MAX_LABEL_LENGTH;
use slicegate_kit::object::non_empty;

use crate::slot::choice::Slot;
use crate::worker::RayWorker;

/// A slot has several names, so that one is left while others are in `workersToDelete`.
const NAMES_PER_SLOT: u8 = 4;
const HASH_DIGITS: usize = 8;

/// `stage` is empty, or what sets these names apart from those that the slot had before.
pub fn all(worker: &RayWorker, slot: Slot, stage: &str) -> impl Iterator<Item = String> {
    let RayWorker { cluster, group, .. } = worker;
    let owner = worker.owner_uid.unwrap_or(cluster);
    (0..NAMES_PER_SLOT).map(move |variant| {
        let hash =
            sha1_smol::Sha1::from(format!("{owner}/{group}/{variant}{stage}")).digest().to_string();
        with_hash(worker, &hash[..HASH_DIGITS], slot)
    })
}

fn with_hash(worker: &RayWorker, hash: &str, slot: Slot) -> String {
    let RayWorker { cluster, group, .. } = worker;
    let fallback = || format!("{cluster}-{group}-worker-").to_ascii_lowercase().replace('_', "-");
    let prefix =
        non_empty(&worker.pod["metadata"]["generateName"]).map_or_else(fallback, String::from);
    let suffix = format!("{hash}-{}-{}", slot.replica, slot.host);
    let room = prefix.floor_char_boundary(MAX_LABEL_LENGTH - suffix.len());
    [&prefix[..room], &suffix].concat()
}

/// The name that the pod's creator gave it. One that an earlier pass gave it is none.
pub fn own<'a>(worker: &RayWorker<'a>) -> Option<&'a str> {
    let name = non_empty(&worker.pod["metadata"]["name"])?;
    let as_ours = || {
        let mut parts = name.rsplitn(3, '-');
        let (host, replica) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let start = parts.next()?;
        let hash = start.get(start.len().checked_sub(HASH_DIGITS)?..)?;
        hash.bytes()
            .all(|digit| digit.is_ascii_hexdigit())
            .then(|| with_hash(worker, hash, Slot { replica, host }))
    };
    (as_ours().as_deref() != Some(name)).then_some(name)
}
