//! Carries edits of a file's text over to its bytes, in its own encoding and line ends.

use std::ops::Range;

use crate::read::decode::CodeUnit;

/// Puts `text` in the place of `bytes` in [`Source::text`](crate::Source::text).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
}

/// `text` is what `file` decodes to. The edits are in order, and each is within one line.
pub fn apply(file: &[u8], text: &str, edits: &[Edit]) -> Vec<u8> {
    let unit = CodeUnit::of(file);
    let mut lines = Lines::new(file, unit);
    let (mut result, mut copied, mut line_start) = (Vec::with_capacity(file.len()), 0, 0);
    for edit in edits {
        while let Some(length) = text[line_start..edit.bytes.start].find('\n') {
            line_start += length + 1;
            lines.advance();
        }
        // A comment may hold bytes that are no text, so a line's end is not found by counting.
        let in_file = |at: usize| match text[at..].starts_with('\n') || at == text.len() {
            true => lines.content.end,
            false => lines.content.start + encode(&text[line_start..at], unit).len(),
        };
        let [start, end] = [edit.bytes.start, edit.bytes.end].map(in_file);
        result.extend(file.get(copied..start).unwrap_or_default());
        result.extend(encode(&edit.text.replace('\n', lines.line_end), unit));
        copied = end;
    }
    result.extend(file.get(copied..).unwrap_or_default());
    result
}

/// A cursor over the lines of a file.
struct Lines<'a> {
    file: &'a [u8],
    unit: CodeUnit,
    /// The line, without byte-order marks and its end.
    content: Range<usize>,
    /// Its end or, on a last line without one, that of the line above.
    line_end: &'static str,
    next: usize,
    line_ends: [(&'static str, Vec<u8>); 3],
}

impl<'a> Lines<'a> {
    fn new(file: &'a [u8], unit: CodeUnit) -> Self {
        let line_ends = ["\r\n", "\n", "\r"].map(|end| (end, encode(end, unit)));
        let file = file.strip_suffix(&*encode("\u{1a}", unit)).unwrap_or(file);
        let mut lines = Self { file, unit, content: 0..0, line_end: "\n", next: 0, line_ends };
        lines.advance();
        lines
    }

    fn advance(&mut self) {
        let (mut start, mark) = (self.next, encode("\u{feff}", self.unit));
        while self.file[start..].starts_with(&mark) {
            start += mark.len();
        }
        (self.content, self.next) = (start..self.file.len(), self.file.len());
        for at in (start..self.file.len()).step_by(self.unit.width) {
            let mut ends = self.line_ends.iter();
            if let Some((end, bytes)) = ends.find(|(_, bytes)| self.file[at..].starts_with(bytes)) {
                (self.content.end, self.line_end, self.next) = (at, end, at + bytes.len());
                return;
            }
        }
    }
}

/// encoding_rs writes neither UTF-16 nor UTF-32.
fn encode(text: &str, CodeUnit { width, is_big_endian }: CodeUnit) -> Vec<u8> {
    let mut bytes: Vec<u8> = match width {
        4 => text.chars().flat_map(|each| u32::from(each).to_le_bytes()).collect(),
        2 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.into(),
    };
    if is_big_endian {
        bytes.chunks_mut(width).for_each(<[u8]>::reverse);
    }
    bytes
}
