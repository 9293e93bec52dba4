//! slicegate's host: it runs Kubewarden policy modules on admission requests.
//!
//! ```text
//! cli, server -> admission -> engine     (one fresh Wasm instance per policy and request)
//!                          -> context    (answers the module's callbacks)
//! ```

pub mod admission;
pub mod builtin;
pub mod cli;
pub mod context;
pub mod doctor;
pub mod engine;
pub mod source;
