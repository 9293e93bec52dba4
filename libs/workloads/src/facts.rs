//! What a kind says of one workload or group, beyond its counts. Rules read these, and never ask
//! what the kind is called. Sentences are in the kind's own words.

use slicegate_kit::FieldPath;

use crate::count::Count;

/// The Job that each slice of a group is.
#[derive(Clone, Debug)]
pub struct JobFacts {
    pub parallelism: Count,
    pub completions: Count,
    pub is_indexed: bool,
    pub backoff_limit: Count,
    /// A failed pod brings all others down with it, whatever `backoff_limit` is.
    pub restarts_together: bool,
    /// What becomes of a Job that Kubernetes finds invalid, as a sentence without its end.
    pub refusal: &'static str,
}

/// A field that keeps the controller from giving the pods their IDs.
#[derive(Clone, Debug)]
pub struct IdObstacle {
    pub path: FieldPath,
    /// What the field is, such as `not Indexed`.
    pub state: &'static str,
    pub fix: &'static str,
}

/// The headless Service through which a group's hosts find each other.
#[derive(Clone, Debug)]
pub struct PeerService {
    pub name: String,
    pub path: FieldPath,
    /// The controller makes it if there is none, and leaves one that exists as it is.
    pub is_made: bool,
}

/// A setting under which the other hosts are made only once the first is ready.
#[derive(Clone, Debug)]
pub struct StartGate {
    pub path: FieldPath,
    pub value: &'static str,
    /// The value that starts all at once.
    pub other_value: &'static str,
    /// The first host has a readiness probe.
    pub is_probed: bool,
}

/// A label that the controller sets, and that a variable would get a wrong value from.
#[derive(Clone, Debug)]
pub struct MisleadingLabel {
    pub key: &'static str,
    /// `None` if it is wrong for any.
    pub variable: Option<&'static str>,
    /// Follows `which`.
    pub why: String,
    pub fix: &'static str,
}

/// A name that a controller makes from a field.
#[derive(Clone, Debug)]
pub struct DerivedName {
    /// What it names, such as `hostname`.
    pub what: &'static str,
    pub name: String,
    pub most: usize,
    /// A hash of varying length follows it, so one character too many sometimes fits.
    pub precedes_hash: bool,
    pub form: NameForm,
    /// The field that it is made from.
    pub path: FieldPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameForm {
    /// May hold dots.
    Subdomain,
    Label,
    /// A label that starts with a letter.
    ServiceName,
}

/// How much of a group's work has succeeded, in pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// Another object that holds a part of the workload, and that could not be read.
#[derive(Clone, Debug)]
pub struct Reference {
    pub path: FieldPath,
    /// What the kind calls it, such as `runtime`.
    pub noun: &'static str,
    pub name: String,
    /// Why not, if it may exist.
    pub cause: Option<String>,
    /// The workload shows by itself that it is for TPUs.
    pub is_for_tpus: bool,
}

impl DerivedName {
    pub(crate) fn new(
        what: &'static str,
        name: String,
        most: usize,
        form: NameForm,
        path: &FieldPath,
    ) -> Self {
        Self { what, name, most, precedes_hash: false, form, path: path.clone() }
    }
}
