//! The result of an examination. Its JSON is the output of `doctor -o report`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use slicegate_kit::Code;

use crate::logs::LogName;
use crate::text::count;

#[derive(Clone, Debug, Default, Serialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Those of the webhook, on which new pods depend, and then the costliest first.
    pub findings: Vec<Fault>,
    /// What the rules warn of, where no slice is stuck for it. These are no faults.
    pub warnings: Vec<Fault>,
    pub slices: Vec<SliceRow>,
    pub pools: Vec<PoolRow>,
    /// What was not checked, and why.
    pub notes: Vec<String>,
    /// The TPU pods that have not ended and are not terminating.
    pub pods: usize,
    pub chips: ChipCount,
    /// The names of the pools in which no pod holds a chip.
    pub idle_pools: Vec<String>,
    /// The logs that the verdicts rest on, be they read or not.
    #[serde(skip)]
    pub wanted_logs: BTreeSet<LogName>,
    /// When the first grace period ends, so that the same objects may give another report.
    #[serde(skip)]
    pub holds_until: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, PartialEq, Eq)]
pub struct ChipCount {
    /// Those that stuck slices hold.
    pub stuck: u64,
    /// Those on ready nodes that no pod holds. `None` unless the nodes and all pods were read.
    pub idle: Option<u64>,
}

/// One finding, as in `doctor -o json`.
#[derive(Clone, Debug, Serialize, PartialEq, Eq)]
pub struct Fault {
    /// These two are the same: other commands say `code`.
    pub check: Code,
    pub code: Code,
    /// These four are absent where the fault reaches past one of them.
    pub namespace: Option<String>,
    /// The workload's name, if it is a RayCluster.
    pub cluster: Option<String>,
    /// `<kind>/<name>`.
    pub workload: Option<String>,
    pub slice: Option<String>,
    /// Names; without a `namespace` above, `<namespace>/<name>`.
    pub pods: Vec<String>,
    pub message: String,
    /// What to change, or what the command does.
    pub fix: String,
    /// For a POSIX shell. Empty where no command is known to be safe.
    pub command: String,
    /// What the command destroys. Empty if nothing.
    pub ends: String,
    /// The policy that says so, where it is not one of doctor's own checks.
    #[serde(skip)]
    pub policy: Option<String>,
}

#[derive(Clone, Debug, Serialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub struct SliceRow {
    pub namespace: String,
    /// `<kind>/<name>`.
    pub workload: String,
    pub name: String,
    pub topology: Option<String>,
    pub hosts: u32,
    pub pods: usize,
    pub running: usize,
    pub pools: Vec<String>,
    pub state: State,
    /// What it waits for; for a stuck slice, the codes of its findings.
    pub detail: String,
    /// For a running slice, what that rests on.
    pub seen: String,
    /// Those that its pods hold.
    pub chips: u64,
    /// For how long it has been stuck, where the objects tell.
    pub stuck_seconds: Option<i64>,
    #[serde(skip)]
    pub facts: SliceFacts,
}

/// What `watch` needs to know of a slice, beyond its row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SliceFacts {
    /// That of its workload. Empty if that was not read.
    pub uid: String,
    /// That of its nodes.
    pub accelerator: Option<String>,
    /// Where its owner would look: its workload and the one that made that, or else its first pod.
    pub subjects: Vec<Subject>,
    pub causes: Vec<SliceCause>,
    /// `stuck_seconds` counts from the fault itself, and not from the slice's last step.
    pub is_dated: bool,
}

/// An object in the slice's namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
}

/// Why a slice is stuck, in words that name no workload of another namespace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SliceCause {
    pub code: Code,
    pub message: String,
    pub fix: String,
}

#[derive(Clone, Copy, Debug, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running,
    Starting,
    Queued,
    Suspended,
    Finished,
    Stuck,
}

#[derive(Clone, Debug, Serialize, PartialEq, Eq)]
pub struct PoolRow {
    pub name: String,
    pub accelerator: Option<String>,
    pub topology: Option<String>,
    pub nodes: Vec<NodeRow>,
}

#[derive(Clone, Debug, Serialize, PartialEq, Eq)]
pub struct NodeRow {
    pub name: String,
    pub ready: bool,
    pub cordoned: bool,
    pub chips: u64,
    pub holders: Vec<Holder>,
}

/// A pod that holds chips of a node.
#[derive(Clone, Debug, Serialize, PartialEq, Eq)]
pub struct Holder {
    pub namespace: String,
    pub pod: String,
    pub workload: String,
    pub slice: Option<String>,
    pub chips: u64,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Starting => "starting",
            Self::Queued => "queued",
            Self::Suspended => "suspended",
            Self::Finished => "finished",
            Self::Stuck => "stuck",
        }
    }
}

impl PoolRow {
    pub fn idle_chips(&self) -> u64 {
        let free = |node: &NodeRow| {
            node.chips.saturating_sub(node.holders.iter().map(|it| it.chips).sum())
        };
        self.nodes.iter().filter(|node| node.ready).map(free).sum()
    }
}

impl Report {
    /// One line. It says "No faults" only if every slice runs.
    pub fn summary(&self) -> String {
        let chips = |amount| slicegate_tpu::count(amount, "chip");
        let cost = match (self.chips.stuck, self.chips.idle.unwrap_or(0)) {
            (0, 0) => String::new(),
            (0, idle) => format!(" Idle: {}.", chips(idle)),
            (stuck, 0) => format!(" Held by stuck slices: {}.", chips(stuck)),
            (stuck, idle) => {
                format!(" Held by stuck slices: {}. Idle: {}.", chips(stuck), chips(idle))
            }
        };
        self.verdict() + &cost
    }

    fn verdict(&self) -> String {
        let mut states = BTreeMap::<State, usize>::new();
        for slice in &self.slices {
            *states.entry(slice.state).or_default() += 1;
        }
        let size =
            format!("{} and {}", count(self.slices.len(), "slice"), count(self.pods, "TPU pod"));
        let shares = states.iter().map(|(state, slices)| format!("{slices} {}", state.name()));
        match self.findings.len() {
            0 if self.slices.is_empty() => {
                "Found no Ray pods with TPUs, and no other TPU workload, to check.".into()
            }
            0 if states.keys().eq([&State::Running]) => format!("No faults in {size}."),
            0 => format!("Nothing to mend in {size}: {}.", shares.collect::<Vec<_>>().join(", ")),
            faults => format!("{} in {size}.", count(faults, "fault")),
        }
    }
}
