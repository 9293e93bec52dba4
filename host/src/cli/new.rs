use anyhow::{Error, Result};
use slicegate_kit::Severity;
use slicegate_workloads::scaffold::{Extras, Order, ScaffoldKind, Size};

use super::Status;
use super::console::{self, Console};
use super::diagnostic::Diagnostic;

/// Print a manifest for a TPU workload, ready to apply
///
/// It has the selectors, the counts, the placement and the Service that the slice needs. Without
/// --image or a command, its container only shows the devices, and a Deployment serves a small model.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("size"))]
pub struct NewArgs {
    /// jobset, job, leaderworkerset, raycluster, rayjob or deployment
    kind: ScaffoldKind,

    /// Such as tpu-v6e-slice or v6e, or with its size v6e-256; `slicegate shapes` lists them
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

    /// The name of the workload; a Deployment's is serve
    #[arg(long, default_value = "train")]
    #[arg(default_value_ifs = [("kind", "deployment", "serve"), ("kind", "Deployment", "serve")])]
    name: String,

    /// The namespace to write into it
    #[arg(short, long)]
    namespace: Option<String>,

    /// Kueue's LocalQueue to wait in
    #[arg(long, value_name = "NAME")]
    queue: Option<String>,

    /// Run on this reservation; a shared one is projects/PROJECT/reservations/NAME
    #[arg(long, value_name = "NAME")]
    reservation: Option<String>,

    /// Run on spot nodes
    #[arg(long)]
    spot: bool,

    /// The container image
    #[arg(long)]
    image: Option<String>,

    /// The port of a Deployment's server, which its probes ask for /health [default: 8000]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,

    /// The program to run, and its arguments
    #[arg(last = true)]
    command: Vec<String>,
}

const EXAMPLES: &str = "\
Examples:
  slicegate new jobset --accelerator tpu7x --chips 128 > train.yaml
  slicegate new jobset --accelerator v6e-256 --queue team --spot --image my/trainer -- python train.py
  slicegate new deployment --accelerator v6e-8 -n serving
  slicegate new raycluster --accelerator tpu-v6e-slice --topology 4x4 --slices 2 | slicegate plan";

impl NewArgs {
    pub fn run(self) -> Result<Status> {
        let Self { kind, accelerator, chips, topology, chips_per_pod, slices, name, .. } = self;
        let Self { namespace, queue, reservation, spot, image, port, command, .. } = self;
        let extras = Extras { namespace, queue, reservation, spot, image, command, port };
        let size = topology.map(Size::Topology).or(chips.map(Size::Chips));
        let order = Order { kind, accelerator, size, chips_per_pod, slices, name, extras };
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
