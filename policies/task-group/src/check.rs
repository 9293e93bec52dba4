//! Finds what would keep a group from ever starting.

use std::collections::BTreeMap;

use slicegate_kit::names::{is_dns_label, is_dns_subdomain};
use slicegate_kit::{FieldPath, Finding};

use crate::codes::{GROUP_DURATION, GROUP_INITIATOR, GROUP_QUORUM, PARTY_NAME, PARTY_PODS};
use crate::group::{Party, TaskResourceGroup};

/// Where a party's pods run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartyDomain {
    Local,
    /// In another cluster.
    Partner,
    /// Not known yet, or of no consequence.
    Unknown,
}

impl PartyDomain {
    /// What the group alone suggests: Kuscia lists partners as `outOfControlledParties`.
    pub(crate) fn presumed(party: &Party) -> Self {
        if party.controlled { Self::Local } else { Self::Partner }
    }
}

/// Every error and warning about the group.
pub fn check(group: &TaskResourceGroup, domain_of: impl Fn(&Party) -> PartyDomain) -> Vec<Finding> {
    let spec = FieldPath::new("/spec");
    let mut findings = Vec::from_iter(initiator(group, &spec));
    findings.extend(quorum(group, &spec));
    for ((field, default), stated) in group.durations() {
        if let Some(seconds @ ..0) = stated {
            let path = spec.key(field);
            findings.push(
                GROUP_DURATION
                    .error(&path, format!("{path} is {seconds}, but must be at least 1."))
                    .with_fix(format!("Raise it, or remove it to get {default}.")),
            );
        }
    }
    for party in &group.parties {
        findings.extend(names(party));
        findings.extend(minimum(party, domain_of(party)));
    }
    findings.extend(shared_resources(group));
    findings.extend(shared_pods(group));
    findings
}

fn initiator(group: &TaskResourceGroup, spec: &FieldPath) -> Option<Finding> {
    let path = spec.key("initiator");
    let finding = match group.initiator.as_str() {
        "" => GROUP_INITIATOR.error(&path, format!("{path} is not set.")),
        name if group.parties.iter().any(|party| party.domain == name) => return None,
        // Kuscia allows it, but a misspelt initiator looks like one in another cluster.
        name => GROUP_INITIATOR.warning(
            &path,
            format!(
                "{path} is {name:?}, which is none of the parties. Unless that is a namespace \
                 here, the group waits for another cluster."
            ),
        ),
    };
    Some(finding.with_fix("Set it to the domainID of the party that starts the task."))
}

fn quorum(group: &TaskResourceGroup, spec: &FieldPath) -> Option<Finding> {
    let (wanted, parties) = (group.quorum(), group.parties.len() as i64);
    if parties == 0 {
        let problem = "spec.parties and spec.outOfControlledParties are both empty.";
        let fix = "Add a party with its domainID and pods.";
        return Some(GROUP_QUORUM.error(&spec.key("parties"), problem).with_fix(fix));
    }
    let fault = match (wanted, parties) {
        (..1, _) => "must be at least 1".into(),
        _ if wanted <= parties => return None,
        (_, 1) => "the group has only 1 party".into(),
        _ => format!("the group has only {parties} parties"),
    };
    let path = spec.key("minReservedMembers");
    let fix = format!("Set it to {parties} to wait for every party.");
    Some(GROUP_QUORUM.error(&path, format!("{path} is {wanted}, but {fault}.")).with_fix(fix))
}

fn names(party: &Party) -> Vec<Finding> {
    let bad_name = |path: FieldPath, name: &str, kind: &str, rule: &str| match name {
        "" => PARTY_NAME
            .error(&path, format!("{path} is not set."))
            .with_fix(format!("Set it to the name of the party's {kind}.")),
        _ => PARTY_NAME
            .error(&path, format!("{path} is {name:?}, which cannot name a {kind}."))
            .with_fix(format!("Use at most {rule}, and a letter or digit at each end.")),
    };
    let label = "63 lowercase letters, digits and dashes";
    let subdomain = "253 lowercase letters, digits, dashes and dots";
    let mut findings = Vec::new();
    if !is_dns_label(&party.domain) {
        findings.push(bad_name(party.path.key("domainID"), &party.domain, "namespace", label));
    }
    if !party.resource_name.is_empty() && !is_dns_subdomain(&party.resource_name) {
        let path = party.path.key("taskResourceName");
        findings.push(bad_name(path, &party.resource_name, "TaskResource", subdomain));
    }
    for (index, pod) in party.pods.iter().enumerate().filter(|(_, pod)| !is_dns_subdomain(pod)) {
        findings.push(bad_name(pod_path(party, index), pod, "pod", subdomain));
    }
    findings
}

/// A TaskResource's `minReservedPods` must be at least 1.
fn minimum(party: &Party, domain: PartyDomain) -> Option<Finding> {
    let path = party.path.key("minReservedPods");
    let all = party.pods.len() as i64;
    match (domain, party.min_reserved_pods) {
        (PartyDomain::Local, _) if all == 0 => {
            let path = party.path.key("pods");
            let fix = "List its pods; a party in another cluster goes in outOfControlledParties.";
            let problem = format!("{path} is empty, so the party has nothing to reserve.");
            Some(PARTY_PODS.error(&path, problem).with_fix(fix))
        }
        (PartyDomain::Local, Some(stated)) if !(0..=all).contains(&stated) => {
            let problem = format!(
                "{path} is {stated}, which is not from 1 to the party's pod count, so {all} is used."
            );
            Some(PARTY_PODS.warning(&path, problem).with_fix(format!("Set it to {all}.")))
        }
        (PartyDomain::Partner, stated @ (None | Some(..1))) => {
            let stated = stated.map_or("not set".into(), |stated| stated.to_string());
            let problem = format!("{path} is {stated}, but a partner's must be at least 1.");
            Some(
                PARTY_PODS
                    .error(&path, problem)
                    .with_fix("Set it to the pods that the partner needs."),
            )
        }
        _ => None,
    }
}

fn shared_resources(group: &TaskResourceGroup) -> Vec<Finding> {
    let named = group.parties.iter().filter(|party| !party.resource_name.is_empty());
    let uses = named.map(|party| (party, &party.resource_name, party.path.key("taskResourceName")));
    repeats(uses, "TaskResource", "Give each party its own name, or leave the names out.")
}

fn shared_pods(group: &TaskResourceGroup) -> Vec<Finding> {
    let uses = group.parties.iter().flat_map(|party| {
        let named = party.pods.iter().enumerate().filter(|(_, pod)| !pod.is_empty());
        named.map(move |(index, pod)| (party, pod, pod_path(party, index)))
    });
    repeats(uses, "pod", "List each pod once.")
}

/// An error for each name that an earlier field uses in the same namespace.
fn repeats<'a>(
    uses: impl Iterator<Item = (&'a Party, &'a String, FieldPath)>,
    kind: &str,
    fix: &str,
) -> Vec<Finding> {
    let mut first_uses = BTreeMap::new();
    // Two parties that lack their namespaces may well mean different ones.
    let placed = uses.filter(|(party, ..)| !party.domain.is_empty());
    placed
        .filter_map(|(party, name, path)| {
            let first = first_uses.entry((&party.domain, name)).or_insert_with(|| path.clone());
            (*first != path).then(|| {
                let domain = &party.domain;
                let problem = format!(
                    "{path} and {first} both name {kind} {name:?} in namespace {domain:?}."
                );
                PARTY_NAME.error(&path, problem).with_fix(fix)
            })
        })
        .collect()
}

fn pod_path(party: &Party, index: usize) -> FieldPath {
    party.path.key("pods").index(index).key("name")
}
