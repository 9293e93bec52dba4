//! Values that a template engine or a reader was meant to replace.

use slicegate_kit::{FieldPath, Finding};

use crate::codes::PLACEHOLDER;

/// Whether `text` holds a mark such as `${NAME}`, `$NAME`, `<NAME>`, `{{ name }}` or `{name}`, or is
/// a word in capitals as manuals write them. `$(NAME)` is none, since the kubelet expands it.
pub fn is_placeholder(text: &str) -> bool {
    let encloses = |open, close| {
        let inside = text.split_once(open).and_then(|(_, rest)| rest.split_once(close));
        inside.is_some_and(|(inside, _)| inside.contains(char::is_alphanumeric))
    };
    let starts_name = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let is_in_capitals = text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        && (text.contains('_') || text.len() >= "TOPOLOGY".len());
    encloses('{', '}')
        || encloses('<', '>')
        || text.split('$').skip(1).any(starts_name)
        || is_in_capitals
}

/// Denies the value at `path` if it is a placeholder.
pub fn check_filled_in(path: &FieldPath, text: &str) -> Result<(), Finding> {
    if !is_placeholder(text) {
        return Ok(());
    }
    let problem =
        format!("{path} is {text:?}, which looks like a placeholder that was never filled in.");
    Err(PLACEHOLDER
        .error(path, problem)
        .with_fix("Put the real value there, or render the template first."))
}

/// The warning for a placeholder where it cannot hang a slice, as in a name: a template is filled
/// in later, and the API server stops one that is not.
pub fn unfilled(path: &FieldPath, text: &str) -> Option<Finding> {
    check_filled_in(path, text).err().map(Finding::into_warning)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_marks_of_common_template_engines_are_placeholders() {
        for text in [
            "${NAME}",
            "job-${ID}",
            "$NAME",
            "<TOPOLOGY>",
            "<your topology>",
            "{{ .Values.x }}",
            "{topology}",
            "TPU_TYPE",
            "TOPOLOGY",
        ] {
            assert!(is_placeholder(text), "{text}");
        }
    }

    #[test]
    fn values_and_plain_mistakes_are_none() {
        for text in ["", "4x4", "4X4", "tpu-v6e-slice", "TPU", "$(POD_IP)", "5$", "{}", "a>b<c"] {
            assert!(!is_placeholder(text), "{text}");
        }
    }
}
