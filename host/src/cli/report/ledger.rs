//! Holds findings back, so that one which several workloads have at one place is told once.

use std::collections::HashMap;

use slicegate_kit::Severity;

use crate::cli::console::Console;
use crate::cli::diagnostic::{Diagnostic, Spot};

const NAMES_SHOWN: usize = 10;

#[derive(Default)]
pub struct Ledger {
    /// Each with the workloads that have it.
    findings: Vec<(Diagnostic, Vec<String>)>,
    /// By place, rule, severity and words. One template can have several faults on a line.
    index: HashMap<(Option<Spot>, String, Severity, String), usize>,
    /// From the first finding that may yet be repeated, the output waits here.
    waiting: Vec<(Stream, Piece)>,
}

#[derive(Clone, Copy)]
pub enum Stream {
    Out,
    Aside,
}

enum Piece {
    Text(String),
    Finding(usize),
}

/// The object that a finding is about.
pub struct Affected<'a> {
    pub name: &'a str,
    pub title: String,
}

impl Ledger {
    /// Without a `stream`, it is only kept for [`Ledger::worst_first`].
    pub fn add(
        &mut self,
        diagnostic: Diagnostic,
        affected: Option<Affected>,
        stream: Option<Stream>,
    ) {
        let words =
            format!("{} {}", diagnostic.problem, diagnostic.fix.as_deref().unwrap_or_default());
        let words =
            affected.iter().fold(words, |words, affected| without_name(&words, affected.name));
        let key = (diagnostic.spot(), diagnostic.rule().into(), diagnostic.severity, words);
        let at = *self.index.entry(key).or_insert(self.findings.len());
        if at == self.findings.len() {
            self.findings.push((diagnostic, Vec::new()));
            self.waiting.extend(stream.map(|stream| (stream, Piece::Finding(at))));
        }
        // A plan can come upon one fault in a workload and again in its Jobs.
        let workloads = &mut self.findings[at].1;
        let title = affected.map(|it| it.title).filter(|title| workloads.last() != Some(title));
        workloads.extend(title);
    }

    /// Prints for people, after the findings so far.
    pub fn print(&mut self, console: &mut Console, stream: Stream, text: &str) {
        if self.waiting.is_empty() {
            stream.print(console, text);
        } else {
            self.waiting.push((stream, Piece::Text(text.into())));
        }
    }

    /// Prints all that waits. No finding so far may come again.
    pub fn release(&mut self, console: &mut Console) {
        for (stream, piece) in std::mem::take(&mut self.waiting) {
            let text = match (piece, stream) {
                (Piece::Text(text), _) => text,
                (Piece::Finding(at), Stream::Out) => self.counted(at).render() + "\n",
                (Piece::Finding(at), Stream::Aside) => self.counted(at).render(),
            };
            stream.print(console, &text);
        }
    }

    /// GitHub shows only the first ten annotations of each severity.
    pub fn worst_first(&self) -> Vec<Diagnostic> {
        let mut all: Vec<_> = (0..self.findings.len()).map(|at| self.counted(at)).collect();
        all.sort_by_key(|it| (it.severity != Severity::Error, it.severity != Severity::Warning));
        all
    }

    fn counted(&self, at: usize) -> Diagnostic {
        let (mut diagnostic, workloads) = (self.findings[at].0.clone(), &self.findings[at].1);
        if workloads.len() > 1 {
            let names = workloads[..workloads.len().min(NAMES_SHOWN)].join("; ");
            let more = if workloads.len() > NAMES_SHOWN { "; and more" } else { "" };
            diagnostic
                .remarks
                .push(format!("Found in {} workloads: {names}{more}.", workloads.len()));
        }
        diagnostic
    }
}

impl Stream {
    fn print(self, console: &mut Console, text: &str) {
        match self {
            Self::Out => console.print_styled(text),
            Self::Aside => console.remark(text),
        }
    }
}

/// Workloads of one template differ in their names, and so do their findings.
fn without_name(words: &str, name: &str) -> String {
    let (mut rest, mut copied) = (String::new(), 0);
    for (at, _) in words.match_indices(name) {
        let end = at + name.len();
        if !words[..at].ends_with(char::is_alphanumeric)
            && !words[end..].starts_with(char::is_alphanumeric)
        {
            rest += &words[copied..at];
            copied = end;
        }
    }
    rest + &words[copied..]
}
