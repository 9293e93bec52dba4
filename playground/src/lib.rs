//! The policies and the slice planner, for browsers and Node.
//!
//! ```text
//! text, cluster ─ PlanSession ─ the pipeline, over linked policies ─ PageReport
//!                   └ keeps each object in an archive, until the page asks for it
//! dump ────────── DumpDiagnosis ─ doctor
//! ```
//!
//! The policies are linked as Rust crates, so this is the modules' decision code without a host.

mod archive;
#[cfg(target_arch = "wasm32")]
mod bindings;
mod doctor;
mod error;
mod linked;
mod mend;
mod report;
mod scaffold;
mod session;

pub use archive::Archived;
pub use doctor::{DumpDiagnosis, is_dump};
pub use error::PlaygroundError;
pub use report::PageReport;
pub use scaffold::{OrderForm, catalog};
pub use session::{PlanSession, SessionOptions};
