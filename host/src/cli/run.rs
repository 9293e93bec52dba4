use std::path::PathBuf;

use anyhow::Result;
use slicegate_kit::Severity;
use slicegate_manifests::{Manifest, ReadErrorKind};
use slicegate_pipeline::{Located, Verdict, is_planned};

use super::admitter::AdmitterArgs;
use super::check::{Check, Purpose};
use super::diagnostic::Diagnostic;
use super::gate::{GateArgs, OtherYamlArgs};
use super::report::Format;
use super::survey::{Standing, Surveyed};
use super::{Status, input};

/// Admit manifests or AdmissionReviews, as the API server would
///
/// Every policy whose rules match is applied: mutators first, then validators. A folder is
/// searched for TPU work, and the charts and overlays that .slicegate.yaml names are rendered.
/// Nothing is sent to a cluster.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// YAML or JSON files, or folders of them; `-` or none for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What to print
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    output: Format,

    /// In a folder, also list the objects that are no TPU work
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    other_yaml: OtherYamlArgs,

    #[command(flatten)]
    gate: GateArgs,

    #[command(flatten)]
    admitter: AdmitterArgs,
}

const EXAMPLES: &str = "\
Examples:
  slicegate run .
  helm template chart/ | slicegate run
  slicegate run pod.yaml --context existing-pods.yaml -o diff
  slicegate run job.yaml -o yaml | kubectl apply -f -
  slicegate run . --deny-warnings -o github";

impl Args {
    pub async fn run(self) -> Result<Status> {
        let paths = input::or_stdin(self.paths)?;
        let (lists_all, skips) =
            (self.all || self.output.prints_objects(), self.other_yaml.skip_other_yaml);
        let purpose = Purpose::Run { lists_all };
        let (mut check, subjects) =
            Check::open(&paths, self.gate, self.admitter, self.output, purpose).await?;
        check.report.console.start_progress("objects", None);
        for (index, subject) in subjects {
            check.enter(index, &subject);
            if self.output == Format::Yaml && !is_applied(&mut check, &subject) {
                continue;
            }
            for manifest in subject.manifests(skips) {
                check.report.console.advance();
                let source = Some(subject.source());
                let Some(manifest) = check.report.readable(manifest, source) else { continue };
                judge(&mut check, &subject, manifest, lists_all).await?;
            }
        }
        check.report.require_objects(skips);
        check.report.finish()
    }
}

/// `-o yaml` goes to `kubectl apply`. It must hold no patch, and lack no manifest in silence.
fn is_applied(check: &mut Check, subject: &Surveyed) -> bool {
    let source = subject.source();
    if subject.standing == Standing::Unrelated && source.text().contains("apiVersion") {
        for error in source
            .manifests()
            .filter_map(Result::err)
            .filter(|it| it.kind != ReadErrorKind::OtherYaml)
        {
            let note = Diagnostic::new(Severity::Note, format!("Left out: {error}"));
            check.report.say_aside(&note.render());
        }
    }
    subject.standing != Standing::Part
}

/// Admits one object, and reports it unless it was only found and is no TPU work.
async fn judge(
    check: &mut Check,
    subject: &Surveyed,
    mut manifest: Manifest<'_>,
    lists_all: bool,
) -> Result<()> {
    let is_wanted = check.is_wanted(subject, &manifest.object).await;
    let is_part = subject.standing == Standing::Part;
    if !is_wanted && !lists_all && (is_part || !check.has_general_policies()) {
        check.report.pass_over_object();
        return Ok(());
    }
    let doubts = if is_wanted { Located::of_reader(&manifest) } else { Vec::new() };
    let object = manifest.object.take();
    let judgement = if is_part {
        check.admitter.leave_unjudged(&manifest, object)
    } else {
        check.admitter.admit_object(&manifest, object).await
    };
    if judgement.is_err() && !is_wanted {
        return Ok(());
    }
    let Some(mut judgement) = check.report.readable(judgement, Some(subject.source())) else {
        return Ok(());
    };
    if !is_wanted {
        check.hush(&mut judgement);
    }
    // Why Katib's policy had nothing to do is no news of a workload that another has checked.
    if subject.standing != Standing::Named && judgement.is_checked() {
        judgement.outcome.verdicts.retain(Verdict::has_checked);
    }
    let is_workload = is_wanted && (judgement.is_checked() || is_planned(judgement.original()));
    let has_news = !doubts.is_empty()
        || judgement.gap.is_some()
        || judgement.findings().any(|(_, it)| it.severity != Severity::Note);
    if lists_all || subject.standing == Standing::Named || is_workload || has_news {
        check.report.manifest(&manifest, doubts, &judgement)?;
    } else {
        check.report.pass_over_object();
    }
    Ok(())
}
