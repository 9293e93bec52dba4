//! One manifest, admitted and planned.

use std::collections::BTreeMap;
use std::ops::Range;

use futures::executor::block_on;
use serde::Deserialize;
use serde_json::{Value, json};
use slicegate_kit::FieldPath;
use slicegate_manifests::{Manifest, ReadError, Source};
use slicegate_pipeline::{
    Admitter, Entry, Expansion, Judgement, Located, Made, PlanObserver, Planned, is_planned,
};
use slicegate_workloads::Expected;

use crate::PlaygroundError;
use crate::archive::{Archive, Archived};
use crate::linked::{self, LinkedPolicy};
use crate::report::{PageReport, Remark, ResourceRow};

/// KubeRay sets them from version 1.6, and `slicegate plan` does by default.
const INDEX_LABELS: bool = true;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SessionOptions {
    source: Option<String>,
    settings: BTreeMap<String, Value>,
    /// The objects of a dump within the manifest are context, and are not judged.
    dump_is_context: bool,
}

/// Objects are numbered in one sequence: each of the manifest, then those planned from it.
#[derive(Default)]
pub struct PlanSession {
    archive: Archive,
    /// The IDs of each workload and of what was planned from it.
    plans: Vec<Range<usize>>,
    report: PageReport,
    source: Option<Source>,
    /// By the ID of each object of the manifest, its position there.
    positions: BTreeMap<usize, usize>,
}

impl PlanSession {
    /// `context` is a cluster, as for `slicegate plan --context`. A fault in the manifest is no
    /// error, and goes into the report.
    pub fn new(
        manifest: Vec<u8>,
        context: Option<Vec<u8>>,
        options: SessionOptions,
    ) -> Result<Self, PlaygroundError> {
        let objects = Default::default();
        let admitter = Admitter::new(linked::chain(&options.settings, &objects)?, objects, ());
        let mut session = Self::default();
        if let Some(context) = context {
            session.report.cluster.get_or_insert_default();
            let context = Source::decode("cluster", context).map_err(PlaygroundError::Context)?;
            for manifest in context.manifests() {
                session.remember(&admitter, manifest.map_err(PlaygroundError::Context)?.object);
            }
        }
        match Source::decode(options.source.as_deref().unwrap_or("manifest"), manifest) {
            Ok(source) => {
                let existing = if options.dump_is_context {
                    slicegate_pipeline::existing(&source)
                } else {
                    Vec::new()
                };
                session.add_all(&admitter, &source, &existing);
                session.source = Some(source);
            }
            Err(error) => session.report.findings.push(error.into()),
        }
        Ok(session)
    }

    pub fn report(&self) -> &PageReport {
        &self.report
    }

    /// The items of `slicegate plan -o json`, as JSON.
    pub fn entries(&self) -> Vec<String> {
        let ids = self.plans.iter().cloned().flatten();
        ids.filter_map(|id| self.judge(id, |judgement| judgement.entry.to_string())).collect()
    }

    /// Calls `read` with what became of an object or a pod, if there is one of that number.
    pub fn judge<T>(&self, id: usize, read: impl FnOnce(&Archived) -> T) -> Option<T> {
        self.archive.get(id).as_ref().map(read)
    }

    /// The text with one finding mended, by its index in the report.
    pub fn mend(&self, finding: usize) -> Result<String, PlaygroundError> {
        let apply = || {
            let remark = self.report.findings.get(finding)?;
            let position = *self.positions.get(&remark.resource?)?;
            let manifest = self.source.as_ref()?.manifests().flatten().nth(position)?;
            Some(remark.mend.as_ref()?.apply(&manifest))
        };
        apply().ok_or(PlaygroundError::NoMend(finding))?
    }

    fn remember(&mut self, admitter: &Admitter<LinkedPolicy>, object: Value) {
        let size = self.report.cluster.get_or_insert_default();
        size.objects += 1;
        size.nodes += usize::from(object["kind"] == "Node");
        admitter.remember(object);
    }

    /// `existing` marks the objects that are only context. They come first, wherever they stand.
    fn add_all(&mut self, admitter: &Admitter<LinkedPolicy>, source: &Source, existing: &[bool]) {
        for (exists, manifest) in existing.iter().zip(source.manifests().flatten()) {
            if *exists {
                self.remember(admitter, manifest.object);
            }
        }
        admitter.foresee(source);
        let mut next_position = 0;
        for manifest in source.manifests() {
            let added = manifest.and_then(|manifest| {
                let position = next_position;
                next_position += 1;
                if existing.get(position) == Some(&true) {
                    return Ok(());
                }
                self.positions.insert(self.archive.len(), position);
                block_on(self.add(admitter, &manifest))
            });
            self.report.findings.extend(added.err().map(Remark::from));
        }
    }

    async fn add(
        &mut self,
        admitter: &Admitter<LinkedPolicy>,
        manifest: &Manifest<'_>,
    ) -> Result<(), ReadError> {
        let (id, judgement) = (self.archive.len(), admitter.admit(manifest).await?);
        let is_workload = is_planned(&manifest.object);
        // To `slicegate plan`, all but workloads exist, be they right or wrong.
        if !is_workload && !judgement.outcome.allowed() {
            admitter.remember(manifest.object.clone());
        }
        let mut archivist = Archivist { archive: &mut self.archive, manifest, id };
        let expansion = admitter.plan(&judgement, INDEX_LABELS, &mut archivist).await;
        let unplanned = |error| manifest.error(&FieldPath::default(), format!("{error:#}."));
        let planned = match expansion.map_err(unplanned)? {
            Expansion::Planned(planned) => planned,
            Expansion::Nothing => Planned::default(),
            Expansion::Refused(finding) => {
                let source = finding.path.clone();
                Planned { notes: vec![Located::new(None, finding, source)], ..Planned::default() }
            }
        };
        let mut findings = Located::joined(Located::of_reader(manifest), &judgement);
        findings.extend_from_slice(&planned.findings);
        self.archive.put(id, archived(manifest, &judgement, &findings, None));
        self.plans.extend(is_workload.then(|| id..self.archive.len()));

        let of_groups = planned.groups.iter().flat_map(|group| &group.findings);
        let all = findings.iter().chain(&planned.notes).chain(of_groups);
        let mending = admitter.mending(&manifest.object).await;
        self.report
            .findings
            .extend(all.map(|located| Remark::new(id, manifest, &mending, located)));
        self.report.resources.push(ResourceRow::new(id, &judgement, planned));
        Ok(())
    }
}

/// Files the objects that are planned from the workload with this `id`.
struct Archivist<'a> {
    archive: &'a mut Archive,
    manifest: &'a Manifest<'a>,
    id: usize,
}

impl PlanObserver for Archivist<'_> {
    fn add(&mut self, made: &Made) -> anyhow::Result<()> {
        let kept = archived(self.manifest, made.judgement, made.findings, made.expected);
        self.archive.put(self.id + made.number, kept);
        Ok(())
    }
}

fn archived(
    manifest: &Manifest,
    judgement: &Judgement,
    findings: &[Located],
    expected: Option<&Expected>,
) -> Archived {
    Archived {
        original: judgement.original().clone(),
        entry: json!(Entry::new(manifest, judgement, findings).expecting(expected)),
    }
}

#[test]
fn an_example_is_planned_with_no_settings() {
    let manifest = include_bytes!("../../examples/ray-cluster.yaml");
    let session = PlanSession::new(manifest.into(), None, SessionOptions::default()).unwrap();
    assert_eq!((session.entries().len(), session.report.findings.len()), (5, 0));
}
