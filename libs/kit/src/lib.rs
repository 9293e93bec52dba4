//! What all slicegate policies share.
//!
//! A policy is a pure function: a [`Request`], its [`Settings`] and a read-only [`Context`] go
//! in, and a [`Decision`] comes out. [`export_policy!`] turns it into a Kubewarden module.
//!
//! ```text
//! the host's call ─ wapc ─ wire ─ Request ─ Policy::decide ─ Decision ─ wire ─ the reply
//!                                             │                 └ findings, and the edited object
//!                                             └ Context: calls to the host, or objects in memory
//! ```

pub mod code;
pub mod context;
mod decision;
#[cfg(all(feature = "wapc", target_arch = "wasm32"))]
mod heap;
pub mod ignore;
pub mod mask;
#[doc(hidden)]
pub mod memcmp;
pub mod names;
mod narrowed;
pub mod object;
mod output;
mod patch;
mod path;
mod request;
pub mod selector;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(all(feature = "wapc", target_arch = "wasm32"))]
pub mod wapc;
pub mod wire;

pub use code::Code;
pub use context::Context;
pub use decision::{Decision, Finding, Mend, PublicText, Severity};
pub use path::FieldPath;
pub use request::{GroupVersionKind, Operation, Request, Resource, UserInfo};

pub trait Policy {
    type Settings: Settings;

    /// JSON Pointers to all that the policy reads or edits in the object; lists need no index.
    /// slicegate's host then parses nothing else, which is faster. Empty means the whole object.
    ///
    /// Where only a part of a list's items is named, the policy may append to that list but must
    /// not insert or remove.
    const FIELDS: &'static [&'static str] = &[];

    /// As [`Policy::FIELDS`], for [`Policy::glance`]. Empty means that the policy has no glance.
    const GLANCED_FIELDS: &'static [&'static str] = &[];

    /// For a policy that leaves most pods alone: what [`Policy::admit`] would say of this one, if
    /// [`Policy::GLANCED_FIELDS`] are enough to tell. slicegate's host then parses no more of it.
    ///
    /// It must not edit the pod, or depend on its siblings: `plan` asks once for all that look alike.
    fn glance(_pod: &Request, _: &Self::Settings, _: &dyn Context) -> Option<Decision> {
        None
    }

    /// Judges one request. An error is a denial, so that `?` can end the work early.
    fn decide(
        request: Request,
        settings: &Self::Settings,
        context: &dyn Context,
    ) -> Result<Decision, Finding>;

    /// [`Policy::decide`], with an early denial turned into a decision.
    fn admit(request: Request, settings: &Self::Settings, context: &dyn Context) -> Decision {
        Self::decide(request, settings, context).unwrap_or_else(Decision::from)
    }
}

pub trait Settings: serde::de::DeserializeOwned + Default {
    /// Checks what the types cannot. Hosts call it once, at start-up.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
}

/// Exports a policy as a waPC module, when its crate is built for Wasm with the feature `module`.
#[macro_export]
macro_rules! export_policy {
    ($policy:ty) => {
        #[cfg(all(feature = "module", target_arch = "wasm32"))]
        #[unsafe(no_mangle)]
        extern "C" fn wapc_init() {
            $crate::wapc::register::<$policy>();
        }

        // Tells slicegate's host that the module knows `wire::EXTENDED_VALIDATE`.
        #[cfg(all(feature = "module", target_arch = "wasm32"))]
        #[unsafe(no_mangle)]
        extern "C" fn slicegate_v1() {}
    };
}
