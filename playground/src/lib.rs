//! The policies and the slice planner, for browsers and Node.
//!
//! ```text
//! text ─ Session::new ─ the pipeline, over linked policies ─ Report
//!           └ Session::judge gives back one of the objects, when it is asked for
//! ```
//!
//! The policies are linked as Rust crates, so this is the modules' decision code without a host.

mod archive;
#[cfg(target_arch = "wasm32")]
mod bindings;
mod doctor;
mod linked;
mod mend;
mod report;
mod scaffold;
mod session;
mod store;

pub use archive::Judgement;
pub use doctor::{Diagnosis, is_dump};
pub use report::Report;
pub use scaffold::{Order, catalog};
pub use session::{Options, Session};
