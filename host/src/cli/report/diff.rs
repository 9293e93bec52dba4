//! What the policies changed, as a unified diff of YAML.

use similar::{ChangeTag, TextDiff};
use slicegate_manifests::to_yaml;
use slicegate_pipeline::Judgement;

use super::title;
use crate::cli::console::{BOLD, DIM, GREEN, RED, printable};

pub fn render(file: &str, judgement: &Judgement) -> String {
    let (before, after) = (to_yaml(&judgement.original), to_yaml(judgement.object()));
    unified([&format!("{file}: {}", title(judgement)), "admitted"], &before, &after)
}

pub fn unified(names: [&str; 2], before: &str, after: &str) -> String {
    let [old, new] = names.map(printable);
    let mut text = format!("{BOLD}--- {old}{BOLD:#}\n{BOLD}+++ {new}{BOLD:#}\n");
    let diff = TextDiff::from_lines(before, after);
    for hunk in diff.unified_diff().iter_hunks() {
        text += &format!("{DIM}{}{DIM:#}\n", hunk.header());
        for change in hunk.iter_changes() {
            let line = printable(change.value().trim_end_matches('\n'));
            text += &match change.tag() {
                ChangeTag::Equal => format!(" {line}\n"),
                ChangeTag::Insert => format!("{GREEN}+{line}{GREEN:#}\n"),
                ChangeTag::Delete => format!("{RED}-{line}{RED:#}\n"),
            };
        }
    }
    text
}
