//! One model of a slice, for every kind of workload. It answers three questions, with no I/O:
//!
//! | Question | Ask | Answer |
//! |---|---|---|
//! | Which slices does this object ask for? | [`read`] | a [`Workload`] with its [`Group`]s |
//! | Which pods will it get? | [`plan`] | a [`Plan`] of what its controller would make |
//! | Which slice is this pod in? | [`member`] | a [`Member`] |
//!
//! Each kind answers them in a file or folder of its own, and is one line in `kinds.rs`. What holds
//! for all its objects is its [`WorkloadType`]; the [`facts`] of one object come with its
//! [`Workload`]. No other crate asks what a kind is called.

pub mod bare_pod;
mod claim;
pub mod codes;
mod count;
mod cron_job;
mod deployment;
mod ending;
pub mod facts;
mod identity;
pub mod job;
pub mod jobset;
mod kind;
mod kinds;
mod llm_service;
pub mod lws;
mod member;
mod object;
mod pathways_job;
mod plan;
mod pod;
pub mod program;
pub mod queue;
pub mod ray;
pub mod scaffold;
mod scale;
pub mod slice_objects;
mod slices;
mod stateful_set;
mod tally;
mod train_job;
mod workload;
mod wrapper;

pub use claim::{ClaimedHost, TpuClaim, as_requesting};
pub use count::Count;
pub use ending::{STATUS_FIELDS, ending};
pub use identity::{as_stored, display_name, future_name};
pub use kind::{Joining, ReadFields, Referred, Restart, WorkloadType};
pub use kinds::{
    facts_of, is_made_by_workload, maker_named_by, member, parts, plan, read, references,
    referred_types, referred_types_of, type_of, types,
};
pub use member::{Member, holds_slot, is_live};
pub use plan::{Batch, Child, Expected, MAX_PODS, Plan, PlanOptions};
pub use pod::{env_value, tpu_containers, without_peer_lists};
pub use scale::Scaling;
pub use slices::{Host, Slice, Slices};
pub use tally::{Counted, Tally};
pub use workload::{Group, IdSource, Layout, Template, Workload};
pub use wrapper::{Part, Parts};
