//! Runs the built modules in slicegate's host, for black-box tests.
//!
//! ```no_run
//! use serde_json::json;
//! use wasm_tests::Subject;
//!
//! let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}});
//! let answer = Subject::new("job-key").settings(json!({"scope": "all"})).create(&job);
//! assert!(answer.admitted()["spec"]["template"]["spec"]["nodeSelector"]["job-key"].is_string());
//! ```

mod answer;
mod clock;
mod edit;
pub mod queue;
pub mod recast;
mod subject;
pub mod workloads;

pub use answer::Answer;
pub use clock::untimed;
pub use edit::Edit;
pub use subject::{Subject, builtin_module, engine};
