use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::object::non_empty;

use super::delta::Delta;
use super::{ListQuery, ResourceKind, ViewStore, masked};

/// A cluster made of objects from files. It is never stale, so every list counts as uncached.
#[derive(Default)]
pub struct FileContext {
    kinds: Mutex<HashMap<ResourceKind, KindObjects>>,
}

#[derive(Default)]
struct KindObjects {
    /// JSON by name, then namespace: text takes a fraction of a tree's memory.
    objects: BTreeMap<(String, String), Delta>,
    /// What the next object is compared with.
    base: Arc<str>,
    /// One for each view that was listed.
    stores: Vec<ViewStore>,
    /// How many objects were given a name here.
    unnamed: usize,
    /// Each pod of a plan asks the same of its owner, which grows with the plan.
    last_read: Option<(Get, Arc<str>)>,
}

/// All that a [`FileContext`] held at one time.
pub struct SavedObjects(HashMap<ResourceKind, KindObjects>);

impl KindObjects {
    /// Its stores are made again when they are needed.
    fn copy(&self) -> Self {
        Self { objects: self.objects.clone(), unnamed: self.unnamed, ..Self::default() }
    }

    /// Files do not tell which kinds are cluster-wide, so no namespace matches any.
    fn find(&self, namespace: Option<&str>, name: &str) -> Option<&Delta> {
        let start = (name.to_owned(), namespace.unwrap_or_default().to_owned());
        let ((its_name, its_namespace), json) = self.objects.range(start..).next()?;
        let is_it = its_name == name && namespace.is_none_or(|wanted| its_namespace == wanted);
        is_it.then_some(json)
    }
}

impl FileContext {
    /// Adds an object, or replaces the one of its name. `namespace` is for an object that names
    /// none. An object with no name, only `generateName`, gets one.
    pub fn insert(&self, object: Value, namespace: &str) {
        self.insert_copy(&object, namespace);
    }

    /// [`FileContext::insert`], without a second tree of the object.
    pub fn insert_copy(&self, object: &Value, namespace: &str) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let kind =
            ResourceKind { api_version: text(&object["apiVersion"]), kind: text(&object["kind"]) };
        let Some(mut metadata) = object.get("metadata").filter(|each| each.is_object()).cloned()
        else {
            return;
        };
        let mut kinds = self.kinds();
        let kind = kinds.entry(kind).or_default();
        if non_empty(&metadata["namespace"]).is_none() {
            metadata["namespace"] = namespace.into();
        }
        if non_empty(&metadata["name"]).is_none() {
            let prefix = metadata["generateName"].as_str().unwrap_or_default();
            metadata["name"] = format!("{prefix}new{}", kind.unnamed).into();
            kind.unnamed += 1;
        }
        let key = (text(&metadata["name"]), text(&metadata["namespace"]));
        let mut fields: BTreeMap<&str, &Value> =
            object.as_object().into_iter().flatten().map(|(key, value)| (&**key, value)).collect();
        fields.insert("metadata", &metadata);
        let Ok(json) = serde_json::to_string(&fields) else { return };
        kind.objects.insert(key, Delta::new(&json, &mut kind.base));
        kind.last_read = None;
        for store in &mut kind.stores {
            let mut object = object.clone();
            object["metadata"] = metadata.clone();
            store.put(object);
        }
    }

    /// Takes out the object of this kind and name. `namespace` is for an object that names none.
    pub fn remove(&self, object: &Value, namespace: &str) {
        let text = |pointer| object.pointer(pointer).and_then(non_empty);
        let [version, kind, name] =
            ["/apiVersion", "/kind", "/metadata/name"].map(|each| text(each).unwrap_or_default());
        let namespace = text("/metadata/namespace").unwrap_or(namespace);
        if let Some(kind) = self.kinds().get_mut(&ResourceKind::new(version, kind)) {
            kind.objects.remove(&(name.into(), namespace.into()));
            kind.last_read = None;
            kind.stores.iter_mut().for_each(|store| store.remove(namespace, name));
        }
    }

    pub fn save(&self) -> SavedObjects {
        SavedObjects(
            self.kinds().iter().map(|(kind, objects)| (kind.clone(), objects.copy())).collect(),
        )
    }

    /// Undoes every change since the objects were saved.
    pub fn restore(&self, saved: SavedObjects) {
        *self.kinds() = saved.0;
    }

    fn kinds(&self) -> MutexGuard<'_, HashMap<ResourceKind, KindObjects>> {
        self.kinds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn contains(&self, kind: &ResourceKind, namespace: Option<&str>, name: &str) -> bool {
        self.kinds().get(kind).is_some_and(|kind| kind.find(namespace, name).is_some())
    }

    /// The whole object.
    pub fn find(&self, query: &Get) -> Option<Value> {
        let kinds = self.kinds();
        let kind = kinds.get(&ResourceKind::new(&query.api_version, &query.kind))?;
        serde_json::from_str(&kind.find(query.namespace.as_deref(), &query.name)?.json()).ok()
    }

    /// The JSON of the object, masked.
    pub fn read(&self, query: &Get) -> Option<Arc<str>> {
        let mut kinds = self.kinds();
        let kind = kinds.get_mut(&ResourceKind::new(&query.api_version, &query.kind))?;
        if let Some((_, json)) = kind.last_read.as_ref().filter(|(asked, _)| asked == query) {
            return Some(json.clone());
        }
        let whole = kind.find(query.namespace.as_deref(), &query.name)?;
        let json: Arc<str> = masked(&whole.json(), query).ok()?.into();
        kind.last_read = Some((query.clone(), json.clone()));
        Some(json)
    }

    /// The JSON of the matching objects, masked, and joined by commas.
    pub fn select(&self, query: &ListQuery) -> String {
        let mut kinds = self.kinds();
        let kind = kinds.entry(query.view.kind.clone()).or_default();
        if let Some(store) = kind.stores.iter().find(|store| *store.view() == *query.view) {
            return store.list(query);
        }
        let mut store = ViewStore::new(query.view.clone());
        let objects = kind.objects.values().filter_map(|it| serde_json::from_str(&it.json()).ok());
        objects.for_each(|object| store.put(object));
        let items = store.list(query);
        kind.stores.push(store);
        items
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_repeated_read_follows_the_object() {
        let files = FileContext::default();
        let pod = |phase| json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "ml"}, "status": {"phase": phase}});
        let query = Get::new("v1", "Pod", "ml", "a").masked(&["status"]);
        for phase in ["Pending", "Running"] {
            let mut whole = pod(phase);
            whole["spec"] = json!({"hostname": "a"});
            files.insert(whole, "ml");
            let expected = Some(pod(phase).to_string().into());
            assert_eq!([files.read(&query), files.read(&query)], [expected.clone(), expected]);
        }
        files.remove(&pod("Running"), "ml");
        assert_eq!(files.read(&query), None);
    }
}
