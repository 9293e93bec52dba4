use std::path::PathBuf;

use anyhow::Result;
use slicegate_kit::Severity;
use slicegate_manifests::Manifest;
use slicegate_manifests::codes::NOT_AN_OBJECT;
use slicegate_pipeline::{Expansion, Located, existing, is_dump, is_planned};
use slicegate_tpu::count;

use super::admitter::{Admitter, AdmitterArgs};
use super::check::{Check, Purpose};
use super::diagnostic::Diagnostic;
use super::gate::GateArgs;
use super::report::Format;
use super::survey::Surveyed;
use super::{Status, input};
use crate::doctor::live::read_capacity;

/// Show the slices and pods that a TPU workload will get
///
/// The workload is admitted, expanded into the Jobs and pods that its controller would create, and
/// each of those is admitted in turn. Other objects only serve as context.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PlanArgs {
    /// YAML or JSON files, or folders of them; `-` or none for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What to print
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    output: Format,

    /// Make pods as KubeRay does before 1.6: the policy then picks each slot itself
    #[arg(long)]
    no_index_labels: bool,

    #[command(flatten)]
    gate: GateArgs,

    #[command(flatten)]
    admitter: AdmitterArgs,
}

const EXAMPLES: &str = "\
Examples:
  slicegate plan ray-cluster.yaml
  slicegate plan jobset.yaml
  slicegate plan ray-job.yaml --no-index-labels -o diff
  slicegate plan ray-cluster.yaml -o json | jq '.[1].object.spec'";

impl PlanArgs {
    pub async fn run(self) -> Result<Status> {
        let paths = input::or_stdin(self.paths)?;
        let (check, subjects) =
            Check::open(&paths, self.gate, self.admitter, self.output, Purpose::Plan).await?;
        let mut planner = Planner { check, index_labels: !self.no_index_labels };
        planner.read_nodes().await?;
        // A dump is context, wherever it stands.
        let marks: Vec<_> =
            subjects.iter().map(|(_, subject)| planner.remember_dump(subject)).collect();
        for ((index, subject), existing) in subjects.iter().zip(&marks) {
            planner.check.enter(*index, subject);
            planner.file(subject, existing).await?;
        }
        let mut report = planner.check.report;
        let dumps = subjects.iter().zip(&marks).filter(|(_, marks)| marks.contains(&true));
        if report.has_nothing() {
            report.bad_input(nothing_to_plan(
                dumps.map(|((_, subject), _)| subject.source().name()).next(),
            ));
        }
        report.finish()
    }
}

fn nothing_to_plan(dump: Option<&str>) -> Diagnostic {
    let (problem, fix) = match dump {
        Some(dump) => (
            format!(
                "{dump} is a dump of a cluster. Its objects exist already, so none is planned."
            ),
            "To examine it, use `slicegate doctor DUMP`. To see whether a new workload fits, use \
             `slicegate plan --context DUMP WORKLOAD`.",
        ),
        None => (
            "The input holds no RayCluster, JobSet or other workload that asks for TPUs.".into(),
            "For other objects, and for the Jobs and pods of a workload, use `slicegate run`.",
        ),
    };
    Diagnostic { fix: Some(fix.into()), code: Some(NOT_AN_OBJECT), ..Diagnostic::error(problem) }
}

struct Planner {
    check: Check,
    index_labels: bool,
}

impl Planner {
    async fn read_nodes(&mut self) -> Result<()> {
        let Admitter { surroundings, capacity, .. } = &mut self.check.admitter;
        if let Some(client) = &surroundings.client
            && let Some(note) = read_capacity(client, capacity.get_mut()).await?
        {
            self.check.report.say_aside(&Diagnostic::new(Severity::Note, note).render());
        }
        Ok(())
    }

    /// Tells for each object of the file whether it exists already.
    fn remember_dump(&self, subject: &Surveyed) -> Vec<bool> {
        let marks = if is_dump(subject.source()) { existing(subject.source()) } else { Vec::new() };
        let objects = marks.iter().zip(subject.source().manifests().flatten());
        objects
            .filter(|(exists, _)| **exists)
            .for_each(|(_, it)| self.check.admitter.remember(it.object));
        marks
    }

    async fn file(&mut self, subject: &Surveyed, existing: &[bool]) -> Result<()> {
        let (mut existing, mut left_out) = (existing.iter(), 0);
        for manifest in subject.manifests(false) {
            let Some(manifest) = self.check.report.readable(manifest, Some(subject.source()))
            else {
                continue;
            };
            if existing.next() == Some(&true) {
                left_out += u64::from(is_planned(&manifest.object));
                continue;
            }
            let is_wanted = self.check.is_wanted(subject, &manifest.object).await;
            if is_wanted && is_planned(&manifest.object) {
                self.plan(&manifest).await?;
                continue;
            }
            if is_wanted {
                self.check.report.doubts(&manifest);
            }
            self.check.admitter.remember(manifest.object);
        }
        if left_out > 0 {
            let (name, workloads) = (subject.source().name(), count(left_out, "workload"));
            let note = format!(
                "{name} holds {workloads} of a cluster, taken as context. `slicegate doctor` examines those."
            );
            self.check.report.say_aside(&Diagnostic::new(Severity::Note, note).render());
        }
        Ok(())
    }

    async fn plan(&mut self, manifest: &Manifest<'_>) -> Result<()> {
        let (source, Check { admitter, report, .. }) = (manifest.source(), &mut self.check);
        let judgement = admitter.admit(manifest).await;
        let Some(judgement) = report.readable(judgement, Some(source)) else { return Ok(()) };
        let mut shown = report.of_plan(manifest, &judgement);
        let refusal = match admitter.plan(&judgement, self.index_labels, &mut shown).await? {
            Expansion::Planned(planned) => return shown.finish(&planned),
            Expansion::Refused(finding) => Some(finding),
            Expansion::Nothing => None,
        };
        report.manifest(manifest, Located::of_reader(manifest), &judgement)?;
        if let Some(finding) = refusal {
            let place = manifest.locate(&finding.path);
            report.bad_input(Diagnostic::of_finding(None, &finding).at(source, place));
        }
        Ok(())
    }
}
