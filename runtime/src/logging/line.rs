//! Makes each event one bounded line that a terminal shows as it is. Events quote users' text.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::Value;

/// Container runtimes split a line at 16 KiB, and neither half is then JSON.
const MAX_BYTES: usize = 16_000;
const CUT: &str = " [cut]";

/// Whether a terminal would act on the character, or reorder the text around it.
fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The longest texts are cut, so that the line stays JSON and keeps every field.
pub fn json(line: &str) -> Cow<'_, str> {
    let mut escaped = escape(line, is_active);
    if escaped.len() <= MAX_BYTES {
        return escaped;
    }
    let Ok(Value::Object(mut fields)) = serde_json::from_str(line) else {
        return text(line, false);
    };
    let mut limit = MAX_BYTES;
    while escaped.len() > MAX_BYTES && limit > 0 {
        limit = limit * 3 / 4;
        fields.values_mut().for_each(|value| cut_texts(value, limit));
        escaped = escape(&Value::from(fields.clone()).to_string(), is_active).into_owned().into();
    }
    escaped
}

/// With `has_colors`, escape characters stay. The formatter has taken them out of the message.
pub fn text(line: &str, has_colors: bool) -> Cow<'_, str> {
    let mut line =
        escape(line, |character| is_active(character) && !(has_colors && character == '\x1b'));
    if line.len() > MAX_BYTES {
        cut(line.to_mut(), MAX_BYTES - CUT.len());
    }
    line
}

fn cut_texts(value: &mut Value, limit: usize) {
    match value {
        Value::String(text) if text.len() > limit + CUT.len() => cut(text, limit),
        Value::Array(items) => items.iter_mut().for_each(|item| cut_texts(item, limit)),
        Value::Object(fields) => fields.values_mut().for_each(|value| cut_texts(value, limit)),
        _ => {}
    }
}

fn cut(text: &mut String, limit: usize) {
    text.truncate(text.floor_char_boundary(limit));
    text.push_str(CUT);
}

fn escape(line: &str, should_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if line.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return line.into();
    }
    let escaped = line.chars().fold(String::with_capacity(line.len()), |mut text, character| {
        match should_escape(character) {
            // Writing to a String cannot fail.
            true => _ = write!(text, "\\u{:04x}", u32::from(character)),
            false => text.push(character),
        }
        text
    });
    escaped.into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ACTIVE: &str = "a\u{9b}2J\u{7f}\u{202e}\u{2066}\u{200f}\u{2028}\n\x1b\u{e9}";

    #[test]
    fn active_characters_are_escaped_and_mean_the_same() {
        let event = json!({"name": ACTIVE});
        let line = json(&event.to_string()).into_owned();
        assert_eq!(
            line,
            "{\"name\":\"a\\u009b2J\\u007f\\u202e\\u2066\\u200f\\u2028\\n\\u001b\u{e9}\"}"
        );
        assert_eq!(line.parse::<Value>().unwrap(), event);
        assert!(!text(ACTIVE, false).contains(is_active));
        assert_eq!(text("\x1b[2m\n", true), "\x1b[2m\\u000a");
    }

    #[test]
    fn a_long_line_is_cut_and_keeps_its_short_fields() {
        for long in ["x", "\u{9b}", "\"", "\u{1f600}"].map(|text| text.repeat(100_000)) {
            let event = json!({"a": long, "span": {"b": long}, "uid": "1"}).to_string();
            let line = json(&event);
            assert!((MAX_BYTES / 2..=MAX_BYTES).contains(&line.len()), "{}", line.len());
            let read: Value = line.parse().unwrap();
            assert_eq!(read["uid"], "1");
            assert!(read["span"]["b"].as_str().unwrap().ends_with(CUT));
            assert!(text(&long, false).len() <= MAX_BYTES);
        }
    }
}
