//! The ways to a code for someone who does not know it.

use crate::page::Page;
use crate::{FOLDERS, find};

/// How a word for a symptom starts, and what a page then says.
const SYMPTOMS: [(&str, &[&str]); 10] = [
    ("hang", &[" hang", " wait for"]),
    ("hung", &[" hang", " wait for"]),
    ("stuck", &[" hang", "pending"]),
    ("pending", &["pending", " no node", "never-starts"]),
    ("crash", &["crash"]),
    ("evict", &["evict", "preempt"]),
    ("preempt", &["evict", "preempt"]),
    ("oom", &["memory"]),
    ("slow", &["slow"]),
    ("timeout", &["time out", "timed out", "time limit"]),
];

/// That of its rule; `cluster` for what only doctor finds; else `other`.
pub fn subject(page: &Page) -> &'static str {
    match find(FOLDERS, &page.code) {
        Some("pages") | None if page.is_doctors => "cluster",
        Some("pages") | None => "other",
        Some(folder) => folder,
    }
}

/// The pages that speak of a symptom, or show it as kubectl does, such as `ImagePullBackOff`.
pub fn by_symptom(pages: Vec<Page>, symptom: &str) -> Vec<Page> {
    let symptom = symptom.trim().to_lowercase();
    let known = SYMPTOMS
        .iter()
        .find(|(start, _)| symptom.starts_with(start) && symptom.len() <= start.len() + 6);
    let shows = |page: &Page| {
        let effect = page.effect.map(|it| it.name()).unwrap_or_default();
        let text =
            format!("{} {} {effect}", page.summary, page.meaning).to_lowercase().replace('\n', " ");
        text.contains(&format!("`{symptom}`"))
            || known.is_some_and(|(_, words)| words.iter().any(|it| text.contains(it)))
    };
    pages.into_iter().filter(|page| page.successor.is_none() && shows(page)).collect()
}
