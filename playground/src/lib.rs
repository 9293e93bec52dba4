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
mod linked;
mod mend;
mod report;
mod session;
mod store;

pub use archive::Judgement;
pub use report::Report;
pub use session::{Options, Session};
