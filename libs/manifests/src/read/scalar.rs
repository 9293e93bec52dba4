//! What an unquoted word means. kubectl follows YAML 1.1, where `no` is false and `0644` octal.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Number;

use super::tree::NodeKind;

/// How a scalar was written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScalarForm {
    /// Unquoted, so its spelling decides its type.
    Word,
    Text,
    Base64,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ScalarError {
    #[error("This !!binary value is not text in base64.")]
    NotBase64,
    #[error("{0} is a number that JSON, and so Kubernetes, cannot hold.")]
    NotFinite(String),
}

pub(super) fn resolve(text: Cow<'_, str>, form: ScalarForm) -> Result<NodeKind<'_>, ScalarError> {
    match form {
        ScalarForm::Word => plain(text),
        ScalarForm::Base64 => {
            let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            let text = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok());
            text.map(|text| NodeKind::Text(text.into())).ok_or(ScalarError::NotBase64)
        }
        ScalarForm::Text => Ok(NodeKind::Text(text)),
    }
}

fn plain(text: Cow<'_, str>) -> Result<NodeKind<'_>, ScalarError> {
    Ok(match &*text {
        "" | "~" | "null" | "Null" | "NULL" => NodeKind::Null,
        "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => {
            NodeKind::Bool(true)
        }
        "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            NodeKind::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" | ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF"
        | "-.inf" | "-.Inf" | "-.INF" => {
            return Err(ScalarError::NotFinite(text.into()));
        }
        word => number(word).map_or(NodeKind::Text(text), NodeKind::Number),
    })
}

fn number(word: &str) -> Option<Number> {
    if !word.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    let word = word.replace('_', "");
    integer(&word).or_else(|| {
        // The word starts with no letter, and what Rust reads as infinity is left out.
        let float = word.parse::<f64>().ok().filter(|float| float.is_finite())?;
        if float.fract() == 0.0 && float.abs() < 2_f64.powi(63) {
            Some((float as i64).into())
        } else {
            Number::from_f64(float)
        }
    })
}

fn integer(word: &str) -> Option<Number> {
    let (radix, digits) = match word.strip_prefix(['+', '-']).unwrap_or(word).as_bytes() {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', b'o' | b'O', digits @ ..] | digits @ [b'0', ..] => (8, digits),
        digits => (10, digits),
    };
    let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?;
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Number::from_i128(if word.starts_with('-') { -size } else { size })
}
