//! A line on standard output for each change of state.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;
use jiff::Timestamp;
use slicegate_doctor::{Report, State};

use crate::cli::console::{BOLD, Console, DIM, GREEN, RED, YELLOW, printable};
use crate::watch::{Change, Screen, Sight};

/// A watch is renewed from time to time, and that is no news.
const BRIEF: i64 = 3;

pub(super) struct Lines {
    console: Console,
    has_report: bool,
    /// Since when a kind has not been seen, and the kinds that were last said not to be.
    blind_since: Option<i64>,
    blind_to: Vec<&'static str>,
    /// The findings that are no workload's, such as a webhook that is down.
    of_cluster: BTreeSet<String>,
}

impl Lines {
    pub fn new() -> Self {
        let (blind_to, of_cluster) = Default::default();
        Self { console: Console::new(), has_report: false, blind_since: None, blind_to, of_cluster }
    }

    fn line(&mut self, now: i64, style: Style, text: &str) {
        let time = Timestamp::from_second(now).unwrap_or_default();
        self.console
            .print_styled(&format!("{DIM}{time}{DIM:#} {style}{}{style:#}\n", printable(text)));
        self.console.flush();
    }

    fn change(&mut self, now: i64, Change { row, was, is_gone }: &Change) {
        let (style, state) = match (row.state, row.facts.causes.first()) {
            _ if *is_gone => (DIM, "gone".into()),
            (_, Some(cause)) => (RED, format!("stuck: {}: {}", row.detail, cause.message)),
            (State::Running, _) => (GREEN, "running".into()),
            (state, _) if row.detail.is_empty() => (Style::new(), state.name().into()),
            (state, _) => (Style::new(), format!("{}: {}", state.name(), row.detail)),
        };
        let was = was.map(|state| format!("{} → ", state.name())).unwrap_or_default();
        self.line(
            now,
            style,
            &format!("{} {} {}: {was}{state}", row.namespace, row.workload, row.name),
        );
    }
}

impl Screen for Lines {
    fn show_sight(&mut self, sight: &Sight, now: i64) {
        self.blind_since = self.blind_since.or(Some(now)).filter(|_| !sight.is_whole());
        let kinds: Vec<_> = sight.troubles().map(|(kind, _)| kind).collect();
        if kinds == self.blind_to || self.blind_since.is_some_and(|since| now - since < BRIEF) {
            return;
        }
        let mut by_trouble = BTreeMap::<_, Vec<_>>::new();
        let news = sight.troubles().filter(|(kind, _)| !self.blind_to.contains(kind));
        news.for_each(|(kind, trouble)| by_trouble.entry(trouble).or_default().push(kind));
        for (trouble, kinds) in by_trouble {
            self.line(now, YELLOW, &format!("Blind to {}: {trouble}", kinds.join(", ")));
        }
        if kinds.is_empty() {
            self.line(now, GREEN, "The whole cluster is seen.");
        }
        self.blind_to = kinds;
    }

    /// Of the first report, the slices that run are only counted.
    fn show_report(&mut self, report: &Report, changes: &[Change], now: i64) {
        let is_first = !std::mem::replace(&mut self.has_report, true);
        let is_well = |it: &Change| matches!(it.row.state, State::Running | State::Finished);
        changes.iter().filter(|it| !(is_first && is_well(it))).for_each(|it| self.change(now, it));

        let of_cluster = report.findings.iter().filter(|it| it.workload.is_none());
        let lines: BTreeSet<_> =
            of_cluster.map(|it| format!("{}: {}", it.code, it.message)).collect();
        let earlier = std::mem::replace(&mut self.of_cluster, lines.clone());
        lines.difference(&earlier).for_each(|line| self.line(now, RED, line));
        earlier.difference(&lines).for_each(|line| self.line(now, DIM, &format!("gone: {line}")));
        if is_first {
            let caveat = if self.blind_to.is_empty() { "" } else { "In what is seen: " };
            self.line(now, BOLD, &format!("{caveat}{}", report.summary()));
        }
    }
}
