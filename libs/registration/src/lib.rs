//! How a policy is registered follows from its metadata. `xtask` writes the built-in ones' files with
//! this, and `slicegate inspect` prints the same for any module.

pub mod kubewarden;
mod policy;
pub mod rbac;

pub use policy::{CHART, PolicyRegistration, ReadableKind, WEBHOOK};
