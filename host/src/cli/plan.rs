use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use slicegate_kit::Severity;
use slicegate_manifests::ray::{self, Plan};
use slicegate_manifests::{Counted, Manifest, Slices, Tally, without_peer_lists};
use slicegate_tpu::count;

use super::admitter::{Admitter, AdmitterArgs};
use super::console::printable;
use super::diagnostic::Diagnostic;
use super::report::{Format, Report, render_slices};
use super::{Status, input};

/// Show the slices and worker pods that a RayCluster, RayJob or RayService will get
///
/// The resource is admitted, expanded into the pods that KubeRay would create, and each of those
/// is admitted in turn. Objects of other kinds only serve as context.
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
    admitter: AdmitterArgs,
}

const EXAMPLES: &str = "\
Examples:
  slicegate plan ray-cluster.yaml
  slicegate plan ray-job.yaml --no-index-labels -o diff
  slicegate plan ray-cluster.yaml -o json | jq '.[1].object.spec'";

impl Args {
    pub async fn run(self) -> Result<Status> {
        let paths = input::or_stdin(self.paths)?;
        let mut planner = Planner {
            admitter: Admitter::new(self.admitter).await?,
            report: Report::new(self.output),
            index_labels: !self.no_index_labels,
        };
        for input in input::files(&paths) {
            let Some(input) = planner.report.readable(input, None) else { continue };
            for manifest in input.manifests(false) {
                match planner.report.readable(manifest, Some(&input.source)) {
                    Some(manifest) if ray::is_plannable(&manifest.object) => {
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
            let mut error =
                Diagnostic::error("The input holds no RayCluster, RayJob or RayService.");
            error.fix = Some("For other kinds, use `slicegate run`.");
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
    async fn plan(&mut self, manifest: &Manifest<'_>) -> Result<()> {
        let (source, report) = (manifest.source(), &mut self.report);
        let judgement = self.admitter.admit(manifest).await;
        let Some(judgement) = report.readable(judgement, Some(source)) else { return Ok(()) };
        report.manifest(manifest, &judgement)?;
        if !judgement.outcome.allowed() {
            return Ok(());
        }
        let plan = match Plan::new(judgement.object(), self.admitter.namespace()) {
            Ok(Some(plan)) => plan,
            Ok(None) => return Ok(()),
            Err(finding) => {
                let place = manifest.locate(&finding.path);
                report.bad_input(&Diagnostic::of_finding(None, &finding).at(source, place));
                return Ok(());
            }
        };
        for note in plan.notes() {
            report.finding(manifest, None, note, &note.path, None);
        }
        plan.context().into_iter().for_each(|object| self.admitter.remember(object));

        report.console.start_progress("pods", Some(plan.pod_count()));
        let mut slices = Slices::default();
        let mut groups: Vec<_> = plan.groups().iter().map(|_| Fates::default()).collect();
        for (number, pod) in plan.pods(self.index_labels).enumerate() {
            let judgement = self.admitter.create(pod.object, without_peer_lists).await?;
            let fates = &mut groups[pod.group];
            fates.denied += u64::from(!judgement.outcome.allowed());
            fates.sliceless +=
                u64::from(judgement.outcome.allowed() && !slices.add(number, judgement.object()));
            report.object(source, &judgement)?;
            fates
                .findings
                .add_pod(judgement.findings().map(|(policy, each)| (policy.clone(), each)));
            report.console.advance();
        }
        report.text(|| render_slices(&slices.into_vec()));
        for (group, fates) in plan.groups().iter().zip(groups) {
            fates.show(group, manifest, report);
        }
        Ok(())
    }
}

/// What became of one group's pods.
#[derive(Default)]
struct Fates {
    denied: u64,
    sliceless: u64,
    findings: Tally<Arc<str>>,
}

impl Fates {
    fn show(self, group: &ray::Group, manifest: &Manifest, report: &mut Report) {
        for (pods, fate) in [(self.sliceless, "in no slice"), (self.denied, "denied")] {
            if pods > 0 {
                let (name, pods) = (printable(&group.name), count(pods, "pod"));
                report.text(|| format!("\ngroup {name}: {pods} {fate}\n"));
            }
        }
        for Counted { policy, finding, pods } in &self.findings.into_vec() {
            // Why other policies left a pod alone is of no interest once it has its slice.
            if finding.severity != Severity::Note || self.sliceless > 0 {
                let remark = format!("Found in {} of group {:?}.", count(*pods, "pod"), group.name);
                let path = group.source_path(&finding.path);
                report.finding(manifest, Some(policy), finding, &path, Some(remark));
            }
        }
    }
}
