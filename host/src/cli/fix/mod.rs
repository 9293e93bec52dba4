mod rounds;
mod write;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;
use slicegate_kit::Mend;
use slicegate_manifests::decode_text;
use slicegate_tpu::count;

use super::Status;
use super::admitter::AdmitterArgs;
use super::check::{Check, Purpose};
use super::console::{DIM, GREEN, printable};
use super::diagnostic::Diagnostic;
use super::gate::{GateArgs, OtherYamlArgs};
use super::report::{Format, unified_diff};
use rounds::{Mended, MendedFile, Mender};

/// Mend, in place, the findings that have one right answer
///
/// Only the bytes of the faulty values change: comments, order, quotes, line ends and the encoding
/// stay. Without --resize, so do each workload's pods and chips. The exit status is 0 if no error
/// is left.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// YAML or JSON files, or folders of them; `-` mends standard input onto standard output
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Show the changes as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Also make the mends that change a workload's pods or chips
    #[arg(long)]
    resize: bool,

    #[command(flatten)]
    other_yaml: OtherYamlArgs,

    #[command(flatten)]
    gate: GateArgs,

    #[command(flatten)]
    admitter: AdmitterArgs,
}

const EXAMPLES: &str = "\
Examples:
  slicegate fix . --dry-run
  slicegate fix ray-cluster.yaml --resize";

impl Args {
    pub async fn run(self) -> Result<Status> {
        let Self { paths, dry_run, resize, other_yaml, gate, admitter } = self;
        let skip_other_yaml = other_yaml.skip_other_yaml;
        let is_filter = !dry_run && paths.iter().any(|path| path.as_os_str() == "-");
        // Like `run -o yaml`, a filter leaves standard output to the manifests.
        let format = if is_filter { Format::Yaml } else { Format::Text };
        let (check, subjects) = Check::open(&paths, gate, admitter, format, Purpose::Fix).await?;
        let mut mender = Mender { check, skip_other_yaml, resize };
        let (mut findings, mut files) = (0, 0);
        for (index, subject) in subjects {
            mender.check.enter(index, &subject);
            let file = subject.input.file.clone();
            let result = mender.file(subject).await;
            let Some(MendedFile { name, old, new, done }) =
                mender.check.report.readable(result, None)
            else {
                continue;
            };
            let mut text: String = done.iter().map(|each| told(&name, each, dry_run)).collect();
            if !file.is_stdin()
                && !done.is_empty()
                && let Err(error) =
                    write::target(&file.path, file.folder.as_deref()).and_then(|path| {
                        if dry_run { Ok(()) } else { write::replace(&path, &old, &new) }
                    })
            {
                let problem = format!("{name} cannot be written, and is as it was: {error}.");
                mender.check.report.bad_input(Diagnostic::error(problem));
                continue;
            }
            if dry_run && !done.is_empty() {
                let [old, new] = [&old, &new].map(|bytes| decode_text(bytes));
                text += &unified_diff([&name, &name], &old, &new);
            } else if file.is_stdin() && !dry_run {
                io::stdout().write_all(&new).context("cannot write to standard output")?;
            }
            mender.check.report.say(&text);
            (findings, files) = (findings + done.len() as u64, files + u64::from(!done.is_empty()));
        }
        let mut report = mender.check.report;
        report.require_objects(skip_other_yaml);
        let verb = if dry_run { "Would mend" } else { "Mended" };
        report.say(&match findings {
            0 if report.has_failed() => format!("{verb} nothing.\n"),
            0 => "Nothing to mend.\n".into(),
            _ => format!("{verb} {} in {}.\n", count(findings, "finding"), count(files, "file")),
        });
        report.finish()
    }
}

fn told(file: &str, Mended { finding, changes, resized }: &Mended, dry_run: bool) -> String {
    let verb = if dry_run { "would mend" } else { "mended" };
    let code = finding.code.as_ref().map(|code| format!("[{code}]")).unwrap_or_default();
    let (green, mut text) = (GREEN.bold(), String::new());
    for change in changes {
        let old = match &change.old {
            Value::Null => "nothing".into(),
            old => old.to_string(),
        };
        let what = format!("{}: {old} -> {}", change.path, change.new);
        let place = format!("{}:{}", printable(file), change.location.start.line);
        let [code, what] = [&code, &what].map(|text| printable(text));
        text += &format!("{green}{verb}{code}{green:#} {what} {DIM}({place}){DIM:#}\n");
    }
    let effect = match finding.mend.as_deref() {
        Some(Mend::Set { effect, .. }) => effect.as_ref(),
        _ => None,
    };
    if let Some(effect) = resized.as_ref().or(effect) {
        text += &format!("  {}\n", printable(effect));
    }
    text
}
