//! The host's side of [`slicegate_doctor`]: it reads the cluster.

mod diagnosis;
mod lister;
pub(crate) mod live;

pub(crate) use diagnosis::settings_at;
pub use diagnosis::{Check, Diagnosis, Fault, Options, Snapshot, diagnose};
