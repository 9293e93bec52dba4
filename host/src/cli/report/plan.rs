//! The report on one workload and all that is planned from it.

use std::io::{BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::{Context, Result};
use slicegate_manifests::Manifest;
use slicegate_pipeline::{Entry, Judgement, Located, Made, PlanObserver, Planned};
use slicegate_tpu::count;
use tempfile::SpooledTempFile;

use super::{Format, Report, slices};
use crate::cli::console::{self, printable};

const SPOOLED_BYTES: usize = 4 << 20;
/// A smaller plan ends within a second or so, and keeps its true exit status.
const PODS_WORTH_STOPPING: u64 = 1000;
const CANNOT_SPOOL: &str = "cannot keep the planned objects in a temporary file";

pub struct PlanReport<'a> {
    report: &'a mut Report,
    manifest: &'a Manifest<'a>,
    judgement: &'a Judgement,
    findings: Vec<Located>,
    /// The workload's JSON entry comes first, and holds findings that only the last pod can tell.
    later_entries: BufWriter<SpooledTempFile>,
}

impl Report {
    pub fn of_plan<'a>(
        &'a mut self,
        manifest: &'a Manifest<'a>,
        judgement: &'a Judgement,
    ) -> PlanReport<'a> {
        let later_entries = BufWriter::new(SpooledTempFile::new(SPOOLED_BYTES));
        PlanReport { report: self, manifest, judgement, findings: Vec::new(), later_entries }
    }
}

impl PlanObserver for PlanReport<'_> {
    fn start(&mut self, pods: u64) -> Result<()> {
        let doubts = Located::of_reader(self.manifest);
        self.findings = self.report.announce(self.manifest, doubts, self.judgement)?;
        if pods >= PODS_WORTH_STOPPING {
            console::exit_when_output_closes();
            // A reader such as `head` leaves only once it has had something.
            self.report.console.flush();
        }
        self.report.console.start_progress("pods", Some(pods));
        Ok(())
    }

    fn add(&mut self, made: &Made) -> Result<()> {
        self.report.object(self.manifest.source(), made.judgement)?;
        if self.report.format == Format::Json {
            let entry = Entry::new(self.manifest, made.judgement, made.findings);
            let entry = console::json(&entry.expecting(made.expected))?;
            writeln!(self.later_entries, "{entry}").context(CANNOT_SPOOL)?;
        }
        if made.judgement.kind() == "Pod" {
            self.report.console.advance();
        }
        Ok(())
    }
}

impl PlanReport<'_> {
    pub fn finish(mut self, planned: &Planned) -> Result<()> {
        let (report, manifest) = (self.report, self.manifest);
        planned.notes.iter().for_each(|note| report.finding(manifest, note));
        report.text(|| slices::render(&planned.slices) + &slices::objects(&planned.slice_objects));
        for group in &planned.groups {
            for (amount, state) in [(group.sliceless, "in no slice"), (group.denied, "denied")] {
                if amount > 0 {
                    let (name, amount) = (printable(&group.name), count(amount, &group.noun));
                    report.text(|| format!("\ngroup {name}: {amount} {state}\n"));
                }
            }
            group.findings.iter().for_each(|finding| report.finding(manifest, finding));
        }
        planned.findings.iter().for_each(|located| report.fault(manifest, located));

        self.findings.extend_from_slice(&planned.findings);
        report.entry(manifest, self.judgement, &self.findings)?;
        let mut entries = self.later_entries.into_inner().context(CANNOT_SPOOL)?;
        entries.rewind().context(CANNOT_SPOOL)?;
        for entry in BufReader::new(entries).lines() {
            report.console.print(",\n");
            report.console.print(&entry.context(CANNOT_SPOOL)?);
        }
        Ok(())
    }
}
