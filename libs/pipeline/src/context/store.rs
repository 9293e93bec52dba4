//! The objects of one view, pruned and indexed, so that a list costs the size of its answer.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::index::{LabelIndex, SharedLabel};
use super::query::drop_bookkeeping;
use super::runs::{RunIndex, RunPosition};
use super::{ListQuery, View};

pub struct ViewStore {
    view: Arc<View>,
    namespaces: BTreeMap<String, NamespaceObjects>,
}

#[derive(Default)]
struct NamespaceObjects {
    ids: HashMap<Box<str>, u64>,
    entries: BTreeMap<u64, StoredObject>,
    by_label: LabelIndex,
    runs: RunIndex,
    /// In a view with runs: the first object of each, and those that are in none.
    firsts_by_label: LabelIndex,
    next_id: u64,
}

struct StoredObject {
    labels: Box<[SharedLabel]>,
    /// Ready to be copied into a reply.
    json: Box<str>,
    position: Option<RunPosition>,
}

fn place(object: &Value) -> (String, String) {
    let text = |key| object["metadata"][key].as_str().unwrap_or_default().to_owned();
    (text("namespace"), text("name"))
}

impl ViewStore {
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

    /// Adds or replaces an object that has the view's labels, and only what the view keeps.
    pub fn put_pruned(&mut self, namespace: String, name: String, object: &Value) {
        if !self.view.fields().matches_fields(object) {
            return self.remove(&namespace, &name);
        }
        let objects = self.namespaces.entry(namespace).or_default();
        objects.remove(&name);
        objects.insert(name, object, &self.view);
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
            let object = serde_json::from_str::<Value>(&json).ok();
            let mut object = object.filter(|object| query.fields.matches_fields(object))?;
            query.mask.prune(&mut object);
            Some(object.to_string())
        });
        narrowed.collect::<Vec<_>>().join(",")
    }
}

impl NamespaceObjects {
    fn insert(&mut self, name: String, object: &Value, view: &View) {
        let id = self.next_id;
        self.next_id += 1;
        let labels = object["metadata"]["labels"].as_object().into_iter().flatten();
        let labels = labels.filter_map(|(key, value)| {
            Some(self.by_label.add(Arc::new((key.clone(), value.as_str()?.into())), id))
        });
        let (labels, json) = (labels.collect(), view.item(object).into());
        let mut position = view.position(object);
        let inserted = position.as_mut().and_then(|position| self.runs.insert(position, id));
        let position = position.filter(|_| inserted.is_some());
        self.entries.insert(id, StoredObject { labels, json, position });
        self.ids.insert(name.into(), id);

        if view.has_runs() && inserted.as_ref().is_none_or(|inserted| inserted.starts_run) {
            self.start_run(id);
        }
        if let Some(absorbed) = inserted.and_then(|inserted| inserted.absorbed) {
            self.firsts_by_label.remove(&self.entries[&absorbed].labels, absorbed);
        }
    }

    fn remove(&mut self, name: &str) -> Option<()> {
        let id = self.ids.remove(name)?;
        let entry = self.entries.remove(&id)?;
        self.by_label.remove(&entry.labels, id);
        self.firsts_by_label.remove(&entry.labels, id);
        let next = self.runs.remove(&entry.position?)?;
        self.start_run(next);
        Some(())
    }

    fn start_run(&mut self, id: u64) {
        for label in &self.entries[&id].labels {
            self.firsts_by_label.add(label.clone(), id);
        }
    }

    /// Adds the items that match the labels.
    fn select<'a>(&'a self, query: &ListQuery, found: &mut Vec<Cow<'a, str>>) {
        let in_runs = query.takes_runs();
        let index = if in_runs { &self.firsts_by_label } else { &self.by_label };
        let entries: Box<dyn Iterator<Item = _>> = match index.candidates(&query.labels) {
            Some(ids) => Box::new(ids.into_iter().filter_map(|id| self.entries.get(&id))),
            None => Box::new(self.entries.values()),
        };
        let entries = entries.filter(|entry| {
            let value =
                |key: &str| entry.labels.iter().find(|label| label.0 == key).map(|label| &*label.1);
            query.labels.matches(value)
        });
        let items = entries.filter_map(|StoredObject { json, position, .. }| {
            let Some(position) = position.as_ref().filter(|_| in_runs) else {
                return Some(Cow::Borrowed(&**json));
            };
            Some(match self.runs.length(position)? {
                1 => Cow::Borrowed(&**json),
                length => format!("{},{length}]", json.strip_suffix(']')?).into(),
            })
        });
        // A field selector is applied later, and may drop any of them.
        let limit = query.call.limit.filter(|_| query.fields.requirements.is_empty());
        found.extend(items.take(limit.unwrap_or(usize::MAX)));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use slicegate_kit::context::List;

    use super::*;
    use crate::context::ResourceKind;

    fn pod(name: &str, group: &str) -> Value {
        json!({"metadata": {"namespace": "ml", "name": name, "labels": {"group": group}}})
    }

    fn names(store: &ViewStore, selector: &str) -> Vec<Value> {
        let call = List { label_selector: Some(selector.into()), ..List::default() };
        let items = store.list(&ListQuery::new(call, &[]).unwrap());
        let items: Vec<Value> = serde_json::from_str(&format!("[{items}]")).unwrap();
        items.iter().map(|item| item["metadata"]["name"].clone()).collect()
    }

    #[test]
    fn a_limit_counts_only_what_matches() {
        let mut store = ViewStore::new(Arc::new(View::of_all(ResourceKind::new("v1", "Pod"))));
        ["a", "b", "c"].into_iter().for_each(|name| store.put(pod(name, name)));
        let call =
            List { label_selector: Some("group!=a".into()), limit: Some(1), ..List::default() };
        assert_eq!(store.list(&ListQuery::new(call, &[]).unwrap()), pod("b", "b").to_string());
    }

    #[test]
    fn the_index_follows_relabelling_and_leaves_nothing_behind() {
        let mut store = ViewStore::new(Arc::new(View::of_all(ResourceKind::new("v1", "Pod"))));
        for (name, group) in [("a", "x"), ("b", "x"), ("a", "y")] {
            store.put(pod(name, group));
        }
        assert_eq!(names(&store, "group=x"), ["b"]);
        assert_eq!(names(&store, "group!=x"), ["a"]);
        store.remove("ml", "a");
        assert_eq!(store.namespaces["ml"].by_label.label_count(), 1);
        store.remove("ml", "b");
        assert!(store.namespaces.is_empty());
    }

    fn numbered(name: u32, number: u32, host: u32, phase: &str) -> Value {
        let labels =
            json!({"group": "g", "slice": format!("g-{number}"), "host": host.to_string()});
        json!({"metadata": {"namespace": "ml", "name": name.to_string(), "labels": labels},
               "status": {"phase": phase}})
    }

    /// The slice and host of each pod that the list stands for, and the number of its items.
    fn slots(store: &ViewStore, masks: &[&str]) -> (Vec<(u64, String)>, usize) {
        let call = List {
            api_version: "v1".into(),
            kind: "Pod".into(),
            label_selector: Some("group=g".into()),
            field_selector: Some("status.phase!=Failed".into()),
            field_masks: Some(masks.iter().map(|&mask| mask.into()).collect()),
            ..List::default()
        };
        let items = store.list(&ListQuery::new(call, std::slice::from_ref(&store.view)).unwrap());
        let rows: Vec<Value> = serde_json::from_str(&format!("[{items}]")).unwrap();
        let slots = rows.iter().flat_map(|row| {
            let first: u64 = row[2].as_str().unwrap()[2..].parse().unwrap();
            (0..row[4].as_u64().unwrap_or(1)).map(move |n| (first + n, row[3].to_string()))
        });
        let mut slots: Vec<_> = slots.collect();
        slots.sort();
        (slots, rows.len())
    }

    #[test]
    fn runs_stand_for_exactly_the_objects_that_are_there() {
        let keep = ["name", "labels/group", "labels/slice", "labels/host"];
        let declared = json!([{
            "apiVersion": "v1", "kind": "Pod", "fieldSelector": "status.phase!=Failed",
            "keep": keep.map(|field| format!("/metadata/{field}")), "rows": true,
            "runs": {"counters": ["slice"], "requires": "host", "ignore": ["/metadata/name"]},
        }]);
        let mut store = ViewStore::new(View::parse(&declared.to_string()).unwrap().remove(0));
        for name in 0..40 {
            store.put(numbered(name, name / 2, name % 2, "Running"));
        }
        assert_eq!(slots(&store, &[]).1, 2);

        // Steps that share no factor with the sizes give gaps, twins and merges in every order.
        for step in 0..600 {
            let name = step * 7 % 43;
            match step % 5 {
                0 => store.remove("ml", &name.to_string()),
                1 => store.put(numbered(name, 0, 0, "Failed")),
                _ => store.put(numbered(name, step * 11 % 23, step % 2, "Running")),
            }
            let (one_by_one, items) = slots(&store, &["metadata.name"]);
            assert_eq!(items, store.namespaces["ml"].ids.len());
            assert_eq!(slots(&store, &[]).0, one_by_one, "step {step}");
        }
    }
}
