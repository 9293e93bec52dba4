//! A document's text as a row of tokens.

use std::borrow::Cow;
use std::ops::Range;

use serde_saphyr::granit_parser::{
    ErrorKind, Event, Marker, Options, Parser, ScalarStyle, StrInput, Tag,
};

use super::scalar::ScalarForm;

/// An anchor of 0 is none.
pub(super) enum Token<'a> {
    Scalar {
        text: Cow<'a, str>,
        form: ScalarForm,
        anchor: usize,
    },
    Alias {
        anchor: usize,
    },
    List {
        anchor: usize,
    },
    Map {
        anchor: usize,
    },
    /// Of a list, a map or the text.
    End,
}

pub(super) struct SyntaxError {
    pub at: usize,
    pub kind: ErrorKind,
}

pub(super) enum Tokens<'a> {
    Yaml(Box<Parser<'a, StrInput<'a>>>),
    /// Text that is known to be JSON. It allows characters in a string that YAML does not.
    Json {
        text: &'a str,
        at: usize,
    },
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, is_json: bool) -> Self {
        if is_json {
            return Self::Json { text, at: 0 };
        }
        let mut options = Options::default();
        options.set_emit_comments(false);
        options.block_scalar_eof_without_line_feed = true;
        Self::Yaml(Box::new(Parser::new_from_str_with_options(text, options)))
    }

    pub fn next(&mut self) -> Result<(Token<'a>, Range<usize>), SyntaxError> {
        match self {
            Self::Yaml(parser) => next_yaml(parser),
            Self::Json { text, at } => next_json(text, *at).inspect(|(_, bytes)| *at = bytes.end),
        }
    }
}

fn next_yaml<'a>(
    parser: &mut Parser<'a, StrInput<'a>>,
) -> Result<(Token<'a>, Range<usize>), SyntaxError> {
    let offset = |marker: &Marker| marker.byte_offset().unwrap_or(marker.index());
    for event in parser {
        let (event, span) = event.map_err(|error| SyntaxError {
            at: offset(error.marker()),
            kind: error.kind().clone(),
        })?;
        let token = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                Token::Scalar { text: value, form: form(style, tag.as_deref()), anchor: anchor_id }
            }
            Event::Alias { anchor_id, .. } => Token::Alias { anchor: anchor_id },
            Event::SequenceStart { anchor_id, .. } => Token::List { anchor: anchor_id },
            Event::MappingStart { anchor_id, .. } => Token::Map { anchor: anchor_id },
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => Token::End,
            _ => continue,
        };
        return Ok((token, offset(&span.start)..offset(&span.end)));
    }
    Ok((Token::End, 0..0))
}

fn form(style: ScalarStyle, tag: Option<&Tag>) -> ScalarForm {
    match tag {
        None if matches!(style, ScalarStyle::Plain { .. }) => ScalarForm::Word,
        Some(tag) if matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null")) => {
            ScalarForm::Word
        }
        Some(tag) if tag.suffix() == "binary" => ScalarForm::Base64,
        _ => ScalarForm::Text,
    }
}

fn next_json(text: &str, at: usize) -> Result<(Token<'_>, Range<usize>), SyntaxError> {
    let rest = text[at..].trim_start_matches([' ', '\t', '\n', ',', ':']);
    let at = text.len() - rest.len();
    let (token, length) = match rest.as_bytes().first() {
        None => (Token::End, 0),
        Some(b']' | b'}') => (Token::End, 1),
        Some(b'[') => (Token::List { anchor: 0 }, 1),
        Some(b'{') => (Token::Map { anchor: 0 }, 1),
        Some(b'"') => {
            let (text, length) = json_string(rest)
                .ok_or(SyntaxError { at, kind: ErrorKind::InvalidUnicodeEscape })?;
            (Token::Scalar { text, form: ScalarForm::Text, anchor: 0 }, length)
        }
        Some(_) => {
            let length = rest.find([' ', '\t', '\n', ',', ']', '}']).unwrap_or(rest.len());
            (
                Token::Scalar { text: rest[..length].into(), form: ScalarForm::Word, anchor: 0 },
                length,
            )
        }
    };
    Ok((token, at..at + length))
}

/// The string that `text` starts with, and its length as written.
fn json_string(text: &str) -> Option<(Cow<'_, str>, usize)> {
    let stop = 1 + text[1..].find(['"', '\\'])?;
    if text[stop..].starts_with('"') {
        return Some((text[1..stop].into(), stop + 1));
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    Some((strings.next()?.ok()?.into(), strings.byte_offset()))
}
