//! The objects of one view, pruned and indexed, so that a list costs the size of its answer.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value;
use slicegate_kit::selector::Test;

use super::query::drop_bookkeeping;
use super::{ListQuery, View};

type Label = Arc<(String, String)>;

pub struct Store {
    view: Arc<View>,
    namespaces: BTreeMap<String, Namespace>,
}

#[derive(Default)]
struct Namespace {
    ids: HashMap<Box<str>, u64>,
    entries: BTreeMap<u64, Entry>,
    by_label: HashMap<Label, BTreeSet<u64>>,
    next_id: u64,
}

struct Entry {
    /// Shared with the index, so that a label of many objects is stored once.
    labels: Box<[Label]>,
    /// Ready to be copied into a reply.
    json: Box<str>,
}

fn place(object: &Value) -> (String, String) {
    let text = |key| object["metadata"][key].as_str().unwrap_or_default().to_owned();
    (text("namespace"), text("name"))
}

impl Store {
    pub fn new(view: Arc<View>) -> Self {
        Self { view, namespaces: BTreeMap::new() }
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// Adds or replaces an object. One that the view does not select is removed instead.
    pub fn put(&mut self, mut object: Value) {
        let (namespace, name) = place(&object);
        if !self.view.selector.matches_labels(&object) {
            return self.remove(&namespace, &name);
        }
        self.view.keep.prune(&mut object);
        drop_bookkeeping(&mut object);
        self.put_pruned(namespace, name, &object);
    }

    /// Adds or replaces an object that the view selects, and that has only what the view keeps.
    pub fn put_pruned(&mut self, namespace: String, name: String, object: &Value) {
        let objects = self.namespaces.entry(namespace).or_default();
        objects.remove(&name);
        objects.insert(name, object, self.view.item(object));
    }

    /// Takes over the namespaces of `other`, each in place of its own.
    pub fn absorb(&mut self, other: Self) {
        self.namespaces.extend(other.namespaces);
    }

    pub fn has_objects_in(&self, namespace: &str) -> bool {
        self.namespaces.contains_key(namespace)
    }

    pub fn remove(&mut self, namespace: &str, name: &str) {
        if let Some(objects) = self.namespaces.get_mut(namespace) {
            objects.remove(name);
            if objects.entries.is_empty() {
                self.namespaces.remove(namespace);
            }
        }
    }

    /// The JSON of the matching objects, joined by commas.
    pub fn list(&self, query: &ListQuery) -> String {
        let mut found = Vec::new();
        match &query.call.namespace {
            Some(name) => {
                self.namespaces.get(name).into_iter().for_each(|one| one.select(query, &mut found))
            }
            None => self.namespaces.values().for_each(|each| each.select(query, &mut found)),
        }
        let takes_all = query.fields.requirements.is_empty() && query.mask == Default::default();
        if takes_all || !self.view.is_whole() {
            return found.join(",");
        }
        let narrowed = found.into_iter().filter_map(|json| {
            let object = serde_json::from_str::<Value>(json).ok();
            let mut object = object.filter(|object| query.fields.matches_fields(object))?;
            query.mask.prune(&mut object);
            Some(object.to_string())
        });
        narrowed.collect::<Vec<_>>().join(",")
    }
}

impl Namespace {
    fn insert(&mut self, name: String, object: &Value, item: String) {
        let id = self.next_id;
        self.next_id += 1;
        let labels = object["metadata"]["labels"].as_object().into_iter().flatten();
        let labels = labels.filter_map(|(key, value)| {
            let holders = self.by_label.entry(Arc::new((key.clone(), value.as_str()?.into())));
            let shared = holders.key().clone();
            holders.or_default().insert(id);
            Some(shared)
        });
        self.entries.insert(id, Entry { labels: labels.collect(), json: item.into() });
        self.ids.insert(name.into(), id);
    }

    fn remove(&mut self, name: &str) -> Option<()> {
        let id = self.ids.remove(name)?;
        for label in self.entries.remove(&id)?.labels {
            let holders = self.by_label.get_mut(&label)?;
            holders.remove(&id);
            if holders.is_empty() {
                self.by_label.remove(&label);
            }
        }
        Some(())
    }

    /// Adds the objects that match the labels, starting from the rarest label that must be equal.
    fn select<'a>(&'a self, query: &ListQuery, found: &mut Vec<&'a str>) {
        static NOBODY: BTreeSet<u64> = BTreeSet::new();
        let holders = query.labels.requirements.iter().filter_map(|each| match &each.test {
            Test::In(values) if values.len() == 1 => Some(
                self.by_label.get(&(each.key.clone(), values.first()?.clone())).unwrap_or(&NOBODY),
            ),
            _ => None,
        });
        let matches = |entry: &&Entry| {
            let value =
                |key: &str| entry.labels.iter().find(|label| label.0 == key).map(|label| &*label.1);
            query.labels.matches(value)
        };
        let json = |entry: &'a Entry| &*entry.json;
        match holders.min_by_key(|holders| holders.len()) {
            Some(ids) => found
                .extend(ids.iter().filter_map(|id| self.entries.get(id)).filter(matches).map(json)),
            None => found.extend(self.entries.values().filter(matches).map(json)),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use slicegate_kit::context::List;

    use super::*;
    use crate::engine::ResourceKind;

    fn pod(name: &str, group: &str) -> Value {
        json!({"metadata": {"namespace": "ml", "name": name, "labels": {"group": group}}})
    }

    fn names(store: &Store, selector: &str) -> Vec<Value> {
        let call = List { label_selector: Some(selector.into()), ..List::default() };
        let items = store.list(&ListQuery::new(call, &[]).unwrap());
        let items: Vec<Value> = serde_json::from_str(&format!("[{items}]")).unwrap();
        items.iter().map(|item| item["metadata"]["name"].clone()).collect()
    }

    #[test]
    fn the_index_follows_relabelling_and_leaves_nothing_behind() {
        let mut store = Store::new(Arc::new(View::of_all(ResourceKind::new("v1", "Pod"))));
        for (name, group) in [("a", "x"), ("b", "x"), ("a", "y")] {
            store.put(pod(name, group));
        }
        assert_eq!(names(&store, "group=x"), ["b"]);
        assert_eq!(names(&store, "group!=x"), ["a"]);
        store.remove("ml", "a");
        assert_eq!(store.namespaces["ml"].by_label.len(), 1);
        store.remove("ml", "b");
        assert!(store.namespaces.is_empty());
    }
}
