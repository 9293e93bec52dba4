mod dump_file;
mod render;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, bail};
use clap::ValueEnum;
use serde_json::Value;
use slicegate_doctor::{RULEBOOK_POLICIES, Settings, Snapshot, dump, examine};
use slicegate_kit::Severity;
use slicegate_manifests::{ReadError, ReadErrorKind};

use self::dump_file::DumpFile;
use super::cluster::{ClusterArgs, parse_namespace};
use super::console::{self, Console};
use super::diagnostic::Diagnostic;
use super::policies::PolicyArgs;
use super::{Status, input};
use crate::context::FileContext;
use crate::doctor::{live, settings_at};

/// Find out why a slice is not running, in a cluster or in a dump of one
///
/// It changes nothing. It shows the state of every slice and, for one that is stuck, the first
/// cause. It also says which live workloads the policies would deny.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files from `--dump` or `kubectl get -o yaml`, or folders; `-` or none for standard input
    #[arg(value_name = "PATH", conflicts_with_all = ["live", "kubeconfig", "kube_context"])]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    cluster: ClusterArgs,

    /// Report on this namespace only. Others are still read, as they may hold its nodes
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,

    /// The TPU webhook's configuration, if its name does not give it away; repeatable
    #[arg(long, value_name = "NAME")]
    webhook: Vec<String>,

    /// Also write all that was read to this file, without Secrets or the values of other variables
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,

    /// What to print
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    output: Format,

    #[command(flatten)]
    policies: PolicyArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A table of the slices, then each finding
    Text,
    /// One array of findings
    Json,
    /// One JSON object with the findings, the slices, the node pools and the notes
    Report,
}

const EXAMPLES: &str = "\
Examples:
  slicegate doctor --live
  slicegate doctor --kubeconfig prod.kubeconfig -n training -o json
  slicegate doctor --live --dump ticket.json
  slicegate doctor ticket.json";

impl Args {
    pub async fn run(self) -> Result<Status> {
        let mut console = Console::new();
        let settings = Settings {
            namespace: self.namespace,
            kubeconfig: self.cluster.kubeconfig.as_ref().map(|path| path.display().to_string()),
            kube_context: self.cluster.kube_context.clone(),
            webhooks: self.webhook,
            ..settings_at(SystemTime::now())
        };
        let mut file = self.dump.map(|path| DumpFile::create(path, &self.paths)).transpose()?;
        console.start_progress("objects read", None);
        let (mut snapshot, status) = match self.cluster.connect().await? {
            Some(client) => {
                let each = |object: &Value| {
                    console.advance();
                    file.iter_mut().for_each(|file| file.add(object));
                };
                (live::read(&client, &settings, each).await?, Status::Success)
            }
            None => {
                read_files(&input::or_stdin(self.paths)?, &settings, file.as_mut(), &mut console)
            }
        };
        if let Some(name) =
            settings.namespace.as_ref().filter(|name| snapshot.lacks_namespace(name))
        {
            bail!("the cluster has no namespace {name:?}");
        }
        file.filter(|_| status == Status::Success).map(DumpFile::finish).transpose()?;
        let failures =
            put_to_policies(&mut snapshot, self.policies, &settings, &mut console).await?;

        let mut report = examine(&snapshot, &settings);
        report.notes.extend(failures);
        for note in &report.notes {
            console.remark(&Diagnostic::new(Severity::Note, note).render());
        }
        match self.output {
            Format::Json => console.print(&console::pretty_json(&report.findings)?),
            Format::Report => console.print(&console::pretty_json(&report)?),
            Format::Text => {
                console.print_styled(&render::report(&report, status == Status::Success))
            }
        }
        console.finish()?;
        Ok(status.max(if report.findings.is_empty() { Status::Success } else { Status::Denied }))
    }
}

fn read_files(
    paths: &[PathBuf],
    settings: &Settings,
    mut file: Option<&mut DumpFile>,
    console: &mut Console,
) -> (Snapshot, Status) {
    let (mut snapshot, mut status) = (Snapshot::default(), Status::Success);
    let mut complain = |error: ReadError, input: Option<&input::Input>, console: &mut Console| {
        status = Status::BadInput;
        console.remark(&Diagnostic::unreadable(&error, input.map(|it| &it.source)).render());
    };
    for input in input::files(paths) {
        if let (Some(file), Ok(input)) = (&mut file, &input) {
            file.check_input(input);
        }
        match input {
            Err(error) => complain(error, None, console),
            // kubectl prints a List even if it finds nothing, so it must have failed.
            Ok(input) if input.source.text().trim().is_empty() => {
                complain(
                    ReadError::new(
                        ReadErrorKind::Unusable,
                        input.source.name(),
                        "The dump is empty.",
                    ),
                    None,
                    console,
                );
            }
            Ok(input) => input.manifests(false).for_each(|manifest| match manifest {
                Ok(manifest) => {
                    console.advance();
                    if let Some(file) = &mut file {
                        dump::trim(manifest.object.clone(), settings.namespace.as_deref())
                            .iter()
                            .for_each(|it| file.add(it));
                    }
                    snapshot.add_in(
                        manifest.object,
                        settings.namespace.as_deref().unwrap_or("default"),
                    );
                }
                Err(error) => complain(error, Some(&input), console),
            }),
        }
    }
    (snapshot, status)
}

/// Asks the validators about each workload, as if it were created now. Gives a note for each
/// policy that failed.
async fn put_to_policies(
    snapshot: &mut Snapshot,
    policies: PolicyArgs,
    settings: &Settings,
    console: &mut Console,
) -> Result<Vec<String>> {
    let context = FileContext::default();
    snapshot.referred_objects().for_each(|object| context.insert_copy(object, "default"));
    let mut chain = policies.load(Arc::new(context), &[]).await?;
    chain.retain(|each| !RULEBOOK_POLICIES.contains(&each.policy.name()));
    let progress = |done: usize, all: usize| {
        if done == 0 {
            console.start_progress("workloads", Some(all as u64));
        }
        console.advance();
    };
    chain.audit(snapshot, settings.namespace.as_deref(), progress).await
}
