//! Finds a quote or a bracket that is never closed. A parser reads on past one, often to a far
//! line that is right. This goes by what the author's indentation shows instead.

use super::indentation::indentation;

/// Where the first such one was opened.
pub(super) fn find(document: &str) -> Option<usize> {
    let mut at = 0;
    // The lines that are indented further than this continue a text.
    let mut text_below = None;
    while let Some(line) = document[at..].lines().next() {
        let depth = line.len() - line.trim_start().len();
        let is_text = text_below.is_some_and(|parent| depth > parent);
        if !is_text && !matches!(line.trim_start().bytes().next(), None | Some(b'#')) {
            match block_line(document, at, line) {
                Ok((end, parent)) => (at, text_below) = (end, parent),
                Err(opener) => return Some(opener),
            }
        }
        at += document[at..].find('\n')? + 1;
    }
    None
}

/// Passes over a line's key, and its value if that has quotes or brackets. It gives where it
/// stopped and, for any other value, the column that the lines of its text are indented past.
fn block_line(document: &str, start: usize, line: &str) -> Result<(usize, Option<usize>), usize> {
    let column = indentation(line).len();
    let mut parent = line[..column].rfind('-').unwrap_or(column);
    let (mut at, mut has_key) = (start + column, false);
    loop {
        let rest = document[at..].lines().next().unwrap_or_default();
        let value = rest.trim_start_matches([' ', '\t']);
        at += rest.len() - value.len();
        let end = match value.bytes().next() {
            None | Some(b'#') => return Ok((at, None)),
            Some(b'&' | b'!') => {
                at += value.find(' ').unwrap_or(value.len());
                continue;
            }
            Some(b'[' | b'{') => return Ok((brackets(document, at, parent)?, None)),
            Some(b'"' | b'\'') => quoted(document, at)?,
            Some(_) => match value.find(": ").or(value.strip_suffix(':').map(str::len)) {
                Some(colon) if !has_key && !value[..colon].contains(" #") => at + colon,
                _ => return Ok((at, Some(parent))),
            },
        };
        if has_key || !document[end..].starts_with(':') {
            return Ok((end, None));
        }
        (at, parent, has_key) = (end + 1, column, true);
    }
}

/// Just past the closing quote. One on a later line that text follows opens another value.
fn quoted(document: &str, opener: usize) -> Result<usize, usize> {
    let (bytes, mut at) = (document.as_bytes(), opener + 1);
    loop {
        at += match (bytes[opener], bytes.get(at..).unwrap_or_default()) {
            (_, []) => return Err(opener),
            (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => 2,
            (quote, [next, ..]) if quote == *next => break,
            _ => 1,
        };
    }
    let after = document[at + 1..].trim_start_matches([' ', '\t']);
    let is_end = after.is_empty() || after.starts_with(['\n', ',', ']', '}', ':', '#']);
    if is_end
        || !document[opener..at].contains('\n')
            && !document[opener..at].trim_end().ends_with([',', ':'])
    {
        Ok(at + 1)
    } else {
        Err(opener)
    }
}

/// Just past the closing bracket. `parent` is the column of the key or the dash before it.
fn brackets(document: &str, opener: usize, parent: usize) -> Result<usize, usize> {
    let bytes = document.as_bytes();
    // Each open bracket, and the indentation of its line.
    let mut open: Vec<(usize, usize)> = Vec::new();
    // The first that a later line was not indented into. It is to blame if they do not add up.
    let mut left = None;
    let (mut at, mut depth, mut starts_value) = (opener, parent, true);
    while let Some(&byte) = bytes.get(at) {
        let innermost = open.last().map_or(opener, |(at, _)| *at);
        match byte {
            b'[' | b'{' => open.push((at, depth)),
            b']' | b'}' if (byte == b']') != (bytes[innermost] == b'[') => break,
            b']' | b'}' if open.len() == 1 => return Ok(at + 1),
            b']' | b'}' => _ = open.pop(),
            b'"' | b'\'' if starts_value => {
                at = quoted(document, at).map_err(|quote| left.unwrap_or(quote))? - 1
            }
            b'#' if bytes[at - 1].is_ascii_whitespace() => {
                at += document[at..].find('\n').unwrap_or(document.len() - at);
                continue;
            }
            b'\n' => {
                let next = document[at + 1..].trim_start_matches([' ', '\t']);
                depth = document.len() - at - 1 - next.len();
                let reach = depth + usize::from(next.starts_with([']', '}']));
                let is_left = open.last().is_some_and(|(_, own)| reach <= *own);
                if is_left && !next.is_empty() && !next.starts_with(['\n', '#']) {
                    left.get_or_insert(innermost);
                }
            }
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            starts_value = b"[{,:".contains(&byte);
        }
        at += 1;
    }
    Err(left.or(open.last().map(|(at, _)| *at)).unwrap_or(opener))
}
