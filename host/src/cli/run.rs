use std::path::PathBuf;

use anyhow::Result;
use slicegate_pipeline::Located;

use super::admitter::AdmitterArgs;
use super::gate::{GateArgs, OtherYamlArgs};
use super::report::{Format, Report};
use super::{Status, input};

/// Admit manifests or AdmissionReviews, as the API server would
///
/// Every policy whose rules match is applied: mutators first, then validators. Each admitted
/// object becomes context for those after it. Nothing is sent to a cluster.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// YAML or JSON files, or folders of them; `-` or none for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What to print
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    output: Format,

    #[command(flatten)]
    other_yaml: OtherYamlArgs,

    #[command(flatten)]
    gate: GateArgs,

    #[command(flatten)]
    admitter: AdmitterArgs,
}

const EXAMPLES: &str = "\
Examples:
  slicegate run manifests/
  helm template chart/ | slicegate run
  slicegate run pod.yaml --context existing-pods.yaml -o diff
  slicegate run job.yaml -o yaml | kubectl apply -f -
  slicegate run manifests/ --deny-warnings -o github";

impl Args {
    pub async fn run(self) -> Result<Status> {
        let paths = input::or_stdin(self.paths)?;
        let admitter = self.admitter.load(&self.gate).await?;
        let mut report = Report::new(self.output, &self.gate);
        report.console.start_progress("objects", None);
        for input in self.gate.files(&paths) {
            let Some(input) = report.readable(input, None) else { continue };
            for manifest in input.manifests(self.other_yaml.skip_other_yaml) {
                let source = Some(&input.source);
                let Some(mut manifest) = report.readable(manifest, source) else { continue };
                let doubts = Located::of_reader(&manifest);
                let object = manifest.object.take();
                let judgement = admitter.admit_object(&manifest, object).await;
                if let Some(judgement) = report.readable(judgement, source) {
                    report.manifest(&manifest, doubts, &judgement)?;
                }
                report.console.advance();
            }
        }
        report.require_objects(self.other_yaml.skip_other_yaml);
        report.finish()
    }
}
