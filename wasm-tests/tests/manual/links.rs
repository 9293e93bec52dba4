//! Every link within the repository leads to a file, and to a heading in it.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use slicegate_harness::{Scratch, repository};
use walkdir::WalkDir;

const NOT_OURS: [&str; 4] = [".git", "target", "node_modules", "dist"];

/// The lines outside fenced blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut is_fenced = false;
    page.lines().filter(move |line| {
        is_fenced ^= line.trim_start().starts_with("```");
        !is_fenced
    })
}

/// As GitHub makes them from the headings.
fn anchors(page: &str) -> HashSet<String> {
    let mut all = HashSet::new();
    for line in prose(page).filter(|line| line.starts_with('#')) {
        let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        let plain: String =
            title.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect();
        let numbered = (1..).map(|number| format!("{plain}-{number}"));
        let free = [plain.clone()].into_iter().chain(numbered).find(|it| !all.contains(it));
        all.extend(free);
    }
    all
}

fn dead_links(file: &Path) -> Vec<String> {
    let page = fs::read_to_string(file).unwrap();
    let outside_code = prose(&page).flat_map(|line| line.split('`').step_by(2));
    let targets = outside_code.flat_map(|text| text.split("](").skip(1));
    let targets = targets.filter_map(|rest| Some(rest.split_once(')')?.0));
    let is_alive = |target: &&str| {
        let (path, anchor) = target.split_once('#').unwrap_or((target, ""));
        let path = if path.is_empty() { file.into() } else { file.parent().unwrap().join(path) };
        let has_anchor = || fs::read_to_string(&path).is_ok_and(|it| anchors(&it).contains(anchor));
        path.exists() && (anchor.is_empty() || has_anchor())
    };
    targets
        .filter(|target| !target.contains("://") && !is_alive(target))
        .map(String::from)
        .collect()
}

#[test]
fn no_page_has_a_dead_link_or_anchor() {
    let entries = WalkDir::new(repository()).into_iter();
    let entries = entries.filter_entry(|it| !NOT_OURS.iter().any(|name| it.file_name() == *name));
    let files = entries.map(|entry| entry.unwrap().into_path());
    let pages: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|it| it == "md")).collect();
    let dead = pages.iter().flat_map(|page| {
        dead_links(page).into_iter().map(move |link| format!("{}: {link}", page.display()))
    });
    assert_eq!(dead.collect::<Vec<_>>(), [""; 0]);
    assert!(pages.len() > 30);
}

#[test]
fn a_dead_link_is_found() {
    let files = Scratch::new();
    files.write("b.md", "# 1. GKE's `run`\n## Twice\n## Twice\n```sh\n# comment\n```\n");
    let alive = "[a](b.md#1-gkes-run) [`a`](b.md#twice-1) [a](#own) `[a](code.md)`";
    let dead = "[a](c.md) [a](b.md#comment) [`a`](#other)";
    let page = files.write("a.md", format!("# Own\n{alive}\n{dead}\n"));
    assert_eq!(dead_links(&page), ["c.md", "b.md#comment", "#other"]);
}
