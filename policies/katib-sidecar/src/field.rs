//! Reads objects whose schema checks nothing, so that each fault names its object and field.

use serde_json::{Map, Value};
use slicegate_kit::object::wrong_type;
use slicegate_kit::{Code, FieldPath, Finding};

use crate::codes::COLLECTOR_CONFLICT;

/// The place in a pod that a fault of another object is shown at.
pub fn owners_path() -> FieldPath {
    FieldPath::new("/metadata/ownerReferences")
}

pub fn no_collector(reason: &str) -> String {
    format!("No metrics collector is added: {reason}.")
}

#[derive(Clone)]
pub struct Field<'a> {
    /// The object that holds the field, unless that is the pod.
    holder: Option<&'a str>,
    path: FieldPath,
    /// What a fault in the field is reported as.
    code: Code,
    pub value: &'a Value,
}

impl<'a> Field<'a> {
    pub fn pod(value: &'a Value) -> Self {
        Self { holder: None, path: FieldPath::default(), code: COLLECTOR_CONFLICT, value }
    }

    /// The root of another object. `holder` names it, as in `Trial "tune-a1"`.
    pub fn root(holder: &'a str, code: Code, value: &'a Value) -> Self {
        Self { holder: Some(holder), code, ..Self::pod(value) }
    }

    pub fn with_code(self, code: Code) -> Self {
        Self { code, ..self }
    }

    fn child(&self, path: FieldPath, value: &'a Value) -> Self {
        Self { holder: self.holder, path, code: self.code.clone(), value }
    }

    /// Goes down by keys joined with dots.
    pub fn at(&self, keys: &str) -> Result<Self, Finding> {
        keys.split('.').try_fold(self.clone(), |field, key| field.key(key))
    }

    pub fn key(&self, key: &str) -> Result<Self, Finding> {
        self.map()?;
        Ok(self.child(self.path.key(key), &self.value[key]))
    }

    pub fn map(&self) -> Result<Option<&'a Map<String, Value>>, Finding> {
        self.typed(Value::as_object, "a map")
    }

    pub fn flag(&self) -> Result<Option<bool>, Finding> {
        self.typed(Value::as_bool, "true or false")
    }

    pub fn number(&self) -> Result<Option<i64>, Finding> {
        self.typed(Value::as_i64, "a whole number")
    }

    /// The text, which is empty if the field is absent.
    pub fn text(&self) -> Result<&'a str, Finding> {
        self.typed(Value::as_str, "a string").map(Option::unwrap_or_default)
    }

    pub fn required_text(&self) -> Result<&'a str, Finding> {
        Some(self.text()?).filter(|text| !text.trim().is_empty()).ok_or_else(|| self.missing())
    }

    pub fn items(&self) -> Result<Vec<Self>, Finding> {
        let items = self.typed(Value::as_array, "a list")?.into_iter().flatten().enumerate();
        Ok(items.map(|(index, value)| self.child(self.path.index(index), value)).collect())
    }

    pub fn texts(&self) -> Result<Vec<&'a str>, Finding> {
        self.items()?.iter().map(Self::text).collect()
    }

    /// A map of strings, such as labels.
    pub fn pairs(&self) -> Result<Vec<(&'a str, &'a str)>, Finding> {
        let keys = self.map()?.into_iter().flat_map(Map::keys);
        keys.map(|key| Ok((key.as_str(), self.key(key)?.text()?))).collect()
    }

    pub fn missing(&self) -> Finding {
        self.fault("is not set").with_fix("Set it.")
    }

    /// A denial whose sentence is the field's path and then `predicate`.
    pub fn fault(&self, predicate: &str) -> Finding {
        self.placed(self.code.clone().error(&self.path, format!("{} {predicate}.", self.path)))
    }

    fn typed<T>(
        &self,
        read: fn(&'a Value) -> Option<T>,
        expected: &str,
    ) -> Result<Option<T>, Finding> {
        match read(self.value) {
            None if !self.value.is_null() => {
                Err(self.placed(wrong_type(&self.path, self.value, expected)))
            }
            found => Ok(found),
        }
    }

    fn placed(&self, finding: Finding) -> Finding {
        match self.holder {
            Some(holder) => {
                self.code.clone().error(&owners_path(), format!("In {holder}, {}", finding.problem))
            }
            None => finding,
        }
    }
}
