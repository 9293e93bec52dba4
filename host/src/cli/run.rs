use std::path::PathBuf;

use anyhow::Result;
use slicegate_kit::Severity;

use super::admitter::AdmitterArgs;
use super::diagnostic::Diagnostic;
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

    /// Pass over documents that are no Kubernetes objects, such as Helm values
    #[arg(long)]
    skip_other_yaml: bool,

    #[command(flatten)]
    admitter: AdmitterArgs,
}

const EXAMPLES: &str = "\
Examples:
  slicegate run manifests/
  helm template chart/ | slicegate run
  slicegate run pod.yaml --context existing-pods.yaml -o diff
  slicegate run job.yaml -o yaml | kubectl apply -f -
  slicegate run manifests/ -o sarif > slicegate.sarif";

impl Args {
    pub async fn run(self) -> Result<Status> {
        let paths = input::or_stdin(self.paths)?;
        let admitter = self.admitter.load().await?;
        let mut report = Report::new(self.output);
        report.console.start_progress("objects", None);
        for input in input::files(&paths) {
            let Some(input) = report.readable(input, None) else { continue };
            for manifest in input.manifests(self.skip_other_yaml) {
                let source = Some(&input.source);
                let Some(manifest) = report.readable(manifest, source) else { continue };
                if let Some(judgement) = report.readable(admitter.admit(&manifest).await, source) {
                    report.manifest(&manifest, &judgement)?;
                }
                report.console.advance();
            }
        }
        if report.is_empty() {
            // As in kubectl: a failed `helm template` in a pipe must not pass for a clean one.
            let problem = "The input holds no Kubernetes objects.";
            match self.skip_other_yaml {
                true => report.aside(&Diagnostic::new(Severity::Note, problem)),
                false => report.bad_input(&Diagnostic::error(problem)),
            }
        }
        report.finish()
    }
}
