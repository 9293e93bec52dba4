//! A snapshot into a report.

use std::collections::HashMap;

use crate::case::Case;
use crate::cause::Verdict;
use crate::checks::service::Subdomains;
use crate::checks::{Checks, multislice, untouched};
use crate::findings::Findings;
use crate::kubectl::Kubectl;
use crate::nodes::Nodes;
use crate::report::Report;
use crate::rulebook::{self, Rulebook};
use crate::settings::Settings;
use crate::snapshot::Snapshot;
use crate::webhooks::Webhooks;
use crate::{notes, rows, slice, workload};

pub fn examine(snapshot: &Snapshot, settings: &Settings) -> Report {
    let settings =
        &Settings { left_out: &settings.left_out | &snapshot.cut_namespaces, ..settings.clone() };
    let now = snapshot.coverage.as_ref().and_then(|it| it.time).unwrap_or(settings.now);
    let (kubectl, workloads) = (Kubectl::new(settings), workload::gather(snapshot));
    let (nodes, webhooks) =
        (Nodes::new(snapshot, snapshot.pods.values()), Webhooks::new(snapshot, settings, now));
    let mut slices: Vec<_> =
        workloads.values().flat_map(|it| slice::of_workload(it, Some(&nodes))).collect();
    slices.sort_by_key(|slice| !settings.reports(&slice.workload.key.namespace));
    let shown =
        &slices[..slices.partition_point(|slice| settings.reports(&slice.workload.key.namespace))];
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
        tenants: HashMap::new(),
    };
    // Slices of all namespaces compete for pools, whichever are reported.
    case.find_tenants(&slices);

    // Registrations come first: pods that are deleted before those are mended come back broken.
    let (mut findings, mut remarks) = (Findings::default(), notes::of(&case, settings, shown));
    for cause in case.webhooks.check(settings, now, &kubectl, &mut remarks) {
        findings.add(cause, None, None);
    }
    case.rulebook.denials().for_each(|(key, cause)| findings.add(cause, Some(key), None));
    for (key, denials) in snapshot.denials.iter().filter(|(it, _)| settings.reports(&it.namespace))
    {
        for (policy, finding) in denials {
            findings.add(rulebook::denial(policy, key, finding), Some(key), None);
        }
    }
    for workload in workloads.values().filter(|it| settings.reports(&it.key.namespace)) {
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
    let rows =
        shown.iter().zip(&verdicts).map(|(it, verdict)| rows::slice(&case, it, verdict)).collect();
    for (slice, verdict) in shown.iter().zip(verdicts) {
        let Verdict::Stuck(causes) = verdict else { continue };
        causes
            .into_iter()
            .for_each(|it| findings.add(it, Some(slice.workload.key), Some(&slice.name)));
    }

    let pods = snapshot.pods.values().filter(|pod| pod.is_live && pod.worker.is_some());
    Report {
        findings: findings.into_faults(),
        warnings: warnings.into_faults(),
        slices: rows,
        pools: rows::pools(&case),
        notes: remarks,
        pods: pods.filter(|pod| settings.reports(&pod.namespace)).count(),
    }
}
