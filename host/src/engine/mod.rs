//! Compiles policy modules, and runs each call in a fresh instance, within limits.

mod annotate;
mod cache;
mod deadline;
mod limits;
mod linked;
mod loader;
mod metadata;
mod module;
mod precompiled;
mod runtime;
pub mod sections;
mod state;
mod ticker;
mod wapc;
mod wasi;

pub use annotate::annotate;
pub use limits::{MEMORY_LIMIT, ModuleFault, TIME_LIMIT};
pub use loader::{Engine, EngineOptions, cache_root};
pub use metadata::{Description, Metadata, ResourceKind, VIEWS_ANNOTATION};
pub use module::Module;
pub use precompiled::precompiled_program;
pub use state::{HostCall, HostCalls};
