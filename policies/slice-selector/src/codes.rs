//! The kinds of finding.

use slicegate_kit::Code;

/// The object asks for the selector, and which Slice it belongs to cannot be told.
pub const SLICE_UNKNOWN: Code = Code::new("slice-unknown");
