//! The one rulebook. ray-topology, workload-topology and doctor all call it, so a file, a review
//! and a live slice get one verdict. It does no I/O.
//!
//! ```text
//! object ─ workloads::read ─ Subject ─ each Rule of the book ─ Rulings ─┬─ decide: a policy's answer
//!          (or its parts)    facts, and each template read once         └─ doctor, with its Effect
//! ```
//!
//! A rule is one file in the folder of its subject, and one line in `book.rs`. The YAML file beside
//! it is its page in `slicegate explain`, with its two examples. It reads the facts that a kind
//! states, and never asks what the kind is called.

mod admission;
mod book;
mod host;
mod literal;
mod placement;
mod program;
mod queue;
mod rule;
mod rulings;
mod slice;
mod subject;
mod unreadable;

pub use admission::decide;
pub use book::{check, check_other, check_ray, effect_of, rules};
pub use program::program_digest;
pub use queue::flavor::check_flavor;
pub use queue::queue_never_fits::CODE as QUEUE_NEVER_FITS;
pub use rule::{Disproof, Effect, Rule};
pub use rulings::{Ruling, Rulings};
pub use slice::unchecked_workload::UNCHECKED_WORKLOAD;
pub use subject::Surroundings;
