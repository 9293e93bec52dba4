//! Puts text into YAML, so that it reads back as that very text.

use std::fmt::Write;

/// YAML reads these as booleans or as null.
const KEYWORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];

pub(super) fn scalar(text: &str) -> String {
    let is_plain =
        text.trim_start_matches("--").starts_with(|first: char| first.is_ascii_alphabetic())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@=".contains(&byte))
            && !text.ends_with(':')
            && !KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return text.into();
    }
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted += "\\n",
            ' '..='~' => quoted.push(character),
            other => _ = write!(quoted, "\\U{:08x}", u32::from(other)),
        }
    }
    quoted + "\""
}

pub(super) fn indent(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{:spaces$}{line}\n", "")).collect()
}
