//! One pass over a log.

use super::line::{Line, task};
use super::quote::excerpt;
use super::signature::{self, Circumstance, LineClass, Signature};

/// The lines below a hit that may still belong to it.
const BELOW: usize = 8;
/// A program that is still running has got over an error once this much has followed it.
const ROUTINE_LINES: usize = 5;
const ANY_LINES: usize = 200;
const MILLISECONDS: i64 = 5 * 60 * 1000;
/// These only wrap the real reason, so they are quoted where no signature is known.
const WRAPPERS: [&str; 2] = ["TPU initialization failed", "Unable to initialize backend 'tpu'"];

/// What has happened since the program last made progress.
#[derive(Debug, Default)]
pub(crate) struct Digest {
    /// One for each signature, in the order of their first lines.
    pub hits: Vec<Hit>,
    /// The last exception, known or not.
    pub exception: Option<String>,
    pub has_progress: bool,
}

#[derive(Debug)]
pub(crate) struct Hit {
    pub signature: &'static Signature,
    /// These three are of its first line.
    pub quote: String,
    pub time: Option<i64>,
    pub clock: Option<i64>,
    /// The JAX processes that it blames, and the words that may be a peer's name or address.
    pub tasks: Vec<u64>,
    pub hosts: Vec<String>,
    /// The log goes on as if nothing had happened.
    pub is_passed: bool,
    last: LogPlace,
}

/// A place in the log.
#[derive(Clone, Copy, Debug, Default)]
struct LogPlace {
    lines: usize,
    routine: usize,
    /// Those that are not indented, as the rest of a Python warning is.
    outer: usize,
    clock: Option<i64>,
}

impl Digest {
    pub fn of(text: &str) -> Self {
        let (mut digest, mut mark, mut is_list) = (Self::default(), LogPlace::default(), false);
        let mut exception = None;
        // A progress bar ends its lines with a carriage return alone.
        for line in text.split(['\n', '\r']).map(Line::new).filter(|it| !it.text.trim().is_empty())
        {
            mark.lines += 1;
            mark.routine += usize::from(line.is_routine());
            mark.outer += usize::from(!line.text.starts_with([' ', '\t']));
            mark.clock = line.clock.or(mark.clock);
            // A traceback has no time of its own, and may come long after the line before it.
            digest.hits.iter_mut().for_each(|hit| hit.last.clock = hit.last.clock.or(line.clock));
            let wrapper = || WRAPPERS.iter().find_map(|it| line.text.find(it));
            exception = line.exception().or_else(wrapper).map(|at| (line, at)).or(exception);
            if let Some((signature, at)) = signature::find(line.text) {
                digest.add(signature, line, at, mark);
            } else if line.is_progress() && line.exception().is_none() {
                digest.hits.retain(|hit| hit.signature.class == LineClass::Lasting);
                (digest.has_progress, exception) = (true, None);
            } else {
                let above = digest.hits.iter_mut().filter(|it| mark.lines - it.last.lines <= BELOW);
                above.for_each(|hit| hit.read_below(line, is_list));
            }
            is_list = line.text.trim_end().ends_with(':') || is_list && line.task().is_some();
        }
        digest.hits.iter_mut().for_each(|hit| hit.is_passed = hit.is_passed_at(mark));
        digest.hits.retain(|it| !it.is_passed || it.signature.only != Some(Circumstance::AtTheEnd));
        Self { exception: exception.map(|(line, at)| excerpt(line.text, at)), ..digest }
    }

    fn add(&mut self, signature: &'static Signature, line: Line, at: usize, mark: LogPlace) {
        let last = LogPlace { clock: line.clock, ..mark };
        if let Some(known) = self.hits.iter_mut().find(|it| std::ptr::eq(it.signature, signature)) {
            known.last = last;
            return;
        }
        let restarted = line.text.split_once(" unexpectedly tried to connect");
        // A line can start with the name of the host that wrote it.
        let from = line.text[..at].rfind(' ').unwrap_or(0);
        self.hits.push(Hit {
            signature,
            quote: excerpt(line.text, at),
            time: line.time,
            clock: mark.clock,
            tasks: Vec::from_iter(restarted.and_then(|(it, _)| task(it.rsplit(' ').next()?))),
            hosts: hosts_in(&line.text[from..]).collect(),
            is_passed: false,
            last,
        });
    }
}

impl Hit {
    /// `is_list` says that the line above ends with a colon, or is an item below such a line.
    fn read_below(&mut self, line: Line, is_list: bool) {
        if self.tasks.len() < BELOW {
            self.tasks.extend(line.task().filter(|it| is_list && !self.tasks.contains(it)));
        }
        let mut more = self.signature.also.iter().filter(|it| !self.quote.contains(*it));
        if let Some(at) = more.find_map(|it| line.text.find(it)) {
            self.quote = format!("{} {}", self.quote, excerpt(line.text, at));
            self.hosts.extend(hosts_in(&line.text[at..]));
        }
    }

    fn is_passed_at(&self, end: LogPlace) -> bool {
        let last = self.last;
        match (self.signature.class, self.signature.only) {
            (LineClass::Lasting, _) => false,
            (_, Some(Circumstance::AtTheEnd)) => end.outer > last.outer,
            _ => {
                end.routine - last.routine >= ROUTINE_LINES
                    || end.lines - last.lines >= ANY_LINES
                    || end
                        .clock
                        .zip(last.clock)
                        .is_some_and(|(end, last)| end - last >= MILLISECONDS)
            }
        }
    }
}

fn hosts_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"-.".contains(it));
    let words = words.filter(|word| word.len() <= 253 && word.contains(['-', '.']));
    words.take(BELOW).map(|word| word.trim_end_matches('.').into())
}
