//! The names of Slices. They are those of Google's provisioner, so that its Slices can be taken over.

use crate::object::sha1;

/// The most characters that GKE takes.
pub const MAX_NAME: usize = 49;

/// How much of a JobSet's name, and of a replicated job's, goes into a Slice's.
const CUTS: (usize, usize) = (24, 8);
const LONG_CUTS: (usize, usize) = (32, 10);

fn cut(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}

/// Whether nothing is cut, so that a Job alone tells the name of its Slice.
pub fn is_uncut(jobset: &str, job: &str) -> bool {
    jobset.len() <= CUTS.0 && job.len() <= CUTS.1
}

/// The name without its index. `all` has the JobSet's replicated jobs that get Slices, in order.
pub fn of_replicated_job(
    jobset: &str,
    uid: &str,
    job: &str,
    all: &[&str],
    is_long: bool,
) -> String {
    let (of_set, of_job) = if is_long { LONG_CUTS } else { CUTS };
    let start = cut(job, of_job);
    // Of those that start alike, one that is not cut keeps the plain name, or else the first.
    let first = all.iter().find(|other| cut(other, of_job) == start);
    let is_plain = job == start || !all.contains(&start) && first.is_none_or(|first| *first == job);
    let part = if is_plain { start.into() } else { format!("{}{}", cut(job, 3), &sha1(job)[..5]) };
    format!("js-{}-{}-{part}", cut(jobset, of_set), cut(uid, 8))
}

/// `role` is `leader`, or `worker`, which an index follows.
pub fn of_role(set: &str, uid: &str, role: &str) -> String {
    format!("lws-{}-{}-{role}", cut(set, 23), cut(uid, 8))
}
