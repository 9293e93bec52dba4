//! What someone asks `new` for.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    JobSet,
    Job,
    LeaderWorkerSet,
    RayCluster,
    RayJob,
}

#[derive(Clone, Debug)]
pub enum Size {
    /// In one slice.
    Chips(u64),
    Topology(String),
}

#[derive(Clone, Debug)]
pub struct Order {
    pub kind: Kind,
    pub accelerator: String,
    pub size: Size,
    /// Chooses between the layouts of a topology that has two.
    pub chips_per_pod: Option<u64>,
    pub slices: u32,
    pub name: String,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::JobSet, Self::Job, Self::LeaderWorkerSet, Self::RayCluster, Self::RayJob];
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl FromStr for Kind {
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
