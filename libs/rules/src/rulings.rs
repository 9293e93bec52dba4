//! What the rules found in one workload.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use slicegate_kit::{Code, FieldPath, Finding, Severity};
use slicegate_workloads::Group;

use crate::subject::Subject;

#[derive(Debug, Default)]
pub struct Rulings {
    all: Vec<Ruling>,
    /// Whether there was anything to look at.
    pub(crate) has_chips: bool,
    pub(crate) is_suspended: bool,
    /// The node selector of each group. Only an update needs them.
    pub(crate) selectors: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Ruling {
    pub finding: Finding,
    /// The name of the group that it is about. `None` for the whole workload.
    pub group: Option<String>,
    group_path: FieldPath,
    mark: Mark,
}

/// What makes it the same fault after an update, beside its code and its group's name. Neither the
/// group's place nor its number of slices is part of that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Unset,
    /// Its place within the group, and what the object has there.
    Field(String, String),
    Numbers(u32, u32),
}

impl Rulings {
    pub(crate) fn add(&mut self, group: &Group, finding: Finding) {
        self.push(Some(group), Mark::Unset, finding);
    }

    pub(crate) fn extend(&mut self, group: &Group, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.add(group, finding));
    }

    /// For a fault that stays the same one for as long as these two numbers do.
    pub(crate) fn add_by_numbers(&mut self, group: &Group, (a, b): (u32, u32), finding: Finding) {
        self.push(Some(group), Mark::Numbers(a, b), finding);
    }

    pub(crate) fn add_to_workload(&mut self, finding: Finding) {
        self.push(None, Mark::Unset, finding);
    }

    fn push(&mut self, group: Option<&Group>, mark: Mark, finding: Finding) {
        let group_path = group.map(|group| group.path.clone()).unwrap_or_default();
        self.all.push(Ruling {
            finding,
            group: group.map(|group| group.name.clone()),
            group_path,
            mark,
        });
    }

    /// Puts them in the order of the groups, and notes what an update is compared by.
    pub(crate) fn finish(mut self, subject: &Subject) -> Self {
        let workload = subject.workload;
        (self.has_chips, self.is_suspended) = (subject.has_chips(), workload.is_suspended);
        if self.all.len() > 1 {
            let places: BTreeMap<_, _> =
                workload.groups.iter().map(|group| &group.path).zip(0..).collect();
            self.all.sort_by_key(|ruling| {
                places.get(&ruling.group_path).copied().unwrap_or(usize::MAX)
            });
        }
        if subject.around.old.is_some() {
            let selector = |group: &Group| group.template.pod["spec"]["nodeSelector"].clone();
            self.selectors = workload.groups.iter().map(selector).collect();
            for ruling in self.all.iter_mut().filter(|ruling| ruling.mark == Mark::Unset) {
                ruling.mark = ruling.field_mark(workload.object);
            }
        }
        self
    }

    /// Adds those of a part of the workload.
    pub(crate) fn append(&mut self, part: Self, locate: impl Fn(Finding) -> Finding) {
        self.all
            .extend(part.all.into_iter().map(|it| Ruling { finding: locate(it.finding), ..it }));
        self.has_chips |= part.has_chips;
        self.is_suspended |= part.is_suspended;
        self.selectors.extend(part.selectors);
    }

    /// Adds those of another look at the same workload whose group has no such finding yet.
    pub(crate) fn add_new(&mut self, other: Self, reword: impl Fn(Finding) -> Finding) {
        let known: BTreeSet<_> =
            self.all.iter().map(|it| (it.finding.code.clone(), it.group_path.clone())).collect();
        let new = other
            .all
            .into_iter()
            .filter(|it| !known.contains(&(it.finding.code.clone(), it.group_path.clone())));
        self.all.extend(new.map(|it| Ruling { finding: reword(it.finding), ..it }));
    }

    pub(crate) fn withdraw(&mut self, group: &Group, code: &Code) {
        self.all.retain(|it| it.group_path != group.path || it.finding.code.as_ref() != Some(code));
    }

    pub(crate) fn denies(&self) -> bool {
        self.all.iter().any(|ruling| ruling.finding.severity == Severity::Error)
    }

    /// Turns the errors that the old object had too into warnings, so that it can still be scaled,
    /// suspended and deleted.
    pub(crate) fn forgive(&mut self, old: &Self) {
        // Kueue gives a suspended workload its flavor's selectors, and takes them back on eviction.
        // It could not act on a denial.
        let is_being_placed =
            (old.is_suspended || self.is_suspended) && old.selectors != self.selectors;
        let errors = old.all.iter().filter(|ruling| ruling.finding.severity == Severity::Error);
        let known: BTreeSet<_> = errors.map(Ruling::identity).collect();
        for ruling in self.all.iter_mut().filter(|it| it.finding.severity == Severity::Error) {
            if is_being_placed || known.contains(&ruling.identity()) {
                ruling.finding.severity = Severity::Warning;
            }
        }
    }

    pub fn into_vec(self) -> Vec<Ruling> {
        self.all
    }
}

impl Ruling {
    fn identity(&self) -> (Option<Code>, Option<String>, Mark) {
        (self.finding.code.clone(), self.group.clone(), self.mark.clone())
    }

    fn field_mark(&self, object: &Value) -> Mark {
        let path = &self.finding.path;
        let shared =
            path.segments().zip(self.group_path.segments()).take_while(|(a, b)| a == b).count();
        let place = path.pointer().split('/').skip(1 + shared).collect::<Vec<_>>().join("/");
        let value =
            object.pointer(path.pointer()).filter(|value| !value.is_object() && !value.is_array());
        Mark::Field(place, value.map(Value::to_string).unwrap_or_default())
    }
}

/// Of an object that could not be read at all, or that is no workload.
impl From<Option<Finding>> for Rulings {
    fn from(fault: Option<Finding>) -> Self {
        let mut rulings = Self::default();
        fault.into_iter().for_each(|fault| rulings.add_to_workload(fault));
        rulings
    }
}
