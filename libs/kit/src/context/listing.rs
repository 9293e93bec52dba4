use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::ContextError;
use crate::mask::MapKey;

/// A list as the host sent it, so that a policy parses only the fields that it needs.
#[derive(Clone, Debug)]
pub struct Listing(pub String);

/// What a list says beside its items.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ListMarks {
    /// Set by a host that honoured [`super::List::disable_cache`].
    pub uncached: bool,
    /// Uncached lists are slow just now, and no other server with other policies admits pods.
    pub prefer_gets: bool,
}

impl Listing {
    /// Hands over each item as it is parsed, in no order. A list can have thousands.
    pub fn for_each<'a, T: Deserialize<'a>>(
        &'a self,
        mut visit: impl FnMut(T),
    ) -> Result<ListMarks, ContextError> {
        let mut json = serde_json::Deserializer::from_str(&self.0);
        let marks = json.deserialize_map(ListReply(Items(&mut visit)));
        marks.and_then(|marks| json.end().map(|()| marks)).map_err(ContextError::unreadable)
    }
}

struct ListReply<'v, T>(Items<'v, T>);

struct Items<'v, T>(&'v mut dyn FnMut(T));

impl<'de, T: Deserialize<'de>> Visitor<'de> for ListReply<'_, T> {
    type Value = ListMarks;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<ListMarks, A::Error> {
        let (mut marks, mut items) = (ListMarks::default(), None);
        while let Some(MapKey(key)) = map.next_key()? {
            match key.as_ref() {
                "items" => items = Some(map.next_value_seed(&mut self.0)?),
                "uncached" => marks.uncached = map.next_value()?,
                "preferGets" => marks.prefer_gets = map.next_value()?,
                _ => map.next_value().map(|IgnoredAny| ())?,
            }
        }
        items.map(|()| marks).ok_or_else(|| serde::de::Error::missing_field("items"))
    }
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for &mut Items<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for &mut Items<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("items")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.0(item);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str) -> Result<(Vec<u8>, bool), String> {
        let mut items = Vec::new();
        let marks = Listing(json.into()).for_each(|item| items.push(item));
        marks.map(|marks| (items, marks.uncached)).map_err(|error| error.to_string())
    }

    #[test]
    fn the_mark_is_read_on_either_side_of_the_items() {
        assert_eq!(read(r#"{"items":[1,2],"kind":{},"uncached":true}"#), Ok((vec![1, 2], true)));
        assert_eq!(read(r#"{"uncached":true,"items":[]}"#), Ok((vec![], true)));
        assert_eq!(read(r#"{"items":[3]}"#), Ok((vec![3], false)));
    }

    #[test]
    fn a_broken_reply_is_never_a_short_list() {
        for (json, cause) in [
            ("{}", "missing field `items`"),
            (r#"{"items":null}"#, "expected items"),
            (r#"{"items":[1,"#, "EOF"),
            (r#"{"items":[]}{}"#, "trailing characters"),
        ] {
            assert!(read(json).unwrap_err().contains(cause), "{json}");
        }
    }
}
