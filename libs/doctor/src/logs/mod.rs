//! A container's log, cut down to the lines that mean something. Its text is not kept.

mod digest;
mod line;
mod quote;
mod signature;

pub(crate) use self::digest::{Digest, Hit};
pub use self::signature::{Circumstance, LineClass, Signature, signatures};

/// Names one log.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LogName {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    /// That of the run before the last restart.
    pub is_previous: bool,
}
