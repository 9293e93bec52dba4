//! The pipeline's chain of policies, with wasmtime as its evaluator.

mod policy;

pub use policy::{Policy, PolicyOptions};
pub use slicegate_pipeline::{
    MAX_NESTING, Mode, Outcome, Request, RequestError, Ruling, Stage, Verdict,
};

pub type Chain = slicegate_pipeline::Chain<Policy>;
