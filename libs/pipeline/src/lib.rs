//! All that lies between a manifest and its report, but for running a policy.
//!
//! ```text
//! Manifest ─ Admitter ─ request ─ Chain ─ Evaluator      wasmtime, or linked code
//!               │                   └ Outcome ─ Judgement ─ Entry
//!               └ plan: each object that a controller would make is admitted in turn ─ Planned
//! ```
//!
//! The crate does no I/O. The server, the command line and the playground each bring an
//! [`Evaluator`]. The last two share all else: the [`Admitter`], and the objects in its [`context`].

mod admitter;
mod audit;
mod chain;
pub mod context;
mod coverage;
mod entry;
mod evaluator;
mod existing;
mod foresight;
mod glances;
mod ignore;
mod judgement;
mod mend;
mod outcome;
mod planner;
mod relevance;
mod request;
mod verdict;
mod warnings;
pub mod wire;

pub use admitter::{Admitter, Surroundings};
pub use audit::AuditMemo;
pub use chain::{Chain, Stage, is_applied_unasked};
pub use coverage::UNRENDERED;
pub use entry::{Entry, Located};
pub use evaluator::Evaluator;
pub use existing::{existing, is_dump};
pub use foresight::ObjectName;
pub use ignore::{IgnoredCodes, Ignoring};
pub use judgement::Judgement;
pub use mend::{DropsWork, Mending, Resize, Totals};
pub use outcome::Outcome;
pub use planner::{Expansion, GroupSummary, Made, PlanObserver, Planned, PlannedSlice, is_planned};
pub use relevance::{mentions_tpus, text_mentions_tpus};
pub use request::{AdmissionRequest, MAX_NESTING, RequestError};
pub use verdict::{Mode, Verdict, VerdictClass};
