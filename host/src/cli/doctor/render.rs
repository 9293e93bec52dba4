//! doctor's report as text.

use anstyle::Style;
use slicegate_doctor::{Fault, Report, SliceRow, State, duration};

use crate::cli::console::{BOLD, DIM, GREEN, RED, YELLOW, printable};

/// More names than this are left to `-o json`.
const NAMES_SHOWN: usize = 16;
const HEADINGS: [&str; 8] =
    ["NAMESPACE", "WORKLOAD", "SLICE", "TOPOLOGY", "RUNNING", "POOL", "FOR", "STATE"];

/// A part of the input can show a fault, but not that there is none: then there is no summary.
pub(super) fn report(report: &Report, is_whole: bool) -> String {
    let mut text = table(&report.slices);
    text.extend(report.findings.iter().map(|it| fault(it, "error", RED)));
    text.extend(report.warnings.iter().map(|it| fault(it, "warning", YELLOW)));
    text += &idle_pools(report);
    if is_whole {
        let are_running = report.slices.iter().all(|slice| slice.state == State::Running);
        let style = match report.findings.len() {
            0 if are_running && !report.slices.is_empty() => GREEN,
            0 => BOLD,
            _ => RED,
        };
        text += &format!("{style}{}{style:#}\n", report.summary());
    }
    text
}

fn table(slices: &[SliceRow]) -> String {
    if slices.is_empty() {
        return String::new();
    }
    let rows = slices.iter().map(|slice| {
        let pools = match slice.pools.as_slice() {
            [] => "-".into(),
            [pool] => pool.clone(),
            pools => format!("{} pools", pools.len()),
        };
        let detail = if slice.detail.is_empty() { &slice.seen } else { &slice.detail };
        let colon = if detail.is_empty() { "" } else { ": " };
        let cells = [
            &slice.namespace,
            &slice.workload,
            &slice.name,
            slice.topology.as_deref().unwrap_or("-"),
            &format!("{}/{}", slice.running, slice.hosts),
            &pools,
            &slice.stuck_seconds.map_or("-".into(), duration),
            &format!("{}{colon}{detail}", slice.state.name()),
        ];
        let style = if slice.state == State::Stuck { RED } else { Default::default() };
        (style, cells.map(|cell| printable(cell).into_owned()))
    });
    let rows: Vec<_> = [(DIM, HEADINGS.map(String::from))].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|(_, row)| row[column].chars().count()).max();
    // A name of any length can come from a file.
    let widths = [0, 1, 2, 3, 4, 5, 6].map(|column| width(column).unwrap_or(0).min(80));
    let lines = rows.iter().map(|(style, [cells @ .., state])| {
        let cells: String =
            cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{style}{cells}{state}{style:#}\n")
    });
    lines.collect::<String>() + "\n"
}

fn idle_pools(report: &Report) -> String {
    let pools =
        report.pools.iter().filter(|pool| report.idle_pools.binary_search(&pool.name).is_ok());
    let pools = pools.map(|pool| {
        let name = if pool.name.is_empty() { "nodes without a pool" } else { &pool.name };
        let shape: String = [&pool.accelerator, &pool.topology]
            .into_iter()
            .flatten()
            .map(|it| format!("{it} "))
            .collect();
        format!("{name} ({shape}with {})", slicegate_tpu::count(pool.idle_chips(), "chip"))
    });
    match some_of(&pools.collect::<Vec<_>>()) {
        names if names.is_empty() => names,
        names => format!("Idle pools: {}.\n", printable(&names)),
    }
}

fn some_of(names: &[String]) -> String {
    let (shown, rest) = names.split_at(names.len().min(NAMES_SHOWN));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    shown.join(", ") + &more
}

fn fault(fault: &Fault, severity: &str, colour: Style) -> String {
    let (style, code) = (colour.bold(), printable(fault.code.as_str()));
    let mut text = format!(
        "{style}{severity}[{code}]{style:#}: {BOLD}{}{BOLD:#}\n",
        printable(&fault.message)
    );
    let place = match (&fault.namespace, fault.workload.as_ref().and_then(|it| it.split_once('/')))
    {
        (Some(namespace), Some((kind, name))) => format!("{kind} {namespace}/{name}"),
        (Some(namespace), None) => format!("namespace {namespace}"),
        (None, _) => String::new(),
    };
    let pods = some_of(&fault.pods);
    let lines = [
        ("in", &place),
        ("pods", &pods),
        ("fix", &fault.fix),
        ("run", &fault.command),
        ("ends", &fault.ends),
    ];
    for (label, value) in lines.into_iter().filter(|(_, value)| !value.is_empty()) {
        text += &format!("{label:>6}: {}\n", printable(value));
    }
    text + "\n"
}
