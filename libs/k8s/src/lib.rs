//! Kubernetes' own rules, each written once. Nothing here knows of TPUs, and nothing does I/O.
//!
//! ```text
//! a pod's JSON ─┬─ affinity ──┬─ does this node suit it?
//!               ├─ Taint ─────┘
//!               └─ resources ─── what does it take of the node? ─ Quantity
//! an object's labels ─ labels ────── does this selector match?
//! a request ────────── WebhookRule ─ is this webhook called?
//! ```
//!
//! Objects are read as the JSON that they came in, so a module links only the rule that it calls.
//! The rules for names, and selectors as text, are in `slicegate_kit::{names, selector}`: a
//! policy's context needs them to answer a list.

pub mod affinity;
pub mod labels;
mod plural;
mod quantity;
pub mod resources;
mod taint;
mod webhook;

pub use plural::plural;
pub use quantity::{Quantity, QuantityError};
pub use taint::Taint;
pub use webhook::{WebhookAction, WebhookRule};
