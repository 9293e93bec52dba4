//! The policies and the slice planner, for browsers and Node.
//!
//! ```text
//! text ─ Session::new ─ Chain::admit each object ─ Chain::admit each planned pod ─ Report
//!           └ Session::judge admits one of them again, when it is asked for
//! ```
//!
//! The policies are linked as Rust crates, so this is the modules' decision code without a host.

#[cfg(target_arch = "wasm32")]
mod bindings;
mod chain;
mod report;
mod session;

pub use chain::Judgement;
pub use report::Report;
pub use session::{Options, Session};
