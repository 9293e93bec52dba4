//! How the parts of a workload that slicegate reads are described.

#[derive(Clone, Copy)]
pub enum FieldType {
    Integer,
    Boolean,
    Text,
    /// A number or a string, as in `4` and `500m`.
    Quantity,
    /// A map with keys of the user's choice, with those keys that slicegate looks for.
    Free(&'static FieldType, &'static [&'static str]),
    List(&'static FieldType),
    Map(&'static MapFields),
    /// A whole object, of the kind that it names.
    Object,
}

pub struct MapFields {
    /// The fields that are looked into.
    pub read: &'static [(&'static str, FieldType)],
    /// The names of the rest, with spaces between them. A real field is no near miss of another.
    pub others: &'static str,
}

impl MapFields {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.read.iter().map(|(name, _)| *name).chain(self.others.split_whitespace())
    }

    pub fn type_of(&self, key: &str) -> Option<FieldType> {
        self.read.iter().find(|(name, _)| *name == key).map(|(_, found)| *found)
    }
}

/// `fields!("a" => Integer, "b" => Text; "c d")`: the map with those fields, and the others' names.
macro_rules! fields {
    ($($name:literal => $type:expr),*; $others:expr) => {
        FieldType::Map(&$crate::fields::schema::MapFields { read: &[$(($name, $type)),*], others: $others })
    };
}

pub(crate) use fields;
