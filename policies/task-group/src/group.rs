//! Reads a TaskResourceGroup. A mutating webhook runs before the CRD's schema is checked, so any
//! field may hold anything.

use serde_json::Value;
use slicegate_kit::object::{checked_items, text_in, wrong_type};
use slicegate_kit::{FieldPath, Finding};

/// Seconds that a group leaves unset, with Kuscia's defaults.
pub(crate) const LIFECYCLE: (&str, i64) = ("lifecycleSeconds", 300);
pub(crate) const RETRY_INTERVAL: (&str, i64) = ("retryIntervalSeconds", 30);
pub(crate) const RESERVATION: (&str, i64) = ("resourceReservedSeconds", 30);

#[derive(Clone, Debug, Default)]
pub struct TaskResourceGroup {
    /// Empty while the API server has yet to apply `generateName`.
    pub name: String,
    /// Empty until the group is stored.
    pub uid: String,
    pub initiator: String,
    pub min_reserved_members: Option<i64>,
    pub lifecycle_seconds: Option<i64>,
    pub retry_interval_seconds: Option<i64>,
    pub resource_reserved_seconds: Option<i64>,
    /// `parties`, then `outOfControlledParties`.
    pub parties: Vec<Party>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Party {
    pub path: FieldPath,
    /// Whether it is in `parties`. The pods of `outOfControlledParties` are never written to.
    pub controlled: bool,
    /// The party's namespace.
    pub domain: String,
    pub role: String,
    /// The name of its TaskResource, or empty.
    pub resource_name: String,
    pub min_reserved_pods: Option<i64>,
    pub pods: Vec<String>,
}

impl TaskResourceGroup {
    pub fn read(object: &Value) -> Result<Self, Finding> {
        let metadata = GroupFields::of(&object["metadata"], FieldPath::new("/metadata"))?;
        let spec = GroupFields::of(&object["spec"], FieldPath::new("/spec"))?;
        let mut parties = Vec::new();
        for (list, controlled) in [("parties", true), ("outOfControlledParties", false)] {
            for party in spec.maps(list)? {
                let pods = party.maps("pods")?;
                parties.push(Party {
                    controlled,
                    domain: party.text("domainID")?,
                    role: party.text("role")?,
                    resource_name: party.text("taskResourceName")?,
                    min_reserved_pods: party.integer("minReservedPods")?,
                    pods: pods.iter().map(|pod| pod.text("name")).collect::<Result<_, _>>()?,
                    path: party.path,
                });
            }
        }
        Ok(Self {
            name: metadata.text("name")?,
            uid: metadata.text("uid")?,
            initiator: spec.text("initiator")?,
            min_reserved_members: spec.integer("minReservedMembers")?,
            lifecycle_seconds: spec.integer(LIFECYCLE.0)?,
            retry_interval_seconds: spec.integer(RETRY_INTERVAL.0)?,
            resource_reserved_seconds: spec.integer(RESERVATION.0)?,
            parties,
        })
    }

    /// How many parties must be reserved: all, unless the group says otherwise.
    pub fn quorum(&self) -> i64 {
        self.min_reserved_members.unwrap_or(self.parties.len() as i64)
    }

    /// The seconds from the group's creation to its expiry.
    pub fn lifecycle(&self) -> i64 {
        self.lifecycle_seconds.filter(|seconds| *seconds > 0).unwrap_or(LIFECYCLE.1)
    }

    /// The seconds between a failed attempt and the next.
    pub fn retry_interval(&self) -> i64 {
        self.retry_interval_seconds.filter(|seconds| *seconds > 0).unwrap_or(RETRY_INTERVAL.1)
    }

    /// Each duration's field and default, and what the group states.
    pub(crate) fn durations(&self) -> [((&'static str, i64), Option<i64>); 3] {
        [
            (LIFECYCLE, self.lifecycle_seconds),
            (RETRY_INTERVAL, self.retry_interval_seconds),
            (RESERVATION, self.resource_reserved_seconds),
        ]
    }
}

impl Party {
    /// The pods that a party in this cluster needs: as stated if that is possible, else all.
    pub fn local_minimum(&self) -> i64 {
        let all = self.pods.len() as i64;
        self.min_reserved_pods.filter(|stated| (1..=all).contains(stated)).unwrap_or(all)
    }
}

/// A map, and its place in the group.
struct GroupFields<'a> {
    map: &'a Value,
    path: FieldPath,
}

impl<'a> GroupFields<'a> {
    fn of(map: &'a Value, path: FieldPath) -> Result<Self, Finding> {
        match map {
            Value::Null | Value::Object(_) => Ok(Self { map, path }),
            other => Err(wrong_type(&path, other, "a map")),
        }
    }

    fn text(&self, key: &str) -> Result<String, Finding> {
        Ok(text_in(self.map, &self.path, key)?.unwrap_or_default().into())
    }

    fn integer(&self, key: &str) -> Result<Option<i64>, Finding> {
        let value = &self.map[key];
        // The API server takes `2.0` for an integer.
        let whole = |number: &f64| number.fract() == 0.0 && number.abs() < 2_f64.powi(53);
        match value.as_i64().or(value.as_f64().filter(whole).map(|number| number as i64)) {
            None if !value.is_null() => {
                Err(wrong_type(&self.path.key(key), value, "a whole number")
                    .with_fix("Write digits only, with no quotes and no unit."))
            }
            number => Ok(number),
        }
    }

    fn maps(&self, key: &str) -> Result<Vec<Self>, Finding> {
        let path = self.path.key(key);
        let items = checked_items(&self.map[key], &path)?.iter().enumerate();
        items.map(|(index, item)| Self::of(item, path.index(index))).collect()
    }
}
