//! Matches policies to a request, runs them in order, and builds the answer.

mod chain;
mod outcome;
mod policy;
mod request;
mod rules;

pub use chain::{Chain, Stage};
pub use outcome::{Outcome, Ruling, Verdict};
pub use policy::{Mode, Policy, PolicyOptions};
pub use request::{MAX_NESTING, Request, RequestError};
