//! An object's name and owners, for the log. Reading stops as soon as both are known: the API server
//! sends them before `managedFields` and `spec`, which are most of a pod.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

#[derive(Debug, Default, PartialEq)]
pub struct Identity {
    pub name: Option<String>,
    pub generate_name: Option<String>,
    pub owners: Vec<LoggedOwner>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct LoggedOwner {
    pub kind: String,
    pub name: String,
    pub controller: Option<bool>,
}

impl Identity {
    pub fn of(object: &RawValue) -> Self {
        let mut identity = Self::default();
        let reader = IdentityReader { identity: &mut identity, is_in_metadata: false };
        // An early stop is an error to the parser. So is a wrong shape, which the policies judge.
        let _ = reader.deserialize(object);
        identity
    }

    fn is_complete(&self) -> bool {
        !self.owners.is_empty() && (self.name.is_some() || self.generate_name.is_some())
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "camelCase")]
enum IdentityField {
    Metadata,
    Name,
    GenerateName,
    OwnerReferences,
    #[serde(other)]
    Other,
}

struct IdentityReader<'a> {
    identity: &'a mut Identity,
    is_in_metadata: bool,
}

impl<'de> DeserializeSeed<'de> for IdentityReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for IdentityReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { identity, is_in_metadata } = self;
        while !identity.is_complete()
            && let Some(key) = map.next_key()?
        {
            match (is_in_metadata, key) {
                (false, IdentityField::Metadata) => {
                    return map.next_value_seed(IdentityReader { identity, is_in_metadata: true });
                }
                (true, IdentityField::Name) => identity.name = map.next_value()?,
                (true, IdentityField::GenerateName) => identity.generate_name = map.next_value()?,
                (true, IdentityField::OwnerReferences) => {
                    identity.owners = map.next_value::<Option<_>>()?.unwrap_or_default();
                }
                _ => map.next_value().map(|IgnoredAny| ())?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_the_fields_does_not_matter() {
        let (name, owners) = (r#""name":"a""#, r#""ownerReferences":[{"kind":"Job","name":"b"}]"#);
        let other = r#""labels":{"name":"c"}"#;
        for fields in [[name, owners, other], [owners, other, name], [other, name, owners]] {
            let object = format!(r#"{{"name":"d","metadata":{{{}}},"spec":1}}"#, fields.join(","));
            let owners =
                vec![LoggedOwner { kind: "Job".into(), name: "b".into(), controller: None }];
            let expected = Identity { name: Some("a".into()), generate_name: None, owners };
            assert_eq!(Identity::of(&RawValue::from_string(object).unwrap()), expected);
        }
    }
}
