use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A place in an object. It is stored as a JSON Pointer, and shown as people write it:
/// `spec.containers[0].resources.limits["google.com/tpu"]`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[serde(transparent)]
pub struct FieldPath(String);

impl FieldPath {
    /// Takes a JSON Pointer such as `/spec/containers`. The empty pointer is the whole object.
    pub fn new(pointer: &str) -> Self {
        Self(pointer.into())
    }

    /// Goes down by one key, which may hold any character.
    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        let mut pointer = String::with_capacity(self.0.len() + key.len() + 4);
        pointer.push_str(&self.0);
        push_key(&mut pointer, key);
        Self(pointer)
    }

    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        Self(format!("{}/{index}", self.0))
    }

    /// Goes down by a JSON Pointer.
    #[must_use]
    pub fn join(&self, pointer: &str) -> Self {
        Self([&self.0, pointer].concat())
    }

    pub fn pointer(&self) -> &str {
        &self.0
    }

    /// The keys and indices from the root down, unescaped.
    pub fn segments(&self) -> impl Iterator<Item = Cow<'_, str>> {
        segments(&self.0)
    }
}

/// Keys are short, so a plain scan beats the searchers of `split` and `contains`.
pub(crate) fn segments(mut pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let find = |text: &str, wanted| text.bytes().position(|byte| byte == wanted);
    std::iter::from_fn(move || {
        let rest = &pointer[find(pointer, b'/')? + 1..];
        let segment;
        (segment, pointer) = rest.split_at(find(rest, b'/').unwrap_or(rest.len()));
        Some(match find(segment, b'~') {
            Some(_) => segment.replace("~1", "/").replace("~0", "~").into(),
            None => segment.into(),
        })
    })
}

pub(crate) fn push_key(pointer: &mut String, key: &str) {
    pointer.push('/');
    if !key.bytes().any(|byte| byte == b'~' || byte == b'/') {
        return pointer.push_str(key);
    }
    for character in key.chars() {
        match character {
            '~' => pointer.push_str("~0"),
            '/' => pointer.push_str("~1"),
            other => pointer.push(other),
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("the object");
        }
        for (depth, segment) in self.segments().enumerate() {
            let only = |allowed: fn(&u8) -> bool| {
                !segment.is_empty() && segment.as_bytes().iter().all(allowed)
            };
            if only(u8::is_ascii_digit) {
                write!(f, "[{segment}]")?;
            } else if only(u8::is_ascii_alphanumeric) {
                write!(f, "{}{segment}", if depth == 0 { "" } else { "." })?;
            } else {
                write!(f, "[{segment:?}]")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_escaped_in_the_pointer_and_quoted_for_people() {
        let path = FieldPath::new("/spec/containers").index(1).key("limits").key("a.io/b~c");
        assert_eq!(path.pointer(), "/spec/containers/1/limits/a.io~1b~0c");
        assert_eq!(path.to_string(), r#"spec.containers[1].limits["a.io/b~c"]"#);
    }
}
