//! The pipeline's chain of policies, with wasmtime as its evaluator.

mod policy;

pub use policy::{Policy, PolicyOptions};
pub use slicegate_pipeline::{
    AdmissionRequest, MAX_NESTING, Mode, Outcome, RequestError, Stage, Verdict, VerdictClass,
};

pub type Chain = slicegate_pipeline::Chain<Policy>;
