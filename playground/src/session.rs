//! One manifest, admitted and planned.

use std::collections::BTreeMap;
use std::ops::Range;

use futures::executor::block_on;
use serde::Deserialize;
use serde_json::{Value, json};
use slicegate_kit::{FieldPath, Finding};
use slicegate_manifests::{Manifest, ReadError, Source};
use slicegate_pipeline::{Admitter, Entry, Located, Made, Planned, is_planned};
use slicegate_workloads::Expected;

use crate::archive::{Archive, Judgement};
use crate::linked::{self, Linked};
use crate::report::{Remark, Report, Resource};
use crate::store::Objects;

/// KubeRay sets them from version 1.6, and `slicegate plan` does by default.
const INDEX_LABELS: bool = true;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    source: Option<String>,
    settings: BTreeMap<String, Value>,
}

/// Objects are numbered in one sequence: each of the manifest, then those planned from it.
#[derive(Default)]
pub struct Session {
    archive: Archive,
    /// The IDs of each workload and of what was planned from it.
    plans: Vec<Range<usize>>,
    report: Report,
    source: Option<Source>,
    /// By the ID of each object of the manifest, its position there.
    positions: BTreeMap<usize, usize>,
}

type Pipeline = Admitter<Linked, Objects>;

impl Session {
    /// An error is one of the options. A fault in the manifest goes into the report.
    pub fn new(manifest: Vec<u8>, options: Options) -> Result<Self, String> {
        let store = Objects::default();
        let chain = linked::chain(options.settings, &store)?;
        let pipeline = Pipeline { chain, store, namespace: None };
        let mut session = Self::default();
        match Source::decode(options.source.as_deref().unwrap_or("manifest"), manifest) {
            Ok(source) => {
                let mut positions = 0..;
                for manifest in source.manifests() {
                    let added = manifest.and_then(|manifest| {
                        session
                            .positions
                            .extend(positions.next().map(|at| (session.archive.len(), at)));
                        block_on(session.add(&pipeline, manifest))
                    });
                    session.report.findings.extend(added.err().map(Remark::from));
                }
                session.source = Some(source);
            }
            Err(error) => session.report.findings.push(error.into()),
        }
        Ok(session)
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The items of `slicegate plan -o json`, as JSON.
    pub fn entries(&self) -> Vec<String> {
        let ids = self.plans.iter().cloned().flatten();
        ids.filter_map(|id| self.judge(id, |judgement| judgement.entry.to_string())).collect()
    }

    /// Calls `read` with what became of an object or a pod, if there is one of that number.
    pub fn judge<T>(&self, id: usize, read: impl FnOnce(&Judgement) -> T) -> Option<T> {
        self.archive.get(id).as_ref().map(read)
    }

    /// The text with one finding mended, by its index in the report.
    pub fn mend(&self, finding: usize) -> Result<String, String> {
        let apply = || {
            let remark = self.report.findings.get(finding)?;
            let position = *self.positions.get(&remark.resource?)?;
            Some(remark.mend.as_ref()?.apply(self.source.as_ref()?, position))
        };
        apply().unwrap_or_else(|| Err(format!("Finding {finding} has no mend.")))
    }

    async fn add(&mut self, pipeline: &Pipeline, manifest: Manifest<'_>) -> Result<(), ReadError> {
        let (id, judgement) = (self.archive.len(), pipeline.admit(&manifest).await?);
        let is_planned = is_planned(&manifest.object);
        let planned = match is_planned && judgement.outcome.allowed() && judgement.gap.is_none() {
            true => self.plan(pipeline, &manifest, judgement.object(), id).await?,
            false => Planned::default(),
        };
        let mut findings = Located::joined(Located::of_reader(&manifest), &judgement);
        findings.extend_from_slice(&planned.findings);
        self.archive.put(id, archived(pipeline, &manifest, &judgement, &findings, None));
        self.plans.extend(is_planned.then(|| id..self.archive.len()));

        let of_groups = planned.groups.iter().flat_map(|group| &group.findings);
        let all = findings.iter().chain(&planned.notes).chain(of_groups);
        self.report.findings.extend(all.map(|located| Remark::new(id, &manifest, located)));
        self.report.resources.push(Resource::new(id, &judgement, planned));
        Ok(())
    }

    async fn plan(
        &mut self,
        pipeline: &Pipeline,
        manifest: &Manifest<'_>,
        object: &Value,
        id: usize,
    ) -> Result<Planned, ReadError> {
        let plan = match pipeline.expand(object, INDEX_LABELS).await {
            Ok(plan) => plan.unwrap_or_default(),
            Err(finding) => {
                let source = finding.path.clone();
                let notes = vec![Located::new(None, finding, source)];
                return Ok(Planned { notes, ..Planned::default() });
            }
        };
        let keep = |Made { number, judgement, findings, expected }: Made| {
            let kept = archived(pipeline, manifest, judgement, findings, expected);
            self.archive.put(id + number, kept);
            Ok(())
        };
        let mut planned = pipeline
            .plan(plan, INDEX_LABELS, keep)
            .await
            .map_err(|error| manifest.error(&FieldPath::default(), format!("{error:#}.")))?;
        planned.check_room(&pipeline.store.capacity.borrow(), object, pipeline.namespace());
        Ok(planned)
    }
}

fn archived(
    pipeline: &Pipeline,
    manifest: &Manifest,
    judgement: &slicegate_pipeline::Judgement,
    findings: &[Located],
    expected: Option<&Expected>,
) -> Judgement {
    let named = |(name, finding): (&std::sync::Arc<str>, &Finding)| {
        let policy = pipeline.chain.policies().iter().find(|policy| policy.name == &**name)?;
        Some((policy.name, finding.clone()))
    };
    Judgement {
        original: judgement.original.clone(),
        entry: json!(Entry::new(manifest, judgement, findings).expecting(expected)),
        findings: judgement.findings().filter_map(named).collect(),
    }
}
