use serde_json::Value;
use slicegate_kit::object::wrong_type;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::check_filled_in;

/// A number, and the field to change for another.
#[derive(Clone, Debug)]
pub struct Count {
    /// After defaults and arithmetic.
    pub value: u32,
    pub path: FieldPath,
    /// What the field holds. Null if it is absent.
    pub given: Value,
    /// What the field must gain for the value to gain 1.
    pub step: u32,
}

impl Count {
    /// The field `key` of the map at `path`. What is absent or no count means `default`.
    pub fn read(map: &Value, path: &FieldPath, key: &str, default: u32) -> Self {
        let given = map[key].clone();
        Self { value: whole(&given).unwrap_or(default), path: path.key(key), given, step: 1 }
    }

    /// A number that follows from the kind, and that no field holds.
    pub fn fixed(value: u32, path: &FieldPath) -> Self {
        Self { value, path: path.clone(), given: Value::Null, step: 1 }
    }

    #[must_use]
    pub fn meaning(self, value: u32) -> Self {
        Self { value, ..self }
    }

    /// The value, or an error if the field holds what Kubernetes takes for no count.
    pub fn checked(&self) -> Result<u32, Finding> {
        let Self { path, given, .. } = self;
        if given.is_null() || whole(given).is_some() {
            return Ok(self.value);
        }
        let text = given.as_str().unwrap_or_default();
        check_filled_in(path, text)?;
        Err(match text.parse::<u32>() {
            Ok(_) => wrong_type(path, given, "a whole number").with_fix("Remove the quotes."),
            Err(_) => wrong_type(path, given, "a number from 0 to 2147483647"),
        })
    }

    pub(crate) fn first_fault<'a>(
        counts: impl IntoIterator<Item = &'a Self>,
    ) -> Option<Box<Finding>> {
        counts.into_iter().find_map(|count| count.checked().err()).map(Box::new)
    }

    /// `4`, or `not set, which means 1`.
    pub fn found(&self) -> String {
        match &self.given {
            Value::Null => format!("not set, which means {}", self.value),
            given => given.to_string(),
        }
    }

    /// The field's own name, such as `parallelism`.
    pub fn key(&self) -> &str {
        self.path.pointer().rsplit('/').next().unwrap_or_default()
    }
}

fn whole(value: &Value) -> Option<u32> {
    value.as_u64().filter(|number| *number <= i32::MAX as u64).map(|number| number as u32)
}
