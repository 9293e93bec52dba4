//! Manifests as people have them, and the pods that they lead to.
//!
//! ```text
//! bytes ─ Source::decode ─ Source::manifests ─ Manifest ─ ray::Plan::pods ─ (policies) ─ Slices
//!                                                 └ Manifest::locate: FieldPath → line and column
//! ```
//!
//! The crate does no I/O and builds for the browser, so the command line and the playground
//! read and plan with the same code.

pub mod codes;
mod fields;
mod identity;
pub mod ray;
mod read;
mod slices;
mod tally;
mod write;

pub use identity::{as_stored, display_name};
pub use read::{
    Change, Edit, Editor, Location, MAX_DEPTH, MAX_INPUT_BYTES, Manifest, Position, ReadError,
    ReadWarning, Source, decode_text, read_config, read_value,
};
pub use slices::{Host, Slice, Slices, env_value, tpu_containers, without_peer_lists};
pub use tally::{Counted, Tally};
pub use write::to_yaml;
