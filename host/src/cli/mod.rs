//! The command line: a file per command, and what `run`, `plan` and `fix` share.
//!
//! ```text
//! project ─┐        ┌ walk, render
//! flags ─ check ─ survey ─ Surveyed ─ admitter (policies) ─ Judgement ─ report ─ console
//!           └ neighbours: the context of each file                       └ origin: what people edit
//! ```

mod admitter;
mod annotate;
mod check;
mod cluster;
mod completions;
mod console;
mod diagnostic;
mod doctor;
mod exclude;
mod explain;
mod export;
mod fix;
mod gate;
mod init_policy;
mod input;
mod inspect;
mod kustomize;
mod neighbours;
mod new;
mod paths;
mod plan;
mod policies;
mod precompile;
mod project;
mod registry;
mod render;
mod replace;
mod report;
mod run;
mod serve;
mod shapes;
mod suite;
mod survey;
mod walk;
mod watch;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Parser, Subcommand};

use diagnostic::Diagnostic;

/// Admission for TPU workloads on Kubernetes, as WebAssembly policies.
#[derive(Parser)]
#[command(name = "slicegate", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Subcommands,
}

const AFTER_HELP: &str = "\
Examples:
  slicegate run .                    Check the TPU work of a repository
  slicegate plan ray-cluster.yaml    See its slices, worker IDs and hostnames
  slicegate fix manifests/           Mend what keeps the meaning
  slicegate doctor --live            Find out why a running slice hangs

Exit status:
  0  all admitted
  1  something was denied, or doctor found a fault
  2  bad usage or unreadable input";

#[derive(Subcommand)]
enum Subcommands {
    Run(run::Args),
    Plan(plan::PlanArgs),
    Shapes(shapes::ShapesArgs),
    New(new::NewArgs),
    Fix(fix::Args),
    Test(suite::SuiteArgs),
    Explain(explain::ExplainArgs),
    Serve(Box<serve::ServeArgs>),
    Doctor(doctor::DoctorArgs),
    Watch(watch::WatchArgs),
    Inspect(inspect::InspectArgs),
    Export(export::ExportArgs),
    InitPolicy(init_policy::InitPolicyArgs),
    Annotate(annotate::AnnotateArgs),
    Push(registry::Push),
    Pull(registry::Pull),
    Precompile(precompile::PrecompileArgs),
    Completions(completions::CompletionsArgs),
}

impl Subcommands {
    fn run(self) -> Result<Status> {
        match self {
            Self::Run(args) => block_on(args.run()),
            Self::Plan(args) => block_on(args.run()),
            Self::Shapes(args) => args.run(),
            Self::New(args) => args.run(),
            Self::Fix(args) => block_on(args.run()),
            Self::Test(args) => block_on(args.run()),
            Self::Explain(args) => args.run(),
            Self::Serve(args) => args.run(),
            Self::Doctor(args) => block_on(args.run()),
            Self::Watch(args) => args.run(),
            Self::Inspect(args) => block_on(args.run()),
            Self::Export(args) => args.run(),
            Self::InitPolicy(args) => args.run(),
            Self::Annotate(args) => args.run(),
            Self::Push(args) => block_on(args.run()),
            Self::Pull(args) => block_on(args.run()),
            Self::Precompile(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}

/// The exit status. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    #[default]
    Success = 0,
    Denied = 1,
    BadInput = 2,
}

/// Runs the command that `arguments` name. The first is the program's name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let status = parse(arguments).command.run().unwrap_or_else(|error| {
        console::to_stderr(&Diagnostic::of_error(&error).render());
        Status::BadInput
    });
    ExitCode::from(status as u8)
}

/// Where the command was left out, clap would suggest a flag of `serve`, or nothing.
fn parse(arguments: Vec<OsString>) -> Cli {
    let first = arguments.get(1).map(|first| first.to_string_lossy()).unwrap_or_default();
    let lacks_command = first.starts_with('-') || Path::new(first.as_ref()).is_file();
    Cli::try_parse_from(serve::rewrite(arguments)).unwrap_or_else(|mut error| {
        let is_unknown =
            matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand);
        if lacks_command && is_unknown {
            let tip = "name a command first, as in `slicegate run FILE`; flags alone mean `serve`";
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        error.exit()
    })
}

/// One thread is enough for a command that does one thing at a time, and starts soonest.
fn block_on<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.context("cannot start the async runtime")?.block_on(command)
}
