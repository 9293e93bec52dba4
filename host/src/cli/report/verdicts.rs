//! The line that opens each object in the text, and those that sum a run up.

use slicegate_pipeline::Judgement;
use slicegate_tpu::count;

use super::Report;
use crate::cli::console::{BOLD, DIM, GREEN, RED, printable};

impl Report {
    pub(super) fn summary(&self) -> String {
        let Self { objects, changed, denied, unchecked, .. } = *self;
        let unreadable = match self.unreadable {
            0 => String::new(),
            more => format!(" {more} more could not be read."),
        };
        let (all, admitted) = (count(objects, "object"), objects - denied - unchecked);
        let unchecked =
            if unchecked > 0 { format!(", {unchecked} not checked") } else { String::new() };
        let checked = match objects + self.unreadable {
            0 => "Found no TPU workload to check.\n".into(),
            _ => format!(
                "\n{all}: {admitted} admitted ({changed} changed), {denied} denied{unchecked}.{unreadable}\n"
            ),
        };
        let others = [(self.other_objects, "other object"), (self.other_files, "other file")];
        let others = others.into_iter().filter(|(amount, _)| *amount > 0);
        let others: Vec<_> = others.map(|(amount, noun)| count(amount, noun)).collect();
        if others.is_empty() {
            return checked;
        }
        format!("{checked}Passed over {}. `run --all` lists every object.\n", others.join(" and "))
    }
}

/// `Pod default/a`.
pub fn title(judgement: &Judgement) -> String {
    let namespace = judgement.namespace().map(|name| format!("{name}/")).unwrap_or_default();
    printable(&format!("{} {namespace}{}", judgement.kind(), judgement.name())).into_owned()
}

pub fn headline(place: &str, judgement: &Judgement) -> String {
    let (color, word) = match (judgement.outcome.allowed(), judgement.is_checked()) {
        (false, _) => (RED.bold(), "denied"),
        (true, true) => (GREEN.bold(), "admitted"),
        (true, false) => (BOLD, "not checked"),
    };
    let place = printable(place);
    let verdicts = &judgement.outcome.verdicts;
    let changers: Vec<_> =
        verdicts.iter().filter(|each| each.patch.is_some()).map(|each| &*each.policy).collect();
    let detail = if judgement.is_changed() {
        format!("  changed by {}\n", printable(&changers.join(", ")))
    } else if verdicts.is_empty() && judgement.gap.is_none() {
        format!("  {DIM}No policy has a rule for it.{DIM:#}\n")
    } else {
        String::new()
    };
    let title = title(judgement);
    format!("{color}{word}{color:#} {BOLD}{title}{BOLD:#} {DIM}({place}){DIM:#}\n{detail}")
}
