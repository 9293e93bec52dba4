//! One model of a slice, for every kind of workload. It answers three questions, with no I/O:
//!
//! | Question | Ask | Answer |
//! |---|---|---|
//! | Which slices does this object ask for? | [`read`] | a [`Workload`] with its [`Group`]s |
//! | Which pods will it get? | [`plan`] | a [`Plan`] of what its controller would make |
//! | Which slice is this pod in? | [`member`] | a [`Member`] |
//!
//! Each kind answers them in a file or folder of its own, and is one line in `kinds.rs`.
//! [`checks`] holds the rules that all kinds share.

pub mod checks;
pub mod codes;
mod identity;
mod kind;
mod kinds;
mod member;
mod plan;
mod pod;
pub mod ray;
mod slices;
mod tally;
mod workload;

pub use identity::{as_stored, display_name};
pub use kind::Type;
pub use kinds::{member, plan, read, references, type_of, types};
pub use member::{Member, holds_slot, is_live};
pub use plan::{Batch, Child, Expected, MAX_PODS, Plan, PlanOptions};
pub use pod::{env_value, tpu_containers, without_peer_lists};
pub use slices::{Host, Slice, Slices};
pub use tally::{Counted, Tally};
pub use workload::{Count, Group, IdSource, Layout, Template, Workload};
