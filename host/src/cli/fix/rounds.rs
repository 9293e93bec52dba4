//! Mends one file in memory. One mend can bring another fault to light, as a topology that is
//! spelled right does a host count, so the file is checked again until nothing is left to mend.

use slicegate_kit::{Finding, Mend, Severity};
use slicegate_manifests::{Change, Editor, Manifest, ReadError, Source};
use slicegate_pipeline::Located;

use crate::cli::admitter::Admitter;
use crate::cli::input::{Found, Input};
use crate::cli::report::Report;

/// Mends that undo each other must not go on for ever.
const MAX_ROUNDS: usize = 8;

pub struct Mended {
    pub finding: Finding,
    pub changes: Vec<Change>,
}

pub struct File {
    pub name: String,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub done: Vec<Mended>,
}

pub struct Mender {
    pub admitter: Admitter,
    pub report: Report,
    pub skip_other_yaml: bool,
}

/// An object with its findings, or why it has none.
type Checked<'a> = Result<(Manifest<'a>, Vec<Located>), ReadError>;

impl Mender {
    /// What cannot be mended goes to the report.
    pub async fn file(
        &mut self,
        file: &Found,
        stdin_name: Option<&str>,
    ) -> Result<File, ReadError> {
        let (name, old) = file.read(stdin_name)?;
        let (mut input, mut bytes) = (file.decode(&name, old.clone())?, old.clone());
        let mut done = Vec::new();
        for round in 0.. {
            let checked = self.check(&input).await;
            let (editor, mended) = plan(&input.source, &checked);
            let result = match round {
                _ if mended.is_empty() => Err(None),
                MAX_ROUNDS => Err(Some("The mends keep undoing each other.".into())),
                _ => editor.apply(&bytes).map_err(Some),
            };
            match result {
                Ok(new) => bytes = new,
                Err(refusal) => {
                    self.report_rest(&input.source, checked, refusal);
                    break;
                }
            }
            done.extend(mended);
            drop(checked);
            drop(editor);
            input.source = Source::decode(&name, &*bytes)?;
        }
        Ok(File { name, old, new: bytes, done })
    }

    /// Only the objects with findings are kept.
    async fn check<'a>(&mut self, input: &'a Input) -> Vec<Checked<'a>> {
        let mut checked = Vec::new();
        for manifest in input.manifests(self.skip_other_yaml) {
            let result = self.findings(manifest).await;
            self.report.saw_object();
            if !result.as_ref().is_ok_and(|(_, findings)| findings.is_empty()) {
                checked.push(result);
            }
        }
        checked
    }

    async fn findings<'a>(&self, manifest: Result<Manifest<'a>, ReadError>) -> Checked<'a> {
        let manifest = manifest?;
        let judgement = self.admitter.admit(&manifest).await?;
        let mut findings = Located::joined(Located::of_reader(&manifest), &judgement);
        findings.retain(|Located { finding, .. }| {
            finding.severity != Severity::Note && !self.report.ignores(finding)
        });
        Ok((manifest, findings))
    }

    fn report_rest(&mut self, source: &Source, checked: Vec<Checked>, refusal: Option<String>) {
        for result in checked {
            let Some((manifest, findings)) = self.report.readable(result, Some(source)) else {
                continue;
            };
            for located in findings {
                let why = |mend: Mend| {
                    Editor::new(source).mend(&manifest, &mend).err().or(refusal.clone())
                };
                let remark = located.mend().and_then(why).map(|why| format!("Not mended. {why}"));
                self.report
                    .fault(&manifest, &Located { remark: remark.or(located.remark), ..located });
            }
        }
    }
}

fn plan<'a>(source: &'a Source, checked: &[Checked]) -> (Editor<'a>, Vec<Mended>) {
    let (mut editor, mut mended) = (Editor::new(source), Vec::new());
    for (manifest, findings) in checked.iter().flatten() {
        for located in findings {
            let changes = located.mend().and_then(|mend| editor.mend(manifest, &mend).ok());
            if let Some(changes) = changes.filter(|changes| !changes.is_empty()) {
                mended.push(Mended { finding: located.finding.clone(), changes });
            }
        }
    }
    (editor, mended)
}
