//! A page as Markdown, which also reads well in a terminal.

use std::fmt::Write;

use similar::{ChangeTag, TextDiff};

use crate::{Example, File, Page};

/// How much of an example's files is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// Files of more lines than this are cut to what matters.
    UpTo(usize),
}

/// Lines that say what a workload is and asks for, without which its fault makes no sense.
const LANDMARKS: [&str; 3] = ["gke-tpu-accelerator:", "gke-tpu-topology:", "google.com/tpu:"];

impl Page {
    /// The meaning and both examples.
    pub fn markdown(&self, detail: Detail) -> String {
        let wrong = example(&self.wrong, &self.right, true, detail);
        let right = example(&self.right, &self.wrong, false, detail);
        format!("{}\n\n{}\n\nWrong:{wrong}\nRight:{right}", self.summary, self.meaning)
    }
}

/// The manual's page of all codes.
pub fn manual() -> Result<String, String> {
    let mut text = String::from(
        "# Finding codes\n\n\
         <!-- Generated from libs/codes/pages. -->\n\n\
         Every finding has a code, which names one kind of fault and never changes. \
         [`--ignore` and the annotation\n`slicegate.io/ignore`](cli.md#ignoring-a-finding) take \
         these codes. The examples here are cut to the lines\nthat matter; \
         `slicegate explain CODE --full` prints them whole.\n",
    );
    for code in crate::names() {
        _ = write!(text, "\n## {code}\n\n{}", crate::page(code)?.markdown(Detail::UpTo(8)));
    }
    Ok(text)
}

fn example(own: &Example, other: &Example, is_first: bool, detail: Detail) -> String {
    if let Some(words) = &own.words {
        return format!(" {words}\n");
    }
    let mut text = format!(" `slicegate {}`", own.arguments.join(" "));
    if own.is_refused {
        text += ", with an account that may read nothing";
    }
    text += "\n";
    for File { name, text: content } in &own.files {
        let twin = other.files.iter().find(|file| file.name == *name).map(|file| &*file.text);
        if !is_first && twin == Some(content) {
            continue;
        }
        let shown = match detail {
            Detail::UpTo(most) if content.lines().count() > most && *name != "settings.yaml" => {
                excerpt(content, twin.unwrap_or(content), is_first)
            }
            _ => content.clone(),
        };
        let title = if own.files.len() > 1 { format!("# {name}\n") } else { String::new() };
        let shown = shown.replace('\u{1b}', "␛");
        _ = write!(text, "\n```yaml\n{title}{}\n```\n", shown.trim_end());
    }
    text
}

/// The lines that differ from `other`, under the keys that lead to them.
fn excerpt(text: &str, other: &str, with_landmarks: bool) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let (mut kept, mut next) = (vec![false; lines.len()], 0);
    for change in TextDiff::from_lines(text, other).iter_all_changes() {
        match change.tag() {
            ChangeTag::Equal => next += 1,
            ChangeTag::Delete => (kept[next], next) = (true, next + 1),
            // What is absent shows as the place where it is missing.
            ChangeTag::Insert => kept[next.saturating_sub(1)] = true,
        }
    }
    let is_one_object = !lines.contains(&"---");
    for (line, kept) in lines.iter().zip(&mut kept).filter(|_| with_landmarks) {
        *kept |= line.starts_with("kind:")
            || is_one_object && LANDMARKS.iter().any(|landmark| line.contains(landmark));
    }
    keep_ancestors(&lines, &mut kept);
    let shown = lines.iter().zip(&kept).filter(|(_, kept)| **kept).map(|(line, _)| *line);
    let shown: Vec<&str> = shown.skip_while(|line| *line == "---").collect();
    format!("{}\n# ...\n", shown.join("\n"))
}

/// Also keeps the kind and the name of each object that has a line kept.
fn keep_ancestors(lines: &[&str], kept: &mut [bool]) {
    let (mut depth, mut is_in_use) = (0, false);
    for (index, line) in lines.iter().enumerate().rev() {
        let own = line.len() - line.trim_start_matches(' ').len();
        // A dash may stand in the column of its list's key, and is still below it.
        let own = 2 * own + usize::from(line.trim_start().starts_with("- "));
        let is_name = line.starts_with("  name:") && lines[index.saturating_sub(1)] == "metadata:";
        let is_title =
            line.starts_with("kind:") || *line == "---" || is_name && lines.contains(&"---");
        if kept[index] || own < depth || is_in_use && is_title {
            (kept[index], depth, is_in_use) = (true, own, *line != "---");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_has_the_changed_lines_under_their_keys() {
        let text = |n: u8| {
            format!("kind: A\nx: 1\nspec:\n  l:\n  - a: 1\n  - b: 1\n    c: 1\n    n: {n}\n")
        };
        let expected = "kind: A\nspec:\n  l:\n  - b: 1\n    n: 2\n# ...\n";
        assert_eq!(excerpt(&text(2), &text(4), true), expected);
    }
}
