//! Bytes to text: UTF-8, UTF-16 or UTF-32, with any line ends.

/// The text of a file as any editor saves it, with `\n` line ends and no byte-order marks.
pub fn decode_text(bytes: &[u8]) -> String {
    decode(bytes.into()).0
}

/// The text, and whether bytes that spell no character were replaced by U+FFFD.
pub(super) fn decode(bytes: Vec<u8>) -> (String, bool) {
    // Without a byte-order mark, the zeros of the first character tell the width, as in YAML.
    let (text, lossy) = match bytes.as_slice() {
        [0xFF, 0xFE, 0, 0, ..] | [1..=0xFF, 0, 0, 0, ..] => utf32(&bytes, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, 1..=0xFF, ..] => utf32(&bytes, u32::from_be_bytes),
        [0xFF, 0xFE, ..] | [1..=0xFF, 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=0xFF, ..] => utf16(&bytes, u16::from_be_bytes),
        _ => match String::from_utf8(bytes) {
            Ok(text) => (text, false),
            Err(error) => (String::from_utf8_lossy(error.as_bytes()).into_owned(), true),
        },
    };
    (normalize(text), lossy)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let (units, rest) = bytes.as_chunks();
    collect(char::decode_utf16(units.iter().map(|bytes| unit(*bytes))).map(Result::ok), rest)
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> (String, bool) {
    let (units, rest) = bytes.as_chunks();
    collect(units.iter().map(|bytes| char::from_u32(unit(*bytes))), rest)
}

fn collect(characters: impl Iterator<Item = Option<char>>, rest: &[u8]) -> (String, bool) {
    let mut lossy = false;
    let characters = characters.chain((!rest.is_empty()).then_some(None)).map(|character| {
        lossy |= character.is_none();
        character.unwrap_or(char::REPLACEMENT_CHARACTER)
    });
    let text = characters.collect();
    (text, lossy)
}

/// Joining files leaves byte-order marks at the start of any line, so all of those go.
fn normalize(mut text: String) -> String {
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
