use std::fmt;

use super::Get;

/// A read of the context that failed. Each case holds the cause, as the host words it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ContextError {
    /// The deployment's allow-list or the cluster's RBAC refuses the read.
    Refused(String),
    /// The cluster does not serve this kind, as when its CRD is not installed.
    UnknownKind(String),
    Failed(String),
}

impl ContextError {
    /// Reads a host's error. Kubewarden's contract has only text, so this is where its cases are
    /// told apart, and where the prefixes and the backtrace that hosts add are dropped.
    pub fn from_host(text: &str) -> Self {
        let line = text.lines().next().unwrap_or_default().trim_start_matches("Host error: ");
        let cause = line.trim_start_matches("Callback evaluation failure: ").trim_end_matches('.');
        let says = |phrases: [&str; 2]| phrases.iter().any(|phrase| text.contains(phrase));
        if says(["has not been granted access", ": Forbidden"]) {
            Self::Refused(cause.into())
        } else if says(["Cannot find resource ", "error finding resource "]) {
            Self::UnknownKind(cause.into())
        } else {
            Self::Failed(cause.into())
        }
    }

    /// Whether a host's error says that the object which `query` names does not exist.
    pub fn means_absent(text: &str, query: &Get) -> bool {
        text.contains(&format!("Cannot find {}/{} named '", query.api_version, query.kind))
    }

    pub fn failed(cause: impl fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }

    pub(crate) fn unreadable(error: serde_json::Error) -> Self {
        Self::Failed(format!("the host's reply cannot be read: {error}"))
    }

    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_))
    }

    pub fn is_unknown_kind(&self) -> bool {
        matches!(self, Self::UnknownKind(_))
    }
}

impl fmt::Display for ContextError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Refused(cause) | Self::UnknownKind(cause) | Self::Failed(cause)) = self;
        f.write_str(cause)
    }
}

impl std::error::Error for ContextError {}
