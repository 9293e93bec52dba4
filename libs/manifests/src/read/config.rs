use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;
use slicegate_kit::FieldPath;

use super::ReadErrorKind::{Empty, Unusable};
use super::{ReadError, Source, parse};

/// The first document of any YAML or JSON text, or null. A repeated key overrides in silence.
pub fn read_value(name: &str, text: &str) -> Result<Value, ReadError> {
    let source = Source::from_text(name, text);
    let document = parse::documents(&source).next().transpose()?;
    document.map_or(Ok(Value::Null), |first| parse::expand(&source, &first.tree, first.root))
}

/// Reads a file of one YAML or JSON document into `T`.
///
/// `name` stands for the file in the error, which also gives the line. What is a warning in a
/// manifest, such as a repeated key, is an error here. So is an empty file: that is what a failed
/// command leaves, and it would turn every setting off in silence.
pub fn read_config<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, ReadError> {
    let source = Source::decode(name, bytes)?;
    let mut documents = parse::documents(&source);
    let Some(document) = documents.next().transpose()? else {
        return Err(ReadError::new(Empty, name, "The file is empty, or has only comments."));
    };
    if let Some(second) = documents.next().transpose()? {
        let bytes = second.tree.find(second.root, &FieldPath::default());
        return Err(source.error(
            Unusable,
            bytes,
            "The file must hold one document, but this is a second.",
        ));
    }
    if let Some((location, warning)) = document.warnings.first() {
        return Err(source.error(Unusable, location.bytes.clone(), &warning.problem));
    }
    let value = parse::expand(&source, &document.tree, document.root)?;
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().iter().fold(FieldPath::default(), |path, segment| match segment {
            Segment::Seq { index } => path.index(*index),
            Segment::Map { key } | Segment::Enum { variant: key } => path.key(key),
            Segment::Unknown => path,
        });
        let place = if path.pointer().is_empty() { "The file".into() } else { path.to_string() };
        let problem = format!("{place} cannot be read: {}.", error.inner());
        let message = error.inner().to_string();
        let key = path.segments().last().unwrap_or_default();
        let fix = nearest_field(&key, &message).map(|name| format!("Did you mean {name}?"));
        ReadError {
            fix,
            ..source.error(Unusable, document.tree.find(document.root, &path), problem)
        }
    })
}

/// serde gives the fields that it knows only in its message, each in backquotes.
fn nearest_field<'a>(key: &str, message: &'a str) -> Option<&'a str> {
    let known =
        message.strip_prefix(&format!("unknown field `{key}`"))?.split('`').skip(1).step_by(2);
    let likeness = |name: &&str| strsim::jaro_winkler(&name.to_lowercase(), &key.to_lowercase());
    known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|name| likeness(name) > 0.7)
}
