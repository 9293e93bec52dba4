//! Kinds that only make other workloads. Such a kind says what it makes, and which of its own
//! fields each part of that comes from. Reading, planning and every rule follow from that.

use std::borrow::Cow;

use serde_json::{Value, json};
use slicegate_kit::context::Get;
use slicegate_kit::object::non_empty;
use slicegate_kit::{Context, FieldPath, Finding, Mend};

use crate::codes::NO_PODS;
use crate::count::Count;
use crate::facts::Reference;
use crate::kind::{Kind, WorkloadType};
use crate::object::{Owner, notes};
use crate::plan::{Batch, Plan, PlanOptions};
use crate::workload::{Group, Template, Workload};

pub(crate) trait Wrapper {
    const TYPE: WorkloadType;

    fn references(_object: &Value, _namespace: &str) -> Vec<Get> {
        Vec::new()
    }

    fn parts(object: &Value, namespace: &str, context: &dyn Context) -> Result<Parts, Finding>;

    fn is_suspended(object: &Value) -> bool {
        object["spec"]["suspend"] == true
    }
}

pub enum Parts {
    Known(Vec<Part>),
    Unread(Reference),
}

/// One workload that the object makes.
#[derive(Clone)]
pub struct Part {
    pub(crate) object: Value,
    /// The first that covers a field counts.
    pub(crate) origins: Vec<Origin>,
    /// Its counts that are fields of the maker: each one's path in the part, and what it is there.
    pub(crate) counts: Vec<(FieldPath, Count)>,
    /// The most replicas that an autoscaler may give it.
    pub(crate) max_replicas: Option<Count>,
    pub(crate) read: for<'a> fn(&'a Value) -> Result<Workload<'a>, Finding>,
    /// The kind that a message names, where it says to change the workload.
    pub(crate) noun: &'static str,
}

/// Where the fields below `from` in a part come from.
#[derive(Clone)]
pub(crate) struct Origin {
    pub from: FieldPath,
    pub to: FieldPath,
    pub how: Derivation,
}

#[derive(Clone)]
pub(crate) enum Derivation {
    /// They are copies of those below `to`.
    Copied,
    /// They all follow from that one field. The sentence takes the place of a finding's fix.
    Computed { fix: Option<&'static str> },
    /// `to` names another object, which has them below `at`. The words go before a finding.
    Referred { at: FieldPath, preface: String },
}

impl Origin {
    pub fn new(from: &str, to: &str, how: Derivation) -> Self {
        Self { from: FieldPath::new(from), to: FieldPath::new(to), how }
    }

    /// What follows `from` in the path.
    fn rest<'a>(&self, path: &'a FieldPath) -> Option<&'a str> {
        let rest = path.pointer().strip_prefix(self.from.pointer())?;
        (rest.is_empty() || rest.starts_with('/')).then_some(rest)
    }
}

impl Part {
    /// An object of that type with the maker's name and an ending, or with its `generateName`.
    pub(crate) fn object_for(maker: &Value, kind: &WorkloadType, ending: &str) -> Value {
        let (_, name) = crate::identity::future_name(maker);
        let metadata = json!({"name": name + ending});
        json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata})
    }

    /// Its counts have the paths of the maker. For all other paths, see [`Self::locate`].
    pub fn workload(&self) -> Result<Workload<'_>, Finding> {
        let mut workload = (self.read)(&self.object)?;
        workload.noun = self.noun;
        for group in &mut workload.groups {
            let job =
                group.job.iter_mut().flat_map(|it| [&mut it.parallelism, &mut it.completions]);
            let led = group.led.iter_mut().flat_map(|it| [&mut it.replicas, &mut it.size]);
            for count in [&mut group.slices, &mut group.pods].into_iter().chain(job).chain(led) {
                if let Some((_, own)) = self.counts.iter().find(|(path, _)| *path == count.path) {
                    *count = own.clone().meaning(count.value);
                }
            }
        }
        Ok(workload)
    }

    fn origin<'a>(&self, path: &'a FieldPath) -> Option<(&Origin, &'a str)> {
        self.origins.iter().find_map(|origin| Some((origin, origin.rest(path)?)))
    }

    /// The maker's field that a field of the part comes from.
    pub fn source_path(&self, path: &FieldPath) -> FieldPath {
        if let Some((_, count)) = self.counts.iter().find(|(own, _)| own == path) {
            return count.path.clone();
        }
        match self.origin(path) {
            Some((Origin { to, how: Derivation::Copied, .. }, rest)) => to.join(rest),
            Some((origin, _)) => origin.to.clone(),
            None => path.clone(),
        }
    }

    /// A finding on the part, as one on its `maker`.
    pub fn locate(&self, maker: &Value, mut finding: Finding) -> Finding {
        let (path, origin) = (self.source_path(&finding.path), self.origin(&finding.path));
        let shown = match origin {
            Some((Origin { how: Derivation::Referred { at, .. }, .. }, rest)) => at.join(rest),
            _ => path.clone(),
        };
        finding.problem = finding.problem.replace(&finding.path.to_string(), &shown.to_string());
        match origin.map(|(origin, _)| &origin.how) {
            Some(Derivation::Referred { preface, .. }) => {
                finding.problem.insert_str(0, preface);
                finding.mend = None;
            }
            Some(Derivation::Computed { fix: Some(fix) }) => finding.fix = Some((*fix).into()),
            _ => {}
        }
        if let Some(Mend::Set { values, .. }) = finding.mend.as_deref_mut() {
            let is_elsewhere = |field: &FieldPath| {
                matches!(
                    self.origin(field),
                    Some((Origin { how: Derivation::Referred { .. }, .. }, _))
                )
            };
            let mut is_writable = !values.iter().any(|(field, _)| is_elsewhere(field));
            for (field, _) in values {
                *field = self.source_path(field);
                let map = field.pointer().rsplit_once('/').map_or("", |(map, _)| map);
                is_writable &= maker.pointer(map).is_some();
            }
            finding.mend = finding.mend.filter(|_| is_writable);
        }
        Finding { path, ..finding }
    }

    /// A group of the part, as one of its maker.
    fn adopt<'a>(&self, maker: &'a Value, group: Group) -> Group<'a> {
        let own = |template: &Template| Template {
            pod: Cow::Owned(template.pod.clone().into_owned()),
            path: self.source_path(&template.path),
        };
        let moved = |count: Count| Count { path: self.source_path(&count.path), ..count };
        let (template, path) = (own(&group.template), self.source_path(&group.path));
        let mut adopted = Group::single(
            group.noun,
            &group.name,
            &maker["spec"],
            template,
            moved(group.pods),
            path,
        );
        adopted.leader = group.leader.as_ref().map(own);
        (adopted.slices, adopted.max_slices) = (moved(group.slices), group.max_slices);
        if let Some(most) = &self.max_replicas {
            adopted.scale_to(most);
        }
        Group {
            ids: group.ids,
            exclusive: group.exclusive.map(|(label, path)| (label, self.source_path(&path))),
            exclusive_key: group.exclusive_key,
            takes_job_key: group.takes_job_key,
            job: group.job,
            names: group.names,
            ..adopted
        }
    }
}

impl Group<'_> {
    /// Lets an autoscaler raise its replicas.
    fn scale_to(&mut self, most: &Count) {
        if self.slices.key() == "replicas" {
            self.max_slices = Some(most.value);
        } else {
            // Its replicas are pods.
            self.max_slices = Some(most.value.div_ceil(self.pods.value.max(1)));
        }
        self.slice_bounds = vec![most.clone()];
    }
}

impl<W: Wrapper> Kind for W {
    const TYPES: &[WorkloadType] = &[W::TYPE];

    fn references(object: &Value, namespace: &str) -> Vec<Get> {
        <W as Wrapper>::references(object, namespace_of(object, namespace))
    }

    fn parts(
        object: &Value,
        namespace: &str,
        context: &dyn Context,
    ) -> Option<Result<Parts, Finding>> {
        Some(<W as Wrapper>::parts(object, namespace_of(object, namespace), context))
    }

    fn read<'a>(object: &'a Value, context: &dyn Context) -> Result<Workload<'a>, Finding> {
        let mut workload = Workload::new(&Self::TYPES[0], object, Vec::new());
        workload.is_suspended = W::is_suspended(object);
        match <W as Wrapper>::parts(object, namespace_of(object, "default"), context)? {
            Parts::Unread(reference) => workload.unread = Some(reference),
            Parts::Known(parts) => {
                for part in &parts {
                    let groups = part.workload().map_err(|it| part.locate(object, it))?.groups;
                    workload.groups.extend(groups.into_iter().map(|it| part.adopt(object, it)));
                }
            }
        }
        Ok(workload)
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        let owner = Owner::of(object, options.namespace)?;
        let parts = match <W as Wrapper>::parts(object, &owner.namespace, options.context)? {
            Parts::Known(parts) if parts.is_empty() => {
                return Ok(Plan { notes: notes(object, 0), ..Plan::default() });
            }
            Parts::Known(parts) => parts,
            Parts::Unread(Reference { noun, .. }) => {
                let note = format!(
                    "Its {noun} is not among the objects, so its pods are unknown. \
                     Add it to the input, or give it with --context."
                );
                return Ok(Plan { notes: vec![NO_PODS.note(note)], ..Plan::default() });
            }
        };
        let mut plan = Plan::default();
        let (_, stand_in) = crate::identity::future_name(object);
        for part in parts {
            let groups = part.workload().map_err(|it| part.locate(object, it))?.groups;
            let pods =
                groups.iter().map(|it| u64::from(it.slices.value) * u64::from(it.pods.value));
            let pods = pods.fold(0, u64::saturating_add);
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let (version, kind) = (text(&part.object["apiVersion"]), text(&part.object["kind"]));
            let name = text(&part.object["metadata"]["name"]).replacen(&stand_in, &owner.name, 1);
            let mut child = owner.make(&version, &kind, &part.object);
            child["metadata"]["name"] = name.as_str().into();
            plan.batches
                .push(Batch::of_one(&name, child, pods, move |path| part.source_path(path)));
        }
        Ok(plan)
    }
}

fn namespace_of<'a>(object: &'a Value, fallback: &'a str) -> &'a str {
    non_empty(&object["metadata"]["namespace"]).unwrap_or(fallback)
}

/// As Kubernetes merges: maps by key, and lists of named items by name. A null changes nothing.
pub(crate) fn merge(into: &mut Value, patch: &Value) {
    let is_named = |list: &[Value]| list.iter().all(|item| item["name"].is_string());
    match (&mut *into, patch) {
        (_, Value::Null) => {}
        (Value::Object(map), Value::Object(patch)) => {
            for (key, value) in patch.iter().filter(|(_, value)| !value.is_null()) {
                merge(map.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(list), Value::Array(patch)) if is_named(patch) => {
            for item in patch {
                match list.iter_mut().find(|known| known["name"] == item["name"]) {
                    Some(known) => merge(known, item),
                    None => list.push(item.clone()),
                }
            }
        }
        _ => *into = patch.clone(),
    }
}
