use serde_json::Value;

/// Short ways to change an object.
pub trait Edit: Sized {
    /// Sets the value at a JSON Pointer, making maps on the way. Null removes it.
    fn with(self, pointer: &str, value: impl Into<Value>) -> Self;

    fn without(self, pointer: &str) -> Self {
        self.with(pointer, Value::Null)
    }

    fn labelled(self, key: &str, value: impl Into<Value>) -> Self {
        self.with(&format!("/metadata/labels/{}", key.replace('/', "~1")), value)
    }

    fn annotated(self, key: &str, value: impl Into<Value>) -> Self {
        self.with(&format!("/metadata/annotations/{}", key.replace('/', "~1")), value)
    }
}

impl Edit for Value {
    fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        let (parents, last) = pointer.rsplit_once('/').unwrap();
        let key = |segment: &str| segment.replace("~1", "/");
        let parent = parents.split('/').skip(1).fold(&mut self, |value, segment| {
            match segment.parse::<usize>() {
                Ok(index) => &mut value[index],
                Err(_) => &mut value[key(segment)],
            }
        });
        match value.into() {
            Value::Null => _ = parent.as_object_mut().map(|map| map.remove(&key(last))),
            value => parent[key(last)] = value,
        }
        self
    }
}
