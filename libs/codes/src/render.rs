//! A page as Markdown, which also reads well in a terminal.

use std::fmt::Write;

use slicegate_rules::Effect;

use crate::excerpt::excerpt;
use crate::{Example, File, Page};

/// How much of an example's files is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// Files of more lines than this are cut to what matters.
    UpTo(usize),
}

impl Page {
    /// The meaning and both examples.
    pub fn markdown(&self, detail: Detail) -> String {
        let wrong = example(&self.wrong, &self.right, true, detail);
        let right = example(&self.right, &self.wrong, false, detail);
        let effect = match self.effect {
            Some(Effect::Hangs(_)) => " The slice hangs.",
            Some(Effect::Crashes) => " The slice crashes.",
            Some(Effect::NeverStarts) => " The slice never starts.",
            Some(Effect::Advice) | None => "",
        };
        format!("{}{effect}\n\n{}\n\nWrong:{wrong}\nRight:{right}", self.summary, self.meaning)
    }
}

/// The manual's page of all codes.
pub fn manual() -> Result<String, String> {
    let mut text = String::from(
        "# Finding codes\n\n\
         <!-- Generated from the pages in libs/codes and libs/rules. -->\n\n\
         Every finding has a code, which names one kind of fault and keeps its meaning. \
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
