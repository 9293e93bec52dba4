//! Whether each slice lands on nodes that belong together, and on none of another's.

pub mod exclusive_placement;
pub mod misplaced_key;
pub mod no_placement;
pub mod selector_conflict;
pub mod slice_selection;
