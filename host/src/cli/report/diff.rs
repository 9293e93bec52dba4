//! What the policies changed, as a unified diff of YAML.

use similar::{ChangeTag, TextDiff};
use slicegate_manifests::{Source, to_yaml};
use slicegate_pipeline::Judgement;

use super::verdicts::title;
use crate::cli::console::{BOLD, DIM, GREEN, RED, printable};

pub fn render(file: &str, judgement: &Judgement) -> String {
    let (before, after) = (to_yaml(judgement.original()), to_yaml(judgement.object()));
    unified([&format!("{file}: {}", title(judgement)), "admitted"], &before, &after)
}

pub fn unified(names: [&str; 2], before: &str, after: &str) -> String {
    let [old, new] = names.map(printable);
    let mut text = format!("{BOLD}--- {old}{BOLD:#}\n{BOLD}+++ {new}{BOLD:#}\n");
    let (secret_before, secret_after) = (secret_lines(before), secret_lines(after));
    let diff = TextDiff::from_lines(before, after);
    for hunk in diff.unified_diff().iter_hunks() {
        text += &format!("{DIM}{}{DIM:#}\n", hunk.header());
        for change in hunk.iter_changes() {
            let is_secret = change.old_index().is_some_and(&secret_before)
                || change.new_index().is_some_and(&secret_after);
            let line =
                if is_secret { "# not shown, as it may hold a secret" } else { change.value() };
            let line = printable(line.trim_end_matches('\n'));
            text += &match change.tag() {
                ChangeTag::Equal => format!(" {line}\n"),
                ChangeTag::Insert => format!("{GREEN}+{line}{GREEN:#}\n"),
                ChangeTag::Delete => format!("{RED}-{line}{RED:#}\n"),
            };
        }
    }
    text
}

/// Tells by a line's index whether it must not be printed.
fn secret_lines(text: &str) -> impl Fn(usize) -> bool {
    let (source, mut next) = (Source::from_text("", text), 0);
    let lines = source.text().split('\n').map(|line| {
        let start = next;
        next += line.len() + 1;
        start..start + line.len()
    });
    let lines: Vec<_> = lines.collect();
    move |index| lines.get(index).is_none_or(|line| source.may_be_secret(line.clone()))
}
