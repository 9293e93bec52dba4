use anyhow::{Error, Result};
use slicegate_tpu::shapes::{self, Shape};

use super::Status;
use super::console::{self, Console};

/// List the topologies of TPU slices, with their hosts, chips per pod and machine type
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ShapesArgs {
    /// Only this one, such as tpu-v6e-slice
    #[arg(long, value_name = "NAME")]
    accelerator: Option<String>,

    /// Only slices of this many chips
    #[arg(long, value_name = "N")]
    chips: Option<u64>,

    /// What to print
    #[arg(short, long, value_enum, default_value_t = ShapesFormat::Text, value_name = "FORMAT")]
    output: ShapesFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ShapesFormat {
    Text,
    Json,
}

const EXAMPLES: &str = "\
Examples:
  slicegate shapes --accelerator tpu-v6e-slice
  slicegate shapes --chips 128";

impl ShapesArgs {
    pub fn run(self) -> Result<Status> {
        let shapes = shapes::list(self.accelerator.as_deref(), self.chips).map_err(Error::msg)?;
        Console::print_all(&match self.output {
            ShapesFormat::Text => table(&shapes),
            ShapesFormat::Json => {
                console::pretty_json(&shapes.iter().map(Shape::to_json).collect::<Vec<_>>())?
            }
        })?;
        Ok(Status::Success)
    }
}

fn table(shapes: &[Shape]) -> String {
    let rows = shapes.iter().map(|shape| {
        let Shape { accelerator, chips_per_pod, machine_type, .. } = shape;
        let (topology, chips, hosts) = (shape.topology.to_string(), shape.topology.chips(), shape.hosts());
        format!("{accelerator:<20}  {topology:<9}  {chips:>5}  {hosts:>5}  {chips_per_pod:>13}  {machine_type}\n")
    });
    let heading = "ACCELERATOR           TOPOLOGY   CHIPS  HOSTS  CHIPS PER POD  MACHINE TYPE\n";
    heading.to_owned() + &rows.collect::<String>()
}
