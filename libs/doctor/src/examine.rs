//! A snapshot into a report.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};

use crate::case::Case;
use crate::cause::SliceVerdict;
use crate::checks::service::Subdomains;
use crate::checks::{Checks, logs, multislice, network, untouched};
use crate::findings::Findings;
use crate::kubectl::Kubectl;
use crate::nodes::Nodes;
use crate::report::Report;
use crate::rulebook::{self, Rulebook};
use crate::settings::Settings;
use crate::snapshot::{Key, Snapshot};
use crate::webhooks::Webhooks;
use crate::{notes, risks, rows, slice, workload};

pub fn examine(snapshot: &Snapshot, settings: &Settings) -> Report {
    let settings =
        &Settings { left_out: &settings.left_out | &snapshot.cut_namespaces, ..settings.clone() };
    let now = snapshot.coverage.as_ref().and_then(|it| it.time).unwrap_or(settings.now);
    let (kubectl, workloads) = (Kubectl::new(settings), workload::gather(snapshot));
    let (nodes, webhooks) =
        (Nodes::new(snapshot, snapshot.pods.values()), Webhooks::new(snapshot, settings, now));
    let mut slices: Vec<_> =
        workloads.values().flat_map(|it| slice::of_workload(it, Some(&nodes))).collect();
    let is_shown = |key: &Key| settings.reports_on(snapshot, key);
    slices.sort_by_key(|slice| !is_shown(slice.workload.key));
    let shown = &slices[..slices.partition_point(|slice| is_shown(slice.workload.key))];
    let rulebook = Rulebook::new(snapshot, settings, webhooks.runs("job-key"));
    let mut case = Case {
        snapshot,
        now,
        settings,
        rulebook,
        kubectl: &kubectl,
        nodes,
        webhooks,
        subdomains: Subdomains::new(snapshot, &workloads),
        enforces_policies: network::is_enforced(snapshot),
        tenants: HashMap::new(),
        holds_until: Cell::default(),
    };
    // Slices of all namespaces compete for pools, whichever are reported.
    case.find_tenants(&slices);

    // Registrations come first: pods that are deleted before those are mended come back broken.
    let (mut findings, mut remarks) = (Findings::default(), notes::of(&case, settings, shown));
    for cause in case.webhooks.check(settings, now, &kubectl, &mut remarks) {
        findings.add(cause, None, None);
    }
    let of_webhook = findings.len();
    case.rulebook.denials().for_each(|(key, cause)| _ = findings.add(cause, Some(key), None));
    for (key, denials) in snapshot.denials.iter().filter(|(it, _)| is_shown(it)) {
        for (policy, finding) in denials {
            findings.add(rulebook::denial(policy, key, finding), Some(key), None);
        }
    }
    for workload in workloads.values().filter(|it| is_shown(it.key)) {
        for cause in untouched::check(&case, workload) {
            findings.add(cause, Some(workload.key), None);
        }
    }

    let mut checks = Checks::new(&case);
    let mut verdicts: Vec<_> = shown.iter().map(|slice| checks.verdict(slice)).collect();
    multislice::check(shown, &mut verdicts);
    let mut warnings = Findings::default();
    for (key, cause) in case.rulebook.warnings(&case, shown, &verdicts) {
        warnings.add(cause, Some(key), None);
    }
    remarks.extend(risks::notes(&case, shown, &verdicts));
    let (mut rows, mut wanted_logs) = (Vec::new(), BTreeSet::new());
    for (slice, verdict) in shown.iter().zip(verdicts) {
        let (key, mut row) = (slice.workload.key, rows::slice(&case, slice, &verdict));
        wanted_logs.extend(logs::wanted(slice, &verdict));
        let indices: Vec<_> = match verdict {
            SliceVerdict::Fine(..) => Vec::new(),
            SliceVerdict::Explained(code) => {
                let found = snapshot.lineage(key).filter_map(|it| findings.find(&code, it));
                found
                    .inspect(|it| row.facts.causes.push(findings.cause(*it).for_tenant()))
                    .collect()
            }
            SliceVerdict::Stuck(causes) => causes
                .into_iter()
                .map(|it| findings.add(it, Some(key), Some(&slice.name)))
                .collect(),
        };
        indices.into_iter().for_each(|index| findings.charge(index, &row));
        rows.push(row);
    }
    findings.rank(of_webhook);

    let workers =
        snapshot.pods.values().filter(|pod| pod.is_live).filter_map(|pod| pod.worker.as_ref());
    let pools = rows::pools(&case);
    let (chips, idle_pools) = rows::chips(&case, &rows, &pools);
    Report {
        findings: findings.into_faults(),
        warnings: warnings.into_faults(),
        slices: rows,
        pools,
        notes: remarks,
        pods: workers.filter(|worker| is_shown(&worker.workload)).count(),
        chips,
        idle_pools,
        wanted_logs,
        holds_until: case.holds_until.get(),
    }
}
