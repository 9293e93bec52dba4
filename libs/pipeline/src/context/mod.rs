//! The objects that policies read: of files here, and of a watch in the server.
//!
//! ```text
//! objects ─ FileContext ─ a ViewStore for each View that is listed ─ ListQuery ─ the reply
//!                           └ an index by label, and runs of like rows
//! ```

mod delta;
mod files;
mod index;
mod query;
mod runs;
mod store;
mod view;

pub use files::{FileContext, SavedObjects};
pub use query::{ListQuery, drop_bookkeeping, masked};
pub use store::ViewStore;
pub use view::{ResourceKind, VIEWS_ANNOTATION, View};
