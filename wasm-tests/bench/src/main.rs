//! Measures the host beside its peers, on loopback, and writes a table and a latency plot.
//!
//! It checks every answer that it can, and stops at a wrong one. It asserts no time.

mod cases;
mod client;
mod fleet;
mod hey;
mod plot;
mod programs;
mod samples;
mod servers;
mod stored_patch;
mod usage;
mod workload;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum};

#[derive(Parser)]
#[command(
    after_help = "Peers are taken from SLICEGATE_PEER_POLICY_SERVER, SLICEGATE_PEER_GO_WEBHOOK, and
SLICEGATE_PEER_PYTHON_WEBHOOK (its .py file) with SLICEGATE_PEER_UVICORN."
)]
struct Run {
    /// The cases to run [default: all]
    cases: Vec<Case>,
    /// Tiny sizes, to see that it works
    #[arg(long)]
    tiny: bool,
    /// How often each measurement is repeated
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// How long each round of `load` and `overload` lasts
    #[arg(long, default_value_t = 2000, value_name = "N")]
    milliseconds: u64,
    /// How many requests `soak` sends
    #[arg(long, default_value_t = 1_000_000, value_name = "N")]
    soak_requests: usize,
    #[command(flatten)]
    programs: programs::Programs,
    /// The folder for the tables and the plot
    #[arg(long, default_value = "target/bench")]
    out: PathBuf,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Case {
    Load,
    Slices,
    OtherWrites,
    Crowd,
    LargeGroup,
    ManySlices,
    StartUp,
    Commands,
    Doctor,
    Growth,
    Limits,
    Watch,
    Overload,
    Floods,
    Soak,
}

impl Run {
    fn size<T>(&self, full: T, tiny: T) -> T {
        if self.tiny { tiny } else { full }
    }

    fn round_time(&self) -> Duration {
        Duration::from_millis(self.size(self.milliseconds, 200))
    }

    fn rounds(&self) -> std::ops::Range<u8> {
        0..self.size(self.rounds, 1)
    }
}

fn main() -> std::io::Result<()> {
    let run = Run::parse();
    run.programs.clone().install();
    std::fs::create_dir_all(&run.out)?;
    for case in if run.cases.is_empty() { Case::value_variants() } else { &run.cases } {
        eprintln!("measuring {case:?}");
        let table = match case {
            Case::Load => cases::load::measure(&run),
            Case::Slices => cases::slices::compare_webhooks(&run),
            Case::OtherWrites => cases::slices::compare_among_other_writes(&run),
            Case::Crowd => cases::slices::compare_clusters(&run),
            Case::LargeGroup => cases::large_group::measure(&run),
            Case::ManySlices => cases::many_slices::measure(&run),
            Case::StartUp => cases::start_up::measure(&run),
            Case::Commands => cases::commands::measure(&run),
            Case::Doctor => cases::doctor::measure(&run),
            Case::Growth => cases::growth::measure(&run),
            Case::Limits => cases::limits::measure(&run),
            Case::Watch => cases::watch::measure(&run),
            Case::Overload => cases::overload::measure(&run),
            Case::Floods => cases::floods::measure(&run),
            Case::Soak => cases::soak::measure(&run),
        };
        println!("{table}");
        let name = case.to_possible_value().expect("every case has a name");
        std::fs::write(run.out.join(name.get_name()).with_extension("md"), table)?;
    }
    Ok(())
}
