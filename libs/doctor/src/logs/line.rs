//! What any line of a log tells: when it was written, and whether the program is at work.

/// What serving and training programs print only while they work.
const PROGRESS: [&str; 4] = [
    "completed step",
    "Application startup complete",
    "generation throughput",
    "Saved a checkpoint",
];
/// A logger's own time comes within this many bytes.
const PREFIX: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Without the kubelet's timestamp.
    pub text: &'a str,
    /// Seconds since 1970, from that timestamp.
    pub time: Option<i64>,
    /// Milliseconds into the year, from that or from the logger's. It only puts lines in order.
    pub clock: Option<i64>,
}

impl<'a> Line<'a> {
    pub fn new(whole: &'a str) -> Self {
        let (first, rest) = whole.split_once(' ').unwrap_or((whole, ""));
        let time = Some(first)
            .filter(|it| it.len() >= 20)
            .and_then(|it| it.parse::<jiff::Timestamp>().ok());
        let prefix = &whole.as_bytes()[..whole.len().min(PREFIX)];
        Self {
            text: if time.is_some() { rest } else { whole },
            time: time.map(jiff::Timestamp::as_second),
            clock: (0..prefix.len()).find_map(|start| clock(&prefix[start..])),
        }
    }

    pub fn is_progress(&self) -> bool {
        let has_loss = self.text.split("loss").skip(1).any(|rest| {
            let number = rest.trim_start_matches(['\'', '"', ':', '=', ' ']);
            number.len() < rest.len() && number.starts_with(|it: char| it.is_ascii_digit())
        });
        let is_served =
            self.text.split_once("\"POST ").is_some_and(|(_, it)| it.contains("\" 200"));
        has_loss || is_served || PROGRESS.iter().any(|text| self.text.contains(text))
    }

    /// A logger's line of the level INFO, as glog or Python writes it.
    pub fn is_routine(&self) -> bool {
        let level = self.text.as_bytes().split_first();
        self.text.contains("INFO")
            || level.is_some_and(|(level, rest)| *level == b'I' && number(rest, 0..4).is_some())
    }

    /// Where the last line of a Python traceback starts, such as `ValueError: …`.
    pub fn exception(&self) -> Option<usize> {
        ["Error: ", "Exception: "].iter().find_map(|ending| {
            let at = self.text.find(ending)?;
            let is_name = self.text[..at].ends_with(|it: char| it.is_ascii_alphabetic());
            (is_name && !self.is_routine()).then_some(at)
        })
    }

    /// The number of the JAX process, if that is all that the line holds.
    pub fn task(&self) -> Option<u64> {
        task(self.text.trim())
    }
}

/// JAX calls a process `2` or, in older releases, `/job:jax_worker/replica:0/task:2`.
pub(super) fn task(word: &str) -> Option<u64> {
    word.rsplit_once("/task:").map_or(word, |(_, number)| number).parse().ok()
}

/// Of bytes that start with `MM-DD HH:MM:SS` or glog's `MMDD HH:MM:SS`.
fn clock(bytes: &[u8]) -> Option<i64> {
    // Before it is set up, absl writes a date of zeros.
    let month = number(bytes, 0..2).filter(|month| (1..=12).contains(month))?;
    let rest = bytes[2..].strip_prefix(b"-").unwrap_or(&bytes[2..]);
    if !matches!(rest, [_, _, b' ' | b'T', _, _, b':', _, _, b':', ..]) {
        return None;
    }
    let [day, hour, minute, second] = [0, 3, 6, 9].map(|at| number(rest, at..at + 2));
    let seconds = (((month * 31 + day?) * 24 + hour?) * 60 + minute?) * 60 + second?;
    Some(seconds * 1000 + number(rest, 12..15).unwrap_or(0))
}

fn number(bytes: &[u8], at: std::ops::Range<usize>) -> Option<i64> {
    let mut digits = bytes.get(at)?.iter();
    digits.try_fold(0, |sum, it| it.is_ascii_digit().then(|| sum * 10 + i64::from(it - b'0')))
}
