//! The objects that the linked policies read.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;
use slicegate_doctor::Capacity;
use slicegate_kit::Context;
use slicegate_kit::context::{ContextError, Get, List, Listing, MemoryContext};
use slicegate_pipeline::Store;
use slicegate_workloads::as_stored;

#[derive(Clone, Default)]
pub struct Objects {
    kinds: Rc<RefCell<HashMap<String, Kind>>>,
    /// The nodes among them, and what holds those.
    pub capacity: Rc<RefCell<Capacity>>,
}

#[derive(Default)]
struct Kind {
    memory: MemoryContext,
    /// By `apiVersion`, namespace and name.
    places: HashMap<[String; 3], usize>,
}

impl Objects {
    /// A removed object leaves a null behind, so that the others keep their places.
    fn put(&self, object: Value, namespace: &str, is_kept: bool) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut kinds = self.kinds.borrow_mut();
        let Kind { memory, places } = kinds.entry(text(&object["kind"])).or_default();
        let object = as_stored(object, namespace, places.len() as u64);
        let metadata = &object["metadata"];
        let key = [&object["apiVersion"], &metadata["namespace"], &metadata["name"]].map(text);
        let place = *places.entry(key).or_insert_with(|| {
            memory.objects.push(Value::Null);
            memory.objects.len() - 1
        });
        memory.objects[place] = if is_kept { object } else { Value::Null };
    }

    fn with<T>(&self, kind: &str, read: impl FnOnce(&MemoryContext) -> T) -> T {
        read(&self.kinds.borrow_mut().entry(kind.into()).or_default().memory)
    }
}

impl Store for Objects {
    fn insert(&self, object: Value, namespace: &str) {
        self.capacity.borrow_mut().add(&object, namespace);
        self.put(object, namespace, true);
    }

    fn remove(&self, object: &Value, namespace: &str) {
        self.put(object.clone(), namespace, false);
    }

    async fn get(&self, query: &Get) -> Option<Value> {
        Context::get(self, query).ok()?
    }
}

impl Context for Objects {
    fn get(&self, query: &Get) -> Result<Option<Value>, ContextError> {
        self.with(&query.kind, |memory| memory.get(query))
    }

    fn list(&self, query: &List) -> Result<Listing, ContextError> {
        self.with(&query.kind, |memory| memory.list(query))
    }

    fn image_config(&self, image: &str) -> Result<Value, ContextError> {
        MemoryContext::default().image_config(image)
    }

    fn lists_uncached(&self) -> bool {
        true
    }
}
