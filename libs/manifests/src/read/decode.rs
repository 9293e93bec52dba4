//! Bytes to text, for every file that slicegate reads.

use encoding_rs::UTF_8;

/// The text of a file, with `\n` line ends and no byte-order marks.
pub fn decode_text(bytes: &[u8]) -> String {
    normalize(decode(bytes).0)
}

/// UTF-8, or what a byte-order mark says. Also whether bytes that spell no character were replaced
/// by U+FFFD.
pub(super) fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, lossy) = UTF_8.decode(bytes);
    (text.into_owned(), lossy)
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
