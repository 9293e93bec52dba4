//! Reads of a request only what its policy will look at.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::mask::{MapKey, Mask};
use crate::{Policy, Request};

/// A request whose objects hold only [`Policy::FIELDS`]. With `MAY_GLANCE`, a pod may hold only
/// [`Policy::GLANCED_FIELDS`].
pub(crate) struct Narrowed<P, const MAY_GLANCE: bool> {
    pub request: Request,
    pub is_glanced: bool,
    policy: PhantomData<P>,
}

impl<'de, P: Policy, const MAY_GLANCE: bool> Deserialize<'de> for Narrowed<P, MAY_GLANCE> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let glanced = if MAY_GLANCE { P::GLANCED_FIELDS } else { &[] };
        let (request, is_glanced) = json.deserialize_map(Through { fields: P::FIELDS, glanced })?;
        Ok(Self { request, is_glanced, policy: PhantomData })
    }
}

struct Through {
    fields: &'static [&'static str],
    glanced: &'static [&'static str],
}

impl<'de> Visitor<'de> for Through {
    type Value = (Request, bool);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an AdmissionRequest")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut request, mut is_glanced) = (Request::default(), false);
        while let Some(MapKey(key)) = map.next_key()? {
            match key.as_ref() {
                "kind" => request.kind = map.next_value()?,
                "resource" => request.resource = map.next_value()?,
                "operation" => request.operation = map.next_value()?,
                "subResource" => request.sub_resource = map.next_value()?,
                "namespace" => request.namespace = map.next_value()?,
                "userInfo" => request.user_info = map.next_value()?,
                "object" => {
                    // Our host sends the keys in order, so the kind is known by now.
                    is_glanced = !self.glanced.is_empty() && request.is_for("", "Pod");
                    let fields = if is_glanced { self.glanced } else { self.fields };
                    request.object = map.next_value_seed(&Mask::from_pointers(fields))?;
                }
                "oldObject" => {
                    request.old_object = map.next_value_seed(&Mask::from_pointers(self.fields))?;
                }
                _ => map.next_value().map(|IgnoredAny| ())?,
            }
        }
        Ok((request, is_glanced))
    }
}
