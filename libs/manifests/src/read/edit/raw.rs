//! Carries edits of a file's text over to its bytes, in its own encoding and line ends.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Puts `text` in the place of `bytes` in [`Source::text`](crate::Source::text).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
}

/// `text` is what `file` decodes to. The edits are in order, and each is within one line.
pub fn apply(file: &[u8], text: &str, edits: &[Edit]) -> Vec<u8> {
    let encoding = Encoding::for_bom(file).map_or(UTF_8, |(encoding, _)| encoding);
    let mut lines = LineCursor::new(file, encoding);
    let (mut result, mut copied, mut line_start) = (Vec::with_capacity(file.len()), 0, 0);
    for edit in edits {
        while let Some(length) = text[line_start..edit.bytes.start].find('\n') {
            line_start += length + 1;
            lines.advance();
        }
        // A comment may hold bytes that are no text, so a line's end is not found by counting.
        let in_file = |at: usize| {
            if text[at..].starts_with('\n') || at == text.len() {
                lines.content.end
            } else {
                lines.content.start + encode(&text[line_start..at], encoding).len()
            }
        };
        let [start, end] = [edit.bytes.start, edit.bytes.end].map(in_file);
        result.extend(file.get(copied..start).unwrap_or_default());
        result.extend(encode(&edit.text.replace('\n', lines.line_end), encoding));
        copied = end;
    }
    result.extend(file.get(copied..).unwrap_or_default());
    result
}

/// A cursor over the lines of a file.
struct LineCursor<'a> {
    file: &'a [u8],
    encoding: &'static Encoding,
    /// The line, without byte-order marks and its end.
    content: Range<usize>,
    /// Its end or, on a last line without one, that of the line above.
    line_end: &'static str,
    next: usize,
    line_ends: [(&'static str, Vec<u8>); 3],
}

impl<'a> LineCursor<'a> {
    fn new(file: &'a [u8], encoding: &'static Encoding) -> Self {
        let line_ends = ["\r\n", "\n", "\r"].map(|end| (end, encode(end, encoding)));
        let file = file.strip_suffix(&*encode("\u{1a}", encoding)).unwrap_or(file);
        let mut lines = Self { file, encoding, content: 0..0, line_end: "\n", next: 0, line_ends };
        lines.advance();
        lines
    }

    fn advance(&mut self) {
        let (mut start, mark) = (self.next, encode("\u{feff}", self.encoding));
        while self.file[start..].starts_with(&mark) {
            start += mark.len();
        }
        (self.content, self.next) = (start..self.file.len(), self.file.len());
        for at in (start..self.file.len()).step_by(if self.encoding == UTF_8 { 1 } else { 2 }) {
            let mut ends = self.line_ends.iter();
            if let Some((end, bytes)) = ends.find(|(_, bytes)| self.file[at..].starts_with(bytes)) {
                (self.content.end, self.line_end, self.next) = (at, end, at + bytes.len());
                return;
            }
        }
    }
}

/// encoding_rs does not write UTF-16.
fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into()
    }
}
