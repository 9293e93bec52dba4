use slicegate_manifests::{EditError, ReadError};

/// What the package throws. A fault in the manifest is a finding, and none of these.
#[derive(Debug, thiserror::Error)]
pub enum PlaygroundError {
    #[error("The settings name {name:?}, which is none of {}.", known.join(", "))]
    UnknownPolicy { name: String, known: Vec<&'static str> },
    #[error("The settings of {policy} are not valid: {fault}.")]
    Settings { policy: &'static str, fault: String },
    /// With a part of the cluster missing, every answer could be wrong.
    #[error("The cluster cannot be read. {0}")]
    Context(ReadError),
    #[error("Finding {0} has no mend.")]
    NoMend(usize),
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error("Give either chips or a topology.")]
    TwoSizes,
    /// In the words of the library that refused.
    #[error("{0}")]
    Refused(String),
    #[error("{0:#}")]
    Other(#[from] anyhow::Error),
}
