//! Keeps what became of each object until the page asks for it.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};

/// Each pod lists all hosts of its slice. So texts longer than this are kept only once.
const SHARED_BYTES: usize = 256;
/// The one key of a map that stands for such a text. No field of Kubernetes has that name.
const REFERENCE: &str = "\0";

/// One object, and what the policies made of it.
pub struct Archived {
    pub original: Value,
    pub(crate) entry: Value,
}

#[derive(Default)]
pub struct Archive {
    /// The original and the entry as JSON, which takes a fraction of a tree's memory.
    objects: Vec<String>,
    texts: Vec<Rc<str>>,
    places: HashMap<Rc<str>, usize>,
}

impl Archived {
    /// After mutation. A denial discards every change.
    pub fn object(&self) -> &Value {
        &self.entry["object"]
    }
}

impl Archive {
    pub fn len(&self) -> usize {
        self.objects.len()
    }

    /// Takes the IDs in any order.
    pub fn put(&mut self, id: usize, Archived { original, entry }: Archived) {
        let mut both = Value::Array(vec![original, entry]);
        self.share(&mut both);
        self.objects.resize(self.objects.len().max(id + 1), Default::default());
        self.objects[id] = both.to_string();
    }

    pub fn get(&self, id: usize) -> Option<Archived> {
        let json = self.objects.get(id)?;
        let mut both: Value = serde_json::from_str(json).ok()?;
        self.restore(&mut both);
        let (original, entry) = (both[0].take(), both[1].take());
        Some(Archived { original, entry })
    }

    fn share(&mut self, value: &mut Value) {
        match value {
            Value::String(text) if text.len() > SHARED_BYTES => {
                let place = self.places.entry(text.as_str().into()).or_insert_with_key(|text| {
                    self.texts.push(text.clone());
                    self.texts.len() - 1
                });
                *value = json!({REFERENCE: place});
            }
            Value::Array(list) => list.iter_mut().for_each(|item| self.share(item)),
            Value::Object(map) => map.values_mut().for_each(|item| self.share(item)),
            _ => {}
        }
    }

    fn restore(&self, value: &mut Value) {
        let shared = value[REFERENCE].as_u64().and_then(|place| self.texts.get(place as usize));
        match (shared, &mut *value) {
            (Some(text), _) => *value = Value::from(&**text),
            (_, Value::Array(list)) => list.iter_mut().for_each(|item| self.restore(item)),
            (_, Value::Object(map)) => map.values_mut().for_each(|item| self.restore(item)),
            _ => {}
        }
    }
}
