//! `slicegate test`: suites of expectations, for those who write limits or policies.

mod case;
mod expectation;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use slicegate_manifests::read_config;
use slicegate_pipeline::Admitter;
use slicegate_tpu::count;

use self::case::SuiteCase;
use super::console::{BOLD, Console, GREEN, RED, printable};
use super::diagnostic::Diagnostic;
use super::policies::PolicyArgs;
use super::walk::Walker;
use super::{Status, input};
use crate::builtin;
use crate::context::FileContext;
use crate::oci::RegistryAccess;

const SUFFIXES: [&str; 2] = [".slicegate-test.yaml", ".slicegate-test.yml"];

/// Check that your limits or policies admit and deny what you expect
///
/// It runs every *.slicegate-test.yaml in and below the paths. The exit status is 1 if a case
/// fails, and 2 if a suite cannot be run or there is none.
#[derive(clap::Args)]
pub struct SuiteArgs {
    /// Suites, or folders of them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    access: RegistryAccess,
}

/// Its paths are from its own file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Suite {
    settings: Option<PathBuf>,
    config: Option<PathBuf>,
    #[serde(default)]
    policies: Vec<String>,
    #[serde(default)]
    cases: Vec<SuiteCase>,
}

#[derive(Default)]
struct Score {
    passed: u64,
    failed: u64,
    /// Suites and cases that could not be run.
    broken: u64,
}

impl SuiteArgs {
    pub async fn run(self) -> Result<Status> {
        let is_suite =
            |path: &Path| SUFFIXES.iter().any(|suffix| path.to_string_lossy().ends_with(suffix));
        let files = input::find(&self.paths, &Walker::new(is_suite, &[], true));
        ensure!(!files.is_empty(), "found no file called *{}", SUFFIXES[0]);
        let (mut console, mut score) = (Console::new(), Score::default());
        for file in files {
            let outcome = async { self.suite(&file?.path, &mut console, &mut score).await };
            if let Err(error) = outcome.await {
                score.broken += 1;
                console.remark(&Diagnostic::of_error(&error).render());
            }
        }
        let Score { passed, failed, broken } = score;
        let more = if broken > 0 {
            format!(" {} could not be run.", format_args!("{broken} more"))
        } else {
            String::new()
        };
        console.print(&format!(
            "\n{}: {passed} passed, {failed} failed.{more}\n",
            count(passed + failed, "case")
        ));
        console.finish()?;
        Ok(match (broken, failed) {
            (0, 0) => Status::Success,
            (0, _) => Status::Denied,
            _ => Status::BadInput,
        })
    }

    async fn suite(&self, path: &Path, console: &mut Console, score: &mut Score) -> Result<()> {
        let (name, bytes) = input::read(path)?;
        let suite: Suite = read_config(&name, &bytes)?;
        ensure!(!suite.cases.is_empty(), "{name} has no cases");
        if suite.config.is_some() && (suite.settings.is_some() || !suite.policies.is_empty()) {
            bail!(
                "{name} has a config, which holds the policies and their settings, and also names those"
            );
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let reference = |policy: String| {
            let is_path = builtin::find(&policy).is_none() && !policy.contains("://");
            if is_path { folder.join(policy).display().to_string() } else { policy }
        };
        let [settings, config] =
            [suite.settings, suite.config].map(|path| Some(folder.join(path?)));
        let policies = suite.policies.into_iter().map(reference).collect();
        let policies = PolicyArgs::new(policies, settings, config, self.access.clone());
        let objects = Arc::new(FileContext::default());
        let mut admitter = Admitter::new(policies.load(objects.clone(), &[]).await?, objects, ());

        console.print_styled(&format!("{BOLD}{}{BOLD:#}\n", printable(&name)));
        for case in &suite.cases {
            let (title, saved) = (printable(&case.name), admitter.objects.save());
            match case.judge(folder, &mut admitter).await.map(|judgement| case.unmet(&judgement)) {
                Ok(unmet) if unmet.is_empty() => {
                    score.passed += 1;
                    console.print_styled(&format!("  {GREEN}ok{GREEN:#}      {title}\n"));
                }
                Ok(unmet) => {
                    score.failed += 1;
                    console.print_styled(&format!("  {RED}FAILED{RED:#}  {title}\n"));
                    unmet.iter().for_each(|line| {
                        console.print(&format!("          {}\n", printable(line)))
                    });
                }
                Err(error) => {
                    score.broken += 1;
                    console.print_styled(&format!("  {RED}BROKEN{RED:#}  {title}\n"));
                    console.remark(&Diagnostic::of_error(&error).render());
                }
            }
            admitter.objects.restore(saved);
        }
        Ok(())
    }
}
