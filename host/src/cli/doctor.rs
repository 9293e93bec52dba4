use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use clap::ValueEnum;
use slicegate_kit::Severity;
use slicegate_manifests::ReadError;
use slicegate_tpu::count;

use super::cluster::{ClusterArgs, parse_namespace};
use super::console::{self, BOLD, Console, GREEN, RED, printable};
use super::diagnostic::Diagnostic;
use super::{Status, input};
use crate::doctor::{Diagnosis, Fault, Options, Snapshot, diagnose};

/// Find broken slices in a cluster, or in a dump of one
///
/// It changes nothing. Each finding names its pods and the command that mends it. It also works on
/// clusters that run the Go webhook.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Output of `kubectl get -o yaml`, in files or folders; `-` or none for standard input
    #[arg(value_name = "PATH", conflicts_with_all = ["live", "kubeconfig"])]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    cluster: ClusterArgs,

    /// Look at this namespace only
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,

    /// The TPU webhook's configuration, if its name does not give it away; repeatable
    #[arg(long, value_name = "NAME")]
    webhook: Vec<String>,

    /// What to print
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    output: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Each finding with its pods and its command
    Text,
    /// One array of findings
    Json,
}

const EXAMPLES: &str = "\
Examples:
  slicegate doctor --live
  slicegate doctor --kubeconfig prod.kubeconfig -n training -o json
  kubectl get pods,services,nodes -A -o yaml | slicegate doctor";

/// More names than this are left to `-o json`.
const PODS_SHOWN: usize = 16;

impl Args {
    pub async fn run(self) -> Result<Status> {
        let mut console = Console::new();
        let namespace = self.namespace.as_deref();
        let (snapshot, status) = match self.cluster.connect().await? {
            Some(client) => (Snapshot::of_cluster(&client, namespace).await?, Status::Success),
            None => read_dump(&input::or_stdin(self.paths)?, namespace, &mut console),
        };
        let kubeconfig = self.cluster.kubeconfig.map(|path| path.display().to_string());
        let options = Options { kubeconfig, webhooks: self.webhook, now: SystemTime::now() };
        let diagnosis = diagnose(&snapshot, &options);
        for note in &diagnosis.notes {
            console.remark(&Diagnostic::new(Severity::Note, note).render());
        }
        match self.output {
            Format::Json => console.print(&console::pretty_json(&diagnosis.faults)?),
            Format::Text => {
                diagnosis.faults.iter().for_each(|fault| console.print_styled(&render(fault)));
                if status == Status::Success {
                    console.print_styled(&summary(&diagnosis));
                }
            }
        }
        console.finish()?;
        Ok(status.max(if diagnosis.faults.is_empty() { Status::Success } else { Status::Denied }))
    }
}

fn read_dump(
    paths: &[PathBuf],
    namespace: Option<&str>,
    console: &mut Console,
) -> (Snapshot, Status) {
    let (mut snapshot, mut status) = (Snapshot::default(), Status::Success);
    let mut complain = |diagnostic: Diagnostic| {
        status = Status::BadInput;
        console.remark(&diagnostic.render());
    };
    for input in input::files(paths) {
        match input {
            Err(error) => complain(Diagnostic::unreadable(&error, None)),
            // kubectl prints a List even if it finds nothing, so it must have failed.
            Ok(input) if input.source.text().trim().is_empty() => {
                let error = ReadError::new(input.source.name(), "The dump is empty.");
                complain(Diagnostic::unreadable(&error, None));
            }
            Ok(input) => input.manifests(false).for_each(|manifest| match manifest {
                Ok(manifest) => snapshot.add(manifest.object, namespace),
                Err(error) => complain(Diagnostic::unreadable(&error, Some(&input.source))),
            }),
        }
    }
    (snapshot, status)
}

fn render(fault: &Fault) -> String {
    let (red, check) = (RED.bold(), fault.check.name());
    let mut text =
        format!("{red}error[{check}]{red:#}: {BOLD}{}{BOLD:#}\n", printable(&fault.message));
    let place = match (&fault.namespace, &fault.cluster) {
        (Some(namespace), Some(cluster)) => format!("RayCluster {namespace}/{cluster}"),
        (Some(namespace), None) => format!("namespace {namespace}"),
        (None, _) => String::new(),
    };
    let mut pods = fault.pods[..fault.pods.len().min(PODS_SHOWN)].join(", ");
    if fault.pods.len() > PODS_SHOWN {
        pods += &format!(" and {} more", fault.pods.len() - PODS_SHOWN);
    }
    for (label, value) in
        [("in", &place), ("pods", &pods), ("fix", &fault.fix), ("run", &fault.command)]
    {
        if !value.is_empty() {
            text += &format!("{label:>6}: {}\n", printable(value));
        }
    }
    text + "\n"
}

fn summary(diagnosis: &Diagnosis) -> String {
    let [faults, slices, pods] =
        [diagnosis.faults.len(), diagnosis.slices, diagnosis.pods].map(|n| n as u64);
    let size = format!("{} and {}", count(slices, "slice"), count(pods, "TPU pod"));
    match (faults, pods) {
        (0, 0) => "Found no Ray pods with TPUs to check.\n".into(),
        (0, _) => format!("{GREEN}No faults{GREEN:#} in {size}.\n"),
        _ => format!("{RED}{}{RED:#} in {size}.\n", count(faults, "fault")),
    }
}
