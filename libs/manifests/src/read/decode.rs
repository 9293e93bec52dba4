//! Bytes to text, for every file that slicegate reads.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The text of a file as any editor saves it, with `\n` line ends and no byte-order marks.
pub fn decode_text(bytes: &[u8]) -> String {
    normalize(decode(bytes).0.into_owned())
}

/// The text, and whether bytes that spell no character were replaced by U+FFFD.
pub(super) fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    // encoding_rs follows a byte-order mark by itself. YAML also allows UTF-32, which no crate of
    // ours reads, and UTF-16 without a mark.
    let unmarked: &Encoding = match CodeUnit::of(bytes) {
        CodeUnit { width: 4, is_big_endian } => return utf32(bytes, is_big_endian),
        CodeUnit { width: 2, is_big_endian: true } => UTF_16BE,
        CodeUnit { width: 2, .. } => UTF_16LE,
        _ => UTF_8,
    };
    let (text, _, lossy) = unmarked.decode(bytes);
    (text, lossy)
}

/// How a file stores an ASCII character.
#[derive(Clone, Copy)]
pub(super) struct CodeUnit {
    pub width: usize,
    pub is_big_endian: bool,
}

impl CodeUnit {
    /// By the table in section 5.2 of YAML 1.2.
    pub fn of(bytes: &[u8]) -> Self {
        let (width, is_big_endian) = match bytes {
            [0xFF, 0xFE, 0, 0, ..] | [1..=0xFF, 0, 0, 0, ..] => (4, false),
            [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, 1..=0xFF, ..] => (4, true),
            [0xFF, 0xFE, ..] | [1..=0xFF, 0, ..] => (2, false),
            [0xFE, 0xFF, ..] | [0, 1..=0xFF, ..] => (2, true),
            _ => (1, false),
        };
        Self { width, is_big_endian }
    }
}

fn utf32(bytes: &[u8], is_big_endian: bool) -> (Cow<'_, str>, bool) {
    let number = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let characters = bytes.chunks(4).map(|unit| char::from_u32(number(unit.try_into().ok()?)));
    let text = characters.clone().map(|each| each.unwrap_or(char::REPLACEMENT_CHARACTER));
    (text.collect(), characters.clone().any(|each| each.is_none()))
}

/// Joining files leaves byte-order marks at the start of any line, so all of those go.
pub(super) fn normalize(mut text: String) -> String {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if text.contains('\u{feff}') {
        text = text.split_inclusive('\n').map(|line| line.trim_start_matches('\u{feff}')).collect();
    }
    // DOS tools end a file with Ctrl-Z.
    if text.ends_with('\u{1a}') {
        text.pop();
    }
    text
}
