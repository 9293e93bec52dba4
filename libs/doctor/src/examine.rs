//! A snapshot into a report.

use std::collections::HashMap;

use crate::case::Case;
use crate::cause::Verdict;
use crate::checks::{Checks, denials, multislice, untouched};
use crate::findings::Findings;
use crate::kubectl::Kubectl;
use crate::nodes::Nodes;
use crate::report::Report;
use crate::settings::Settings;
use crate::snapshot::Snapshot;
use crate::webhooks::Webhooks;
use crate::{notes, rows, slice, workload};

pub fn examine(snapshot: &Snapshot, settings: &Settings) -> Report {
    let now = snapshot.coverage.as_ref().and_then(|it| it.time).unwrap_or(settings.now);
    let (kubectl, workloads) = (Kubectl::new(settings), workload::gather(snapshot));
    let slices: Vec<_> = workloads.values().flat_map(slice::of_workload).collect();
    let mut case = Case {
        snapshot,
        now,
        kubectl: &kubectl,
        nodes: Nodes::new(snapshot, snapshot.pods.values()),
        webhooks: Webhooks::new(snapshot, settings, now),
        tenants: HashMap::new(),
    };
    // Slices of all namespaces compete for pools, whichever are reported.
    case.find_tenants(&slices);
    let start =
        slices.partition_point(|it| Some(&it.workload.key.namespace) < settings.namespace.as_ref());
    let shown =
        slices[start..].iter().take_while(|it| settings.reports(&it.workload.key.namespace));
    let shown = &slices[start..start + shown.count()];

    // Registrations come first: pods that are deleted before those are mended come back broken.
    let (mut findings, mut remarks) = (Findings::default(), notes::of(&case, settings, shown));
    for cause in case.webhooks.check(settings, now, &kubectl, &mut remarks) {
        findings.add(cause, None, None);
    }
    for (key, denials) in snapshot.denials.iter().filter(|(it, _)| settings.reports(&it.namespace))
    {
        denials
            .iter()
            .for_each(|denial| findings.add(denials::check(key, denial), Some(key), None));
    }
    for workload in workloads.values().filter(|it| settings.reports(&it.key.namespace)) {
        for cause in untouched::check(&case, workload) {
            findings.add(cause, Some(workload.key), None);
        }
    }

    let mut checks = Checks::new(&case);
    let mut verdicts: Vec<_> = shown.iter().map(|slice| checks.verdict(slice)).collect();
    multislice::check(shown, &mut verdicts);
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
        slices: rows,
        pools: rows::pools(&case),
        notes: remarks,
        pods: pods.filter(|pod| settings.reports(&pod.namespace)).count(),
    }
}
