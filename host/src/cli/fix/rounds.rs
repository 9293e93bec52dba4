//! Mends one file in memory. One mend can bring another fault to light, as a topology that is
//! spelled right does a host count, so the file is checked again until nothing is left to mend.

use slicegate_kit::{Finding, Mend, Severity};
use slicegate_manifests::{EditError, Editor, FieldChange, Manifest, ReadError, Source};
use slicegate_pipeline::{DropsWork, Located, Resize};
use slicegate_workloads::display_name;

use crate::cli::check::Check;
use crate::cli::survey::{Standing, Surveyed};

/// Mends that undo each other must not go on for ever.
const MAX_ROUNDS: usize = 8;

/// Weighing a mend reads its whole object. Past this many, they are weighed as one.
const MAX_WEIGHED_APART: usize = 64;

pub struct Mended {
    pub finding: Finding,
    pub changes: Vec<FieldChange>,
    /// A sentence with the workload's totals before and after.
    pub resized: Option<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
enum NotMended {
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(transparent)]
    DropsWork(#[from] DropsWork),
    #[error("The workload would go {0}. `slicegate fix --resize` makes that change.")]
    Resizes(Resize),
    #[error("The mends keep undoing each other.")]
    Endless,
}

pub struct MendedFile {
    pub name: String,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub done: Vec<Mended>,
}

pub struct Mender {
    pub check: Check,
    pub skip_other_yaml: bool,
    pub resize: bool,
}

/// An object with its findings, or why it has none.
type Checked<'a> = Result<(Manifest<'a>, Vec<Located>), ReadError>;

impl Mender {
    /// What cannot be mended goes to the report.
    pub async fn file(&mut self, mut subject: Surveyed) -> Result<MendedFile, ReadError> {
        let name = subject.source().name().to_owned();
        let old = subject
            .piped_bytes
            .take()
            .map_or_else(|| subject.input.file.read(None).map(|(_, bytes)| bytes), Ok)?;
        let mut bytes = old.clone();
        subject.input.source = Source::decode(&name, &*bytes)?;
        let mut done = Vec::new();
        for round in 0.. {
            let mut checked = self.examine(&subject).await;
            let (editor, mended) = self.plan(subject.source(), &mut checked).await;
            let result = match round {
                _ if mended.is_empty() => Err(None),
                MAX_ROUNDS => Err(Some(NotMended::Endless)),
                _ => editor.apply(&bytes).map_err(|error| Some(error.into())),
            };
            match result {
                Ok(new) => bytes = new,
                Err(refusal) => {
                    self.report_rest(subject.source(), checked, refusal);
                    break;
                }
            }
            done.extend(mended);
            drop(checked);
            drop(editor);
            subject.input.source = Source::decode(&name, &*bytes)?;
        }
        Ok(MendedFile { name, old, new: bytes, done })
    }

    /// Only the objects with findings are kept.
    async fn examine<'a>(&mut self, subject: &'a Surveyed) -> Vec<Checked<'a>> {
        let mut checked = Vec::new();
        for manifest in subject.manifests(self.skip_other_yaml) {
            let result = self.findings(subject, manifest).await;
            self.check.report.saw_object();
            if !result.as_ref().is_ok_and(|(_, findings)| findings.is_empty()) {
                checked.push(result);
            }
        }
        checked
    }

    async fn findings<'a>(
        &self,
        subject: &Surveyed,
        manifest: Result<Manifest<'a>, ReadError>,
    ) -> Checked<'a> {
        let manifest = manifest?;
        let is_wanted = self.check.is_wanted(subject, &manifest.object).await;
        if !is_wanted && (subject.standing == Standing::Part || !self.check.has_general_policies())
        {
            return Ok((manifest, Vec::new()));
        }
        let mut judgement = self.check.admitter.admit(&manifest).await?;
        let mut doubts = Located::of_reader(&manifest);
        if !is_wanted {
            self.check.hush(&mut judgement);
            doubts.clear();
        }
        let mut findings = Located::joined(doubts, &judgement);
        findings.retain(|Located { finding, .. }| {
            finding.severity != Severity::Note && !self.check.report.ignores(finding)
        });
        Ok((manifest, findings))
    }

    /// A finding whose mend is not made gets the reason as its remark.
    async fn plan<'a>(
        &self,
        source: &'a Source,
        checked: &mut [Checked<'_>],
    ) -> (Editor<'a>, Vec<Mended>) {
        let (mut editor, mut mended) = (Editor::new(source), Vec::new());
        for (manifest, findings) in checked.iter_mut().flatten() {
            let mut mending = self.check.admitter.mending(&manifest.object).await;
            let mends: Vec<_> = findings.iter().filter_map(Located::mend).collect();
            let together =
                (mends.len() > MAX_WEIGHED_APART).then(|| mending.weigh(&merged(manifest, &mends)));
            for located in findings {
                let Some(mend) = located.mend() else { continue };
                let weight = together.clone().unwrap_or_else(|| mending.weigh(&mend));
                let made = weight.map_err(NotMended::from).and_then(|resize| match resize {
                    Some(resize) if !self.resize => {
                        Editor::new(source).mend(manifest, &mend)?;
                        Err(NotMended::Resizes(resize))
                    }
                    _ => Ok((editor.mend(manifest, &mend)?, resize)),
                });
                match made {
                    Ok((changes, _)) if changes.is_empty() => {}
                    Ok((changes, resize)) => {
                        mending.accept(&mend);
                        let kind = manifest.object["kind"].as_str().unwrap_or_default();
                        let name = display_name(&manifest.object);
                        let resized = resize.map(|resize| format!("{kind} {name} goes {resize}."));
                        mended.push(Mended { finding: located.finding.clone(), changes, resized });
                    }
                    Err(why) => located.remark = Some(format!("Not mended. {why}")),
                }
            }
        }
        (editor, mended)
    }

    /// `refusal` is why the mends of the last round were not made.
    fn report_rest(&mut self, source: &Source, checked: Vec<Checked>, refusal: Option<NotMended>) {
        for result in checked {
            let Some((manifest, findings)) = self.check.report.readable(result, Some(source))
            else {
                continue;
            };
            for mut located in findings {
                let why = located.mend().and(refusal.as_ref());
                located.remark = located.remark.or(why.map(|why| format!("Not mended. {why}")));
                self.check.report.fault(&manifest, &located);
            }
        }
    }
}

/// Those of the mends that can be written, as one.
fn merged(manifest: &Manifest, mends: &[Mend]) -> Mend {
    let mut editor = Editor::new(manifest.source());
    let changes = mends.iter().flat_map(|mend| editor.mend(manifest, mend)).flatten();
    Mend::Set { values: changes.map(|change| (change.path, change.new)).collect(), effect: None }
}
