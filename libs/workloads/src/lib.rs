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

pub mod bare_pod;
pub mod checks;
pub mod codes;
mod count;
pub mod cron_job;
mod deployment;
mod identity;
pub mod job;
pub mod jobset;
mod kind;
mod kinds;
pub mod lws;
mod member;
mod object;
pub mod pathways_job;
mod plan;
mod pod;
pub mod ray;
pub mod scaffold;
mod slices;
pub mod stateful_set;
mod tally;
pub mod train_job;
mod workload;

pub use identity::{as_stored, display_name};
pub use kind::Type;
pub use kinds::{is_made_by_workload, member, plan, read, references, type_of, types};
pub use member::{Member, holds_slot, is_live};
pub use plan::{Batch, Child, Expected, MAX_PODS, Plan, PlanOptions};
pub use pod::{
    env_value, is_pathways_worker, is_self_managed, mentions, tpu_containers, without_peer_lists,
};
pub use slices::{Host, Slice, Slices};
pub use tally::{Counted, Tally};
pub use workload::{Count, Group, IdSource, Layout, Template, Workload};
