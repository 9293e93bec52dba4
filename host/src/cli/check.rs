//! What `run`, `plan` and `fix` share: it brings each file before the policies, in its context.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;
use slicegate_kit::Severity;
use slicegate_pipeline::context::SavedObjects;
use slicegate_pipeline::{Judgement, mentions_tpus};
use slicegate_workloads::{display_name, references, type_of};

use super::admitter::{Admitter, AdmitterArgs};
use super::gate::GateArgs;
use super::neighbours::Neighbours;
use super::project::Project;
use super::report::{Format, Report};
use super::survey::{Standing, Survey, Surveyed};
use crate::admission::Policy;

/// What they say of an object without TPUs counts only in a file that the user names.
const TPU_POLICIES: [&str; 6] =
    ["job-key", "ray-topology", "slice-selector", "tpu-limits", "tpu-pod", "workload-topology"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// With `lists_all`, objects without TPUs are reported too.
    Run {
        lists_all: bool,
    },
    Plan,
    /// Nothing is rendered, as only files can be mended.
    Fix,
}

pub struct Check {
    pub admitter: Admitter,
    pub report: Report,
    neighbours: Neighbours,
    /// As the flag or the project gives it. A chart may have its own.
    namespace: Option<String>,
    /// Policies that the user chose, and that are about other things than TPUs.
    general_policies: Vec<String>,
    /// The store as it was before the rendering that is being checked.
    saved: Option<SavedObjects>,
}

impl Check {
    /// Also gives the files to check, each with its number for [`Check::enter`].
    pub async fn open(
        paths: &[PathBuf],
        mut gate: GateArgs,
        mut flags: AdmitterArgs,
        format: Format,
        purpose: Purpose,
    ) -> Result<(Self, Vec<(usize, Surveyed)>)> {
        let mut project = Project::find(!gate.no_project)?;
        gate.adopt(&project);
        flags.adopt(&mut project);
        let has_chosen = flags.chooses_policies();
        let admitter = flags.load(&gate, purpose == Purpose::Plan).await?;
        let policies = admitter.chain.policies().iter().map(|each| &each.policy);
        let general = policies.filter(|policy| has_chosen && !is_about_tpus(policy));
        let mut check = Self {
            general_policies: general.map(|policy| policy.name().into()).collect(),
            namespace: admitter.namespace.clone(),
            report: Report::new(format, &gate),
            neighbours: Neighbours::default(),
            saved: None,
            admitter,
        };
        let is_fix = purpose == Purpose::Fix;
        let survey = Survey::of(paths, &gate, if is_fix { &[] } else { &project.render }, is_fix);
        for error in survey.errors {
            check.report.readable::<()>(Err(error), None);
        }
        if !is_fix {
            check.report.unrendered(&survey.unrendered, &project.root);
        }
        let wants_all = match purpose {
            Purpose::Run { lists_all } => lists_all || !check.general_policies.is_empty(),
            Purpose::Fix => !check.general_policies.is_empty(),
            Purpose::Plan => false,
        };
        // Other folders without a manifest are more likely a mistake.
        if paths.iter().any(|path| path.join(".git").exists()) {
            check.report.allow_nothing();
        }
        let found = survey.subjects.len();
        let subjects = check.foresee(survey.subjects, wants_all);
        check.report.pass_over_files(survey.other_files + (found - subjects.len()) as u64);
        Ok((check, subjects))
    }

    /// Reads the files for context, and keeps those that have something to check. One without TPUs
    /// is parsed only if its text shows that it may matter.
    fn foresee(&mut self, subjects: Vec<Surveyed>, wants_all: bool) -> Vec<(usize, Surveyed)> {
        let (all_read, read_for_tpus) = (self.kinds_read(true), self.kinds_read(false));
        let (own, others): (Vec<_>, Vec<_>) =
            subjects.into_iter().enumerate().partition(|(_, subject)| {
                matches!(subject.standing, Standing::Named | Standing::Relevant)
            });
        // Such as a runtime, by which a workload that does not speak of TPUs can get them.
        let mut referable = HashSet::new();
        for (index, subject) in &own {
            self.read(*index, subject, &all_read, |object| {
                let is_read =
                    object["kind"].as_str().is_some_and(|kind| read_for_tpus.contains(kind));
                if is_read && type_of(object).is_none() && mentions_tpus(object) {
                    referable.insert(display_name(object).to_owned());
                }
            });
        }
        let (has_work, mut kept) = (!own.is_empty(), own);
        for (index, subject) in others {
            let may_matter = || {
                subject.kinds().any(|kind| read_for_tpus.contains(kind) || kind.ends_with("List"))
                    || referable.iter().any(|name| subject.source().text().contains(name))
            };
            let mut is_kept = wants_all;
            if subject.standing == Standing::Unrelated && (wants_all || has_work && may_matter()) {
                self.read(index, &subject, &all_read, |object| {
                    is_kept |= !references(object, "").is_empty()
                });
            }
            kept.extend(is_kept.then_some((index, subject)));
        }
        kept.sort_by_key(|(index, _)| *index);
        self.admitter.namespace = self.namespace.clone();
        self.neighbours.settle(&self.admitter);
        kept
    }

    /// The kinds that the policies about TPUs read, or those that any does.
    fn kinds_read(&self, by_any: bool) -> HashSet<String> {
        let policies = self.admitter.chain.policies().iter().map(|each| &each.policy);
        let policies = policies.filter(|policy| by_any || is_about_tpus(policy));
        let resources =
            policies.flat_map(|policy| &policy.module().metadata().context_aware_resources);
        resources.map(|resource| resource.kind.clone()).collect()
    }

    fn read(
        &mut self,
        index: usize,
        subject: &Surveyed,
        kinds_read: &HashSet<String>,
        mut each: impl FnMut(&Value),
    ) {
        self.admitter.namespace = self.namespace_of(subject);
        for manifest in subject.source().manifests().flatten() {
            each(&manifest.object);
            // Nodes are of the cluster, and not of any overlay.
            let kind = manifest.object["kind"].as_str().filter(|kind| *kind != "Node");
            let is_read = kind.is_some_and(|kind| kinds_read.contains(kind));
            self.neighbours.add(index, subject, manifest.object, is_read, &self.admitter);
        }
    }

    fn namespace_of(&self, subject: &Surveyed) -> Option<String> {
        subject
            .rendering
            .as_ref()
            .and_then(|it| it.namespace.clone())
            .or_else(|| self.namespace.clone())
    }

    /// Comes before the objects of each file. The pods of one rendering are gone for the next.
    pub fn enter(&mut self, index: usize, subject: &Surveyed) {
        if let Some(saved) = self.saved.take() {
            self.admitter.objects.restore(saved);
        }
        self.admitter.namespace = self.namespace_of(subject);
        self.neighbours.show_to(index, subject, &self.admitter);
        self.saved = subject.rendering.as_ref().map(|_| self.admitter.objects.save());
        self.report.enter(subject.rendering.as_ref());
    }

    /// Whether all that is found in the object counts.
    pub async fn is_wanted(&self, subject: &Surveyed, object: &Value) -> bool {
        match subject.standing {
            Standing::Named => true,
            Standing::Part => false,
            Standing::Relevant | Standing::Unrelated => {
                mentions_tpus(object)
                    || self.admitter.referred(object).await.objects.iter().any(mentions_tpus)
            }
        }
    }

    pub fn has_general_policies(&self) -> bool {
        !self.general_policies.is_empty()
    }

    /// Of the findings on an object that is not wanted, keeps those that the user asked for.
    pub fn hush(&self, judgement: &mut Judgement) {
        judgement.gap = None;
        judgement.outcome.verdicts.retain(|verdict| {
            self.general_policies.iter().any(|name| **name == *verdict.policy)
                || verdict.findings.iter().all(|finding| finding.severity == Severity::Note)
        });
    }
}

fn is_about_tpus(policy: &Policy) -> bool {
    policy.module().metadata().about("title").is_some_and(|title| TPU_POLICIES.contains(&title))
}
