use std::ops::Range;
use std::sync::OnceLock;

use super::split::{self, DocumentSpan};
use super::{
    MAX_INPUT_BYTES, MAX_OBJECTS, Manifest, ReadError, ReadErrorKind, decode, helm, manifest,
    secrets,
};

/// Columns are counted from the nearest of these, so that a file of one line stays linear.
const CHECKPOINT_BYTES: usize = 1024;

/// One file's text, decoded and with `\n` line ends.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    pub(super) lossy: bool,
    documents: OnceLock<Vec<Document>>,
    checkpoints: OnceLock<Vec<(usize, Position)>>,
    rendered: OnceLock<Vec<helm::Rendered>>,
    secrets: OnceLock<Vec<Range<usize>>>,
}

/// A command reads a file more than once, and what is slow to find out is found out once.
#[derive(Debug)]
pub(super) struct Document {
    pub span: DocumentSpan,
    /// The limit that it is past.
    pub refusal: OnceLock<ReadError>,
}

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A stretch of one line of a [`Source`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub start: Position,
    /// Just past the last character.
    pub end: Position,
    /// The same stretch in [`Source::text`].
    pub bytes: Range<usize>,
}

impl Position {
    const FIRST: Self = Self { line: 1, column: 1 };

    fn after(self, text: &str) -> Self {
        match text.rsplit_once('\n') {
            Some((above, last)) => Self {
                line: self.line + 1 + above.matches('\n').count(),
                column: 1 + last.chars().count(),
            },
            None => Self { column: self.column + text.chars().count(), ..self },
        }
    }
}

impl Source {
    /// Takes UTF-8, or UTF-16 with its byte-order mark. `name` stands for the file in messages.
    pub fn decode(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self, ReadError> {
        let bytes = bytes.into();
        if bytes.len() > MAX_INPUT_BYTES {
            return Err(ReadError::too_large(name));
        }
        if bytes.starts_with(&[0x1f, 0x8b]) || bytes.starts_with(b"PK\x03\x04") {
            let error = ReadError::new(ReadErrorKind::NotText, name, "The file is compressed.");
            return Err(error.with_fix("Unpack it."));
        }
        let (text, lossy) = decode::decode(&bytes);
        drop(bytes);
        Ok(Self { lossy, ..Self::from_text(name, text) })
    }

    /// For text that comes from no file, such as a ConfigMap's. It links no decoder.
    pub fn from_text(name: &str, text: impl Into<String>) -> Self {
        let text = decode::normalize(text.into());
        let (documents, checkpoints, rendered, secrets) = Default::default();
        Self { name: name.into(), text, lossy: false, documents, checkpoints, rendered, secrets }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Up to one more than a file may have.
    pub(super) fn documents(&self) -> &[Document] {
        self.documents.get_or_init(|| {
            let spans = split::documents(&self.text).take(MAX_OBJECTS + 1);
            spans.map(|span| Document { span, refusal: OnceLock::new() }).collect()
        })
    }

    /// Every object in the file, in order and one at a time, with lists opened up.
    ///
    /// A broken document gives an error, and those after it are still read.
    pub fn manifests(&self) -> impl Iterator<Item = Result<Manifest<'_>, ReadError>> {
        manifest::read(self).map(|manifest| manifest?.checked())
    }

    /// [`Source::manifests`], for files of other things than objects, such as patches or values.
    pub fn values(&self) -> impl Iterator<Item = Result<Manifest<'_>, ReadError>> {
        manifest::read(self)
    }

    /// Whether this part of a line must stay out of a log.
    pub fn may_be_secret(&self, bytes: Range<usize>) -> bool {
        let all = self.secrets.get_or_init(|| secrets::documents(self));
        let next = all.get(all.partition_point(|document| document.end <= bytes.start));
        next.is_some_and(|document| document.start < bytes.end)
            || secrets::names_a_credential(&self.text, bytes)
    }

    /// The template that Helm rendered this place from, as its comment `# Source:` names it, and
    /// the part of the text that came from that template.
    pub fn helm_template(&self, location: &Location) -> Option<(&str, Range<usize>)> {
        let (all, at) =
            (self.rendered.get_or_init(|| helm::find(&self.text)), location.bytes.start);
        let found = all.get(all.partition_point(|each| each.output.end <= at))?;
        found.output.contains(&at).then(|| (&self.text[found.name.clone()], found.output.clone()))
    }

    /// The part of `bytes` that is on its first line.
    pub(super) fn locate(&self, bytes: Range<usize>) -> Location {
        let first = self.text.floor_char_boundary(bytes.start);
        let text = &self.text[first..self.text.floor_char_boundary(bytes.end).max(first)];
        let text = text.split('\n').next().unwrap_or_default().trim_end();
        let start = self.position(first);
        Location { start, end: start.after(text), bytes: first..first + text.len() }
    }

    pub(super) fn error(
        &self,
        kind: ReadErrorKind,
        bytes: Range<usize>,
        problem: impl Into<String>,
    ) -> ReadError {
        ReadError {
            location: Some(self.locate(bytes).into()),
            ..ReadError::new(kind, &self.name, problem)
        }
    }

    fn position(&self, offset: usize) -> Position {
        let checkpoints = self.checkpoints.get_or_init(|| {
            let mut last = (0, Position::FIRST);
            let offsets = (0..=self.text.len()).step_by(CHECKPOINT_BYTES);
            let checkpoints = offsets.map(|offset| {
                let offset = self.text.floor_char_boundary(offset);
                last = (offset, last.1.after(&self.text[last.0..offset]));
                last
            });
            checkpoints.collect()
        });
        let (from, position) = checkpoints[offset / CHECKPOINT_BYTES];
        position.after(&self.text[from..offset])
    }
}
