//! `--workload` and `--wait`.

use std::time::Duration;

use jiff::SignedDuration;
use slicegate_doctor::codes::{NO_SUCH_POOL, POOL_INCOMPLETE, POOL_TAKEN};
use slicegate_doctor::{Report, State, WorkloadName};

pub const INTERVAL: Duration = Duration::from_secs(2);
/// The autoscaler looks for pending pods every 10 seconds, and only then says that nodes will come.
const AUTOSCALER: Duration = Duration::from_secs(20);

/// As kubectl takes it: the kind or its resource in any case, with or without its group.
pub fn parse_workload(text: &str) -> Result<WorkloadName, String> {
    let parts = text.split_once('/').filter(|(_, name)| !name.is_empty());
    let (kind, name) = parts.ok_or("write it as KIND/NAME, such as jobset/train")?;
    let kind = kind.split_once('.').map_or(kind, |(kind, _)| kind);
    let mut types = slicegate_workloads::types();
    let known =
        types.find(|it| [it.kind, it.resource].iter().any(|it| it.eq_ignore_ascii_case(kind)));
    let all = || Vec::from_iter(slicegate_workloads::types().map(|it| it.kind)).join(", ");
    let known = known.ok_or_else(|| format!("the kinds of workload are {}", all()))?;
    Ok(WorkloadName { kind: known.kind, name: name.into() })
}

pub fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse::<SignedDuration>().ok().and_then(|it| it.try_into().ok());
    duration.ok_or("write it as 90s, 10m or 2h")
}

/// Whether there is no more to wait for. Its findings have stood for `stuck_for`.
pub fn is_settled(report: &Report, stuck_for: Duration) -> bool {
    let needs_nodes = |code| [NO_SUCH_POOL, POOL_INCOMPLETE, POOL_TAKEN].contains(code);
    let is_old = |seconds: i64| seconds.unsigned_abs() >= AUTOSCALER.as_secs();
    if report.findings.is_empty() {
        report.slices.iter().all(|it| matches!(it.state, State::Running | State::Finished))
    } else if report.findings.iter().all(|it| needs_nodes(&it.code)) {
        stuck_for >= AUTOSCALER
            || report.slices.iter().any(|it| it.stuck_seconds.is_some_and(is_old))
    } else {
        // The lists of one reading are not of one instant, so a second must confirm it.
        stuck_for >= INTERVAL
    }
}

/// What the first slice that does not run is doing.
pub fn progress(report: &Report) -> String {
    let waiting =
        report.slices.iter().find(|it| !matches!(it.state, State::Running | State::Finished));
    let Some(slice) = waiting else { return String::new() };
    let colon = if slice.detail.is_empty() { "" } else { ": " };
    format!("Slice {} is {}{colon}{}.", slice.name, slice.state.name(), slice.detail)
}
