//! What an unquoted word means. kubectl follows YAML 1.1, where `no` is false and `0644` octal.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Number;

use super::tree::Kind;

/// How a scalar was written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// Unquoted, so its spelling decides its type.
    Word,
    Text,
    Base64,
}

pub(super) fn resolve(text: Cow<'_, str>, form: Form) -> Result<Kind<'_>, String> {
    match form {
        Form::Word => plain(text),
        Form::Base64 => {
            let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            let text = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok());
            text.map(|text| Kind::Text(text.into()))
                .ok_or_else(|| "This !!binary value is not text in base64.".into())
        }
        Form::Text => Ok(Kind::Text(text)),
    }
}

fn plain(text: Cow<'_, str>) -> Result<Kind<'_>, String> {
    Ok(match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => {
            Kind::Bool(true)
        }
        "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            Kind::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" | ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF"
        | "-.inf" | "-.Inf" | "-.INF" => {
            return Err(format!("{text} is a number that JSON, and so Kubernetes, cannot hold."));
        }
        word => number(word).map_or(Kind::Text(text), Kind::Number),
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
        match float.fract() == 0.0 && float.abs() < 2_f64.powi(63) {
            true => Some((float as i64).into()),
            false => Number::from_f64(float),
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
