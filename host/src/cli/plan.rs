use std::path::PathBuf;

use anyhow::Result;
use slicegate_kit::Severity;
use slicegate_manifests::Manifest;
use slicegate_manifests::codes::NOT_AN_OBJECT;
use slicegate_pipeline::{Expansion, Located, is_planned};

use super::admitter::{Admitter, AdmitterArgs};
use super::diagnostic::Diagnostic;
use super::gate::GateArgs;
use super::report::{Format, Report};
use super::{Status, input};
use crate::doctor::live::read_capacity;

/// Show the slices and pods that a TPU workload will get
///
/// The workload is admitted, expanded into the Jobs and pods that its controller would create, and
/// each of those is admitted in turn. Other objects only serve as context.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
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

impl Args {
    pub async fn run(self) -> Result<Status> {
        let paths = input::or_stdin(self.paths)?;
        let mut planner = Planner {
            admitter: self.admitter.load(&self.gate).await?,
            report: Report::new(self.output, &self.gate),
            index_labels: !self.no_index_labels,
        };
        planner.read_nodes().await?;
        for input in self.gate.files(&paths) {
            let Some(input) = planner.report.readable(input, None) else { continue };
            for manifest in input.manifests(false) {
                match planner.report.readable(manifest, Some(&input.source)) {
                    Some(manifest) if is_planned(&manifest.object) => {
                        planner.plan(&manifest).await?
                    }
                    Some(manifest) => {
                        planner.report.doubts(&manifest);
                        planner.admitter.remember(manifest.object);
                    }
                    None => {}
                }
            }
        }
        if planner.report.is_empty() {
            let mut error = Diagnostic::error(
                "The input holds no RayCluster, JobSet or other workload that asks for TPUs.",
            );
            error.fix = Some(
                "For other objects, and for the Jobs and pods of a workload, use `slicegate run`.",
            );
            error.code = Some(NOT_AN_OBJECT);
            planner.report.bad_input(&error);
        }
        planner.report.finish()
    }
}

struct Planner {
    admitter: Admitter,
    report: Report,
    index_labels: bool,
}

impl Planner {
    async fn read_nodes(&mut self) -> Result<()> {
        let Admitter { surroundings, capacity, .. } = &mut self.admitter;
        if let Some(client) = &surroundings.client
            && let Some(note) = read_capacity(client, capacity.get_mut()).await?
        {
            self.report.console.remark(&Diagnostic::new(Severity::Note, note).render());
        }
        Ok(())
    }

    async fn plan(&mut self, manifest: &Manifest<'_>) -> Result<()> {
        let (source, report) = (manifest.source(), &mut self.report);
        let judgement = self.admitter.admit(manifest).await;
        let Some(judgement) = report.readable(judgement, Some(source)) else { return Ok(()) };
        let mut shown = report.of_plan(manifest, &judgement);
        let refusal = match self.admitter.plan(&judgement, self.index_labels, &mut shown).await? {
            Expansion::Planned(planned) => return shown.finish(&planned),
            Expansion::Refused(finding) => Some(finding),
            Expansion::Nothing => None,
        };
        report.manifest(manifest, Located::of_reader(manifest), &judgement)?;
        if let Some(finding) = refusal {
            let place = manifest.locate(&finding.path);
            report.bad_input(&Diagnostic::of_finding(None, &finding).at(source, place));
        }
        Ok(())
    }
}
