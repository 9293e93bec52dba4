mod dump_file;
mod files;
mod log_file;
mod render;
mod wait;

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail};
use clap::ValueEnum;
use serde_json::Value;
use slicegate_doctor::{Report, Settings, Snapshot, WorkloadName, examine, installed_config};
use slicegate_kit::Severity;
use slicegate_pipeline::AuditMemo;

use self::dump_file::DumpFile;
use self::log_file::LogFile;
use super::cluster::{ClusterArgs, parse_namespace};
use super::console::{self, Console};
use super::diagnostic::Diagnostic;
use super::policies::PolicyArgs;
use super::{Status, input};
use crate::doctor::{live, logs, settings_at};

/// Find out why a slice is not running, in a cluster or in a dump of one
///
/// It changes nothing. It shows the state of every slice and, for one that is stuck, the first
/// cause, from the objects and from the pods' logs. It also says which live workloads the policies would deny.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct DoctorArgs {
    /// Files from `--dump` or `kubectl get -o yaml`, or folders; `-` or none for standard input
    #[arg(value_name = "PATH", conflicts_with_all = ["live", "kubeconfig", "kube_context"])]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    cluster: ClusterArgs,

    /// Report on this namespace only. Others are still read, as they may hold its nodes
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,

    /// Report on this workload only, such as jobset/train
    #[arg(long, value_name = "KIND/NAME", value_parser = wait::parse_workload)]
    workload: Option<WorkloadName>,

    /// Follow the workload until it runs or is stuck; it reads the cluster that kubectl uses
    #[arg(long, requires = "workload", conflicts_with = "paths")]
    wait: bool,

    /// Give up waiting after this long, such as 90s or 2h [default: 30m]
    #[arg(long, requires = "wait", value_name = "DURATION", value_parser = wait::parse_timeout)]
    timeout: Option<Duration>,

    /// Read no logs from the cluster
    #[arg(long)]
    no_logs: bool,

    /// A pod's log, for a dump; repeatable
    #[arg(long, value_name = "[NAMESPACE/]POD=FILE", value_parser = LogFile::parse, conflicts_with = "wait")]
    log: Vec<LogFile>,

    /// The TPU webhook's configuration, if its name does not give it away; repeatable
    #[arg(long, value_name = "NAME")]
    webhook: Vec<String>,

    /// Also write all that was read to this file, without Secrets or the values of other variables
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,

    /// What to print
    #[arg(short, long, value_enum, default_value_t = DoctorFormat::Text, value_name = "FORMAT")]
    output: DoctorFormat,

    #[command(flatten)]
    policies: PolicyArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum DoctorFormat {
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
  slicegate doctor ticket.json --log train-0-x7k2p=worker.log
  slicegate doctor --live --workload jobset/train --wait";

const WAIT: Duration = Duration::from_secs(30 * 60);

impl DoctorArgs {
    pub async fn run(mut self) -> Result<Status> {
        let mut console = Console::new();
        self.cluster.live |= self.wait;
        let client = self.cluster.connect().await?;
        let (start, limit) = (Instant::now(), self.timeout.unwrap_or(WAIT));
        let (mut stuck_since, mut told) = (None, String::new());
        let (report, status) = loop {
            let (report, status) = self.examine(client.as_ref(), &mut console).await?;
            stuck_since =
                stuck_since.or(Some(Instant::now())).filter(|_| !report.findings.is_empty());
            let stuck_for = stuck_since.map(|it| it.elapsed()).unwrap_or_default();
            if !self.wait || wait::is_settled(&report, stuck_for) || start.elapsed() >= limit {
                break (report, status);
            }
            let progress = wait::progress(&report);
            if std::mem::replace(&mut told, progress.clone()) != progress {
                console.remark(&Diagnostic::new(Severity::Note, &progress).render());
            }
            tokio::time::sleep(wait::INTERVAL).await;
        };

        for note in &report.notes {
            console.remark(&Diagnostic::new(Severity::Note, note).render());
        }
        match self.output {
            DoctorFormat::Json => console.print(&console::pretty_json(&report.findings)?),
            DoctorFormat::Report => console.print(&console::pretty_json(&report)?),
            DoctorFormat::Text => {
                console.print_styled(&render::report(&report, status == Status::Success))
            }
        }
        console.finish()?;
        if self.wait && report.findings.is_empty() && !wait::is_settled(&report, Duration::ZERO) {
            bail!(
                "the workload neither runs nor is stuck after {limit:?}. {}",
                wait::progress(&report)
            );
        }
        Ok(status.max(if report.findings.is_empty() { Status::Success } else { Status::Denied }))
    }

    async fn examine(
        &self,
        client: Option<&kube::Client>,
        console: &mut Console,
    ) -> Result<(Report, Status)> {
        let settings = Settings {
            namespace: self.namespace.clone(),
            workload: self.workload.clone(),
            kubeconfig: self.cluster.kubeconfig.as_ref().map(|path| path.display().to_string()),
            kube_context: self.cluster.kube_context.clone(),
            webhooks: self.webhook.clone(),
            ..settings_at(SystemTime::now())
        };
        let (mut snapshot, status) = self.read(client, &settings, console).await?;
        for log in &self.log {
            log.add_to(&mut snapshot, settings.namespace.as_deref())?;
        }
        let notes =
            put_to_policies(&mut snapshot, self.policies.clone(), &settings, console).await?;
        let mut report = match client.filter(|_| !self.no_logs && self.log.is_empty()) {
            None => examine(&snapshot, &settings),
            Some(client) => {
                let progress = |done, all| console.count("logs", done, all);
                logs::examine_with_logs(client, &mut snapshot, &settings, progress).await
            }
        };
        report.notes.extend(notes);
        if let Some(WorkloadName { kind, name }) = &self.workload
            && status == Status::Success
            && !snapshot.has_workload(&settings)
        {
            let place =
                settings.namespace.map(|it| format!(" in the namespace {it}")).unwrap_or_default();
            bail!("there is no {kind} {name:?} that asks for TPUs{place}");
        }
        Ok((report, status))
    }

    /// Writes the dump too.
    async fn read(
        &self,
        client: Option<&kube::Client>,
        settings: &Settings,
        console: &mut Console,
    ) -> Result<(Snapshot, Status)> {
        let mut file =
            self.dump.clone().map(|path| DumpFile::create(path, &self.paths)).transpose()?;
        console.start_progress("objects read", None);
        let (snapshot, status) = match client {
            Some(client) => {
                let each = |object: &Value| {
                    console.advance();
                    file.iter_mut().for_each(|file| file.add(object));
                };
                (live::read(client, settings, each).await?, Status::Success)
            }
            None => {
                files::read(&input::or_stdin(self.paths.clone())?, settings, file.as_mut(), console)
            }
        };
        if let Some(name) =
            settings.namespace.as_ref().filter(|name| snapshot.lacks_namespace(name))
        {
            bail!("the cluster has no namespace {name:?}");
        }
        file.filter(|_| status == Status::Success).map(DumpFile::finish).transpose()?;
        Ok((snapshot, status))
    }
}

/// Asks the validators about each workload, as if it were created now. Gives a note on where
/// they come from, and one for each that failed.
async fn put_to_policies(
    snapshot: &mut Snapshot,
    mut policies: PolicyArgs,
    settings: &Settings,
    console: &mut Console,
) -> Result<Vec<String>> {
    let installed = installed_config(snapshot, settings).filter(|_| !policies.is_given());
    let origin = installed.map(|config| policies.follow(config));
    let chain = policies.load_for_audit(snapshot).await?;
    let progress = |done, all| console.count("workloads", done, all);
    let failures = chain
        .audit(snapshot, settings.namespace.as_deref(), &mut AuditMemo::default(), progress)
        .await?;
    Ok(origin.into_iter().chain(failures).collect())
}
