use std::collections::BTreeSet;

use slicegate_kit::{Decision, Finding, Severity};

use crate::workload::Group;

/// The findings on one resource, each with what makes it the same fault after an update.
#[derive(Default)]
pub struct Report {
    findings: Vec<(Identity, Finding)>,
    group_name: String,
    group_path: String,
    pub has_tpu_group: bool,
}

/// A group's name and its fault. Neither the group's place nor its size is part of it.
type Identity = (String, String);

impl Report {
    /// The findings from here on are about this group.
    pub fn enter(&mut self, group: &Group) {
        self.group_name.clone_from(&group.name);
        self.group_path = group.path.to_string();
    }

    /// The findings from here on are about the whole workload.
    pub fn leave(&mut self) {
        self.group_name.clear();
        self.group_path.clear();
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.add(finding));
    }

    pub fn add(&mut self, finding: Finding) {
        self.add_as(&finding.problem.replace(&self.group_path, ""), finding);
    }

    /// For a fault whose wording changes as the group is scaled, moved or defaulted.
    pub fn add_as(&mut self, fault: &str, finding: Finding) {
        self.findings.push(((self.group_name.clone(), fault.into()), finding));
    }

    /// Records an error and goes on, so that every finding is reported at once.
    pub fn take<T>(&mut self, result: Result<T, Finding>) -> Option<T> {
        result.map_err(|finding| self.add(finding)).ok()
    }

    /// Turns the errors that the old object had too into warnings, so that it can still be scaled,
    /// suspended and deleted.
    pub fn forgive(&mut self, old: &Self) {
        let errors = old.findings.iter().filter(|(_, finding)| finding.severity == Severity::Error);
        let known: BTreeSet<&Identity> = errors.map(|(identity, _)| identity).collect();
        for (_, finding) in
            self.findings.iter_mut().filter(|(identity, _)| known.contains(identity))
        {
            finding.severity = Severity::Warning;
        }
    }

    pub fn forgive_all(&mut self) {
        for (_, finding) in &mut self.findings {
            finding.severity = Severity::Warning;
        }
    }

    /// `skipped` says why an object with no TPU group and no finding was not looked at.
    pub fn into_decision(self, skipped: &str) -> Decision {
        if self.findings.is_empty() && !self.has_tpu_group {
            return Decision::skip(skipped);
        }
        Decision::allow().with_findings(self.findings.into_iter().map(|(_, finding)| finding))
    }
}
