//! Manifests as people have them: YAML and JSON, read as kubectl reads them, with the place of
//! every field kept.
//!
//! ```text
//! bytes ─ decode ─ Source ─ split ─ tokens ─ parse ─ Tree ─ Manifest ─ fields: warnings
//!                    │                └ syntax: a ReadError    ├ locate: FieldPath → Location
//!                    └ secrets: what may not be quoted         └ Editor: a Mend → new bytes
//! ```
//!
//! A [`Source`] is one file's text. It is cut into documents before it is parsed, so that a broken
//! one hides no other. A document's tree refers to the text, and each object is expanded from it
//! only when [`Source::manifests`] comes to it.
//!
//! The crate does no I/O and builds for the browser, so the command line and the playground
//! read with the same code.

pub mod codes;
mod fields;
mod read;
mod write;

pub use read::{
    EditError, Editor, FieldChange, Location, MAX_DEPTH, MAX_INPUT_BYTES, Manifest, Position,
    ReadError, ReadErrorKind, Source, decode_text, read_config, read_value,
};
pub use write::to_yaml;
