use anyhow::{Error, Result};
use slicegate_kit::Severity;
use slicegate_workloads::scaffold::{Kind, Order, Size};

use super::Status;
use super::console::{self, Console};
use super::diagnostic::Diagnostic;

/// Print a manifest for a TPU workload, ready to apply
///
/// It has the selectors, the counts, the placement and the Service that the slice needs. Its
/// container only shows the devices: put your own image and command in its place.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("size").required(true))]
pub struct Args {
    /// jobset, job, leaderworkerset, raycluster or rayjob
    kind: Kind,

    /// Such as tpu-v6e-slice; `slicegate shapes` lists them
    #[arg(long, value_name = "NAME")]
    accelerator: String,

    /// The chips in one slice
    #[arg(long, value_name = "N", group = "size")]
    chips: Option<u64>,

    /// The shape of one slice, such as 4x4
    #[arg(long, group = "size")]
    topology: Option<String>,

    /// For a topology that comes on hosts of two sizes [default: the larger]
    #[arg(long, value_name = "N")]
    chips_per_pod: Option<u64>,

    /// How many slices; a Job has one
    #[arg(long, value_name = "N", default_value_t = 1)]
    slices: u32,

    /// The name of the workload
    #[arg(long, default_value = "train")]
    name: String,
}

const EXAMPLES: &str = "\
Examples:
  slicegate new jobset --accelerator tpu7x --chips 128 > train.yaml
  slicegate new raycluster --accelerator tpu-v6e-slice --topology 4x4 --slices 2 | slicegate plan";

impl Args {
    pub fn run(self) -> Result<Status> {
        let Self { kind, accelerator, chips, topology, chips_per_pod, slices, name } = self;
        let size = topology.map_or(Size::Chips(chips.unwrap_or_default()), Size::Topology);
        let order = Order { kind, accelerator, size, chips_per_pod, slices, name };
        let scaffold = order.write().map_err(Error::msg)?;
        if let Some(note) = scaffold.note {
            let mut note = Diagnostic::new(Severity::Note, note);
            note.fix = Some("Choose another with --topology or --chips-per-pod.".into());
            console::to_stderr(&note.render());
        }
        Console::print_all(&scaffold.yaml)?;
        Ok(Status::Success)
    }
}
