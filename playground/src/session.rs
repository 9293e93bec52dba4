//! One manifest, admitted and planned.

use std::collections::BTreeMap;
use std::mem::take;

use serde::Deserialize;
use serde_json::{Value, json};
use slicegate_kit::Severity;
use slicegate_kit::context::MemoryContext;
use slicegate_kit::object::non_empty;
use slicegate_manifests::ray::{Plan, is_plannable};
use slicegate_manifests::{Counted, Manifest, Slices, Source, Tally, as_stored, display_name};

use crate::chain::{Chain, Judgement};
use crate::report::{Remark, Report, Resource};

const NAMESPACE: &str = "default";
/// KubeRay sets them from version 1.6, and `slicegate plan` does by default.
const INDEX_LABELS: bool = true;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    source: Option<String>,
    settings: BTreeMap<String, Value>,
}

/// Objects and pods are numbered in one sequence: each object, then its worker pods.
pub struct Session {
    source: String,
    chain: Chain,
    context: MemoryContext,
    objects: Vec<Object>,
    next_id: usize,
    report: Report,
}

struct Object {
    id: usize,
    judgement: Judgement,
    /// Its pods are not kept, as those of one large slice hold over 100 MiB of hostnames. Their
    /// index labels decide their slots, so admitting one again gives the same pod.
    plan: Option<Plan>,
}

impl Session {
    /// An error is one of the options. A fault in the manifest goes into the report.
    pub fn new(manifest: Vec<u8>, options: Options) -> Result<Self, String> {
        let mut session = Self {
            source: options.source.unwrap_or_else(|| "manifest".into()),
            chain: Chain::new(options.settings)?,
            context: MemoryContext::default(),
            objects: Vec::new(),
            next_id: 0,
            report: Report::default(),
        };
        match Source::decode(&session.source, manifest) {
            Ok(source) => source.manifests().for_each(|manifest| match manifest {
                Ok(manifest) => session.add(manifest),
                Err(error) => session.report.findings.push(error.into()),
            }),
            Err(error) => session.report.findings.push(error.into()),
        }
        Ok(session)
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The items of `slicegate plan -o json`, as JSON.
    pub fn entries(&self) -> Vec<String> {
        let mut entries = Vec::new();
        for object in self.objects.iter().filter(|each| is_plannable(&each.judgement.original)) {
            entries.push(self.entry(&object.judgement));
            let pods = object.plan.iter().flat_map(|plan| plan.pods(INDEX_LABELS));
            entries
                .extend(pods.map(|pod| self.entry(&self.chain.admit(pod.object, &self.context))));
        }
        entries
    }

    /// Calls `read` with what became of an object or a pod, if there is one of that number.
    pub fn judge<T>(&self, id: usize, read: impl FnOnce(&Judgement) -> T) -> Option<T> {
        let object = self.objects.iter().rfind(|object| object.id <= id)?;
        let Some(index) = (id - object.id).checked_sub(1) else {
            return Some(read(&object.judgement));
        };
        let pod = object.plan.as_ref()?.pods(INDEX_LABELS).nth(index)?;
        Some(read(&self.chain.admit(pod.object, &self.context)))
    }

    fn entry(&self, judgement: &Judgement) -> String {
        let object = judgement.object();
        let entry = json!({
            "source": self.source,
            "kind": object["kind"],
            "namespace": non_empty(&object["metadata"]["namespace"]).unwrap_or(NAMESPACE),
            "name": display_name(object),
            "allowed": judgement.allowed(),
            "message": judgement.message(),
            "warnings": judgement.warnings(),
            "object": object,
        });
        entry.to_string()
    }

    fn add(&mut self, mut manifest: Manifest) {
        let judgement = self.chain.admit(take(&mut manifest.object), &self.context);
        let findings = &mut self.report.findings;
        findings.extend(take(&mut manifest.warnings).into_iter().map(Remark::from));
        for (policy, finding) in judgement.findings() {
            findings.push(Remark::new(Some(policy), finding, manifest.locate(&finding.path)));
        }
        let (id, object) = (self.next_id, judgement.object());
        self.next_id += 1;
        let mut resource = Resource {
            id,
            kind: object["kind"].as_str().unwrap_or_default().into(),
            name: display_name(object).into(),
            checked: judgement.checked(),
            allowed: judgement.allowed(),
            changed: *object != judgement.original,
            ..Resource::default()
        };
        let mut plan = None;
        if resource.allowed {
            self.remember(as_stored(object.clone(), NAMESPACE, id as u64));
            plan = Plan::new(object, NAMESPACE).unwrap_or_else(|finding| {
                let place = manifest.locate(&finding.path);
                self.report.findings.push(Remark::new(None, &finding, place));
                None
            });
        }
        if let Some(plan) = &plan {
            self.add_pods(plan, &manifest, &mut resource);
        }
        self.report.resources.push(resource);
        self.objects.push(Object { id, judgement, plan });
    }

    fn add_pods(&mut self, plan: &Plan, manifest: &Manifest, resource: &mut Resource) {
        plan.context().into_iter().for_each(|object| self.remember(object));
        let findings = &mut self.report.findings;
        let notes = plan.notes().iter();
        findings.extend(notes.map(|note| Remark::new(None, note, manifest.locate(&note.path))));
        let mut slices = Slices::default();
        let mut tallies: Vec<_> = plan.groups().iter().map(|_| Tally::default()).collect();
        for pod in plan.pods(INDEX_LABELS) {
            let judgement = self.chain.admit(pod.object, &self.context);
            if !judgement.allowed() {
                resource.denied_pods += 1;
            } else if !slices.add(self.next_id, judgement.object()) {
                resource.other_pods += 1;
            }
            self.next_id += 1;
            let told = judgement.findings().filter(|(_, each)| each.severity != Severity::Note);
            tallies[pod.group].add_pod(told);
        }
        for (group, tally) in plan.groups().iter().zip(tallies) {
            for Counted { policy, finding, pods } in tally.into_vec() {
                let place = manifest.locate(&group.source_path(&finding.path));
                let mut remark = Remark::new(Some(policy), &finding, place);
                remark.pods = pods;
                findings.push(remark);
            }
        }
        resource.slices = slices.into_vec();
    }

    /// A later object replaces an earlier one of its name.
    fn remember(&mut self, object: Value) {
        let is_same = |other: &Value| {
            ["name", "namespace"]
                .iter()
                .all(|key| other["metadata"][key] == object["metadata"][key])
                && ["apiVersion", "kind"].iter().all(|key| other[key] == object[key])
        };
        self.context.objects.retain(|other| !is_same(other));
        self.context.objects.push(object);
    }
}
