//! What someone asks `new` for.

use std::fmt;
use std::str::FromStr;

use slicegate_kit::names::{is_dns_label, is_dns_subdomain, is_label_value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScaffoldKind {
    JobSet,
    Job,
    LeaderWorkerSet,
    RayCluster,
    RayJob,
    Deployment,
}

#[derive(Clone, Debug)]
pub enum Size {
    /// In one slice.
    Chips(u64),
    Topology(String),
}

#[derive(Clone, Debug)]
pub struct Order {
    pub kind: ScaffoldKind,
    /// A label, a short name such as `v6e`, or one with a size such as `v6e-256`.
    pub accelerator: String,
    /// Needed unless the accelerator's name gives it.
    pub size: Option<Size>,
    /// Chooses between the layouts of a topology that has two.
    pub chips_per_pod: Option<u64>,
    pub slices: u32,
    pub name: String,
    pub extras: Extras,
}

/// Where the workload runs, and what.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    pub namespace: Option<String>,
    /// A LocalQueue of Kueue.
    pub queue: Option<String>,
    /// `NAME`, or `projects/PROJECT/reservations/NAME` for a shared one.
    pub reservation: Option<String>,
    pub spot: bool,
    pub image: Option<String>,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// That a Deployment serves on.
    pub port: Option<u16>,
}

impl Extras {
    /// The reservation's project, if it is shared, and its name.
    pub(super) fn reserved(&self) -> Option<(Option<&str>, &str)> {
        let text = self.reservation.as_deref()?;
        let shared = text.strip_prefix("projects/").and_then(|it| it.split_once("/reservations/"));
        Some(shared.map_or((None, text), |(project, name)| (Some(project), name)))
    }

    pub(super) fn check(&self, kind: ScaffoldKind) -> Result<(), String> {
        let is_label = |text: &str| !text.is_empty() && is_label_value(text);
        if let Some(namespace) = self.namespace.as_ref().filter(|it| !is_dns_label(it)) {
            return Err(format!(
                "{namespace:?} is no namespace. Use at most 63 lowercase letters, digits and '-'."
            ));
        }
        if let Some(queue) = self.queue.as_ref().filter(|it| !is_label(it) || !is_dns_subdomain(it))
        {
            return Err(format!(
                "{queue:?} is no queue. Give the name of a LocalQueue: at most 63 lowercase letters, digits, '-' and '.'."
            ));
        }
        if self
            .reserved()
            .is_some_and(|(project, name)| !project.into_iter().chain([name]).all(is_label))
        {
            return Err(
                "Give the reservation as NAME, or as projects/PROJECT/reservations/NAME.".into()
            );
        }
        let is_word =
            |text: &String| !text.is_empty() && text.bytes().all(|it| it.is_ascii_graphic());
        if let Some(image) = self.image.as_ref().filter(|it| !is_word(it)) {
            return Err(format!("{image:?} is no image. Give one such as python:3.12."));
        }
        if self.spot && self.reservation.is_some() {
            return Err("No node is both spot and reserved. Ask for one of the two.".into());
        }
        if kind == ScaffoldKind::RayCluster && !self.command.is_empty() {
            return Err("A RayCluster runs no command of yours. Use a RayJob.".into());
        }
        if kind != ScaffoldKind::Deployment && self.port.is_some() {
            return Err(format!("Only a Deployment takes a port, and this is a {kind}."));
        }
        Ok(())
    }
}

impl ScaffoldKind {
    /// For a workload that is given none.
    pub fn usual_name(self) -> &'static str {
        if self == Self::Deployment { "serve" } else { "train" }
    }

    pub const ALL: [Self; 6] = [
        Self::JobSet,
        Self::Job,
        Self::LeaderWorkerSet,
        Self::RayCluster,
        Self::RayJob,
        Self::Deployment,
    ];
}

impl fmt::Display for ScaffoldKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl FromStr for ScaffoldKind {
    type Err = String;

    /// In any case, as kubectl takes it.
    fn from_str(text: &str) -> Result<Self, String> {
        let names = Self::ALL.map(|kind| kind.to_string().to_lowercase());
        let found = names.iter().position(|name| name.eq_ignore_ascii_case(text));
        found
            .map(|index| Self::ALL[index])
            .ok_or_else(|| format!("the kinds are {}", names.join(", ")))
    }
}
