//! Manifests as people have them.
//!
//! ```text
//! bytes ─ Source::decode ─ Source::manifests ─ Manifest
//!                                                 └ Manifest::locate: FieldPath → line and column
//! ```
//!
//! The crate does no I/O and builds for the browser, so the command line and the playground
//! read with the same code.

pub mod codes;
mod fields;
mod read;
mod write;

pub use read::{
    Change, Edit, Editor, Location, MAX_DEPTH, MAX_INPUT_BYTES, Manifest, Position, ReadError,
    ReadWarning, Source, decode_text, read_config, read_value,
};
// Released programs name these by this crate.
pub use slicegate_workloads::{
    Counted, Host, Slice, Slices, Tally, as_stored, display_name, env_value, ray, tpu_containers,
    without_peer_lists,
};
pub use write::to_yaml;
