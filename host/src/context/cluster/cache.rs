//! The part of a view that is held in memory: only the namespaces that a policy has listed.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use slicegate_pipeline::context::ViewStore;

use super::list_watch::ObjectPlace;
use crate::context::{ListQuery, View};

/// A review can name any namespace, so empty ones are let go each time that this many were added.
const SWEEP_EVERY: usize = 1024;

/// Where a scope is a namespace, `None` means all of them.
pub struct NamespaceCache {
    store: ViewStore,
    namespaces: HashSet<String>,
    holds_all: bool,
}

impl NamespaceCache {
    pub fn new(view: Arc<View>) -> Self {
        Self { store: ViewStore::new(view), namespaces: HashSet::new(), holds_all: false }
    }

    pub fn holds(&self, scope: Option<&str>) -> bool {
        self.holds_all || scope.is_some_and(|namespace| self.namespaces.contains(namespace))
    }

    pub fn holds_nothing(&self) -> bool {
        !self.holds_all && self.namespaces.is_empty()
    }

    /// `None` if the query's scope is not held.
    pub fn list(&self, query: &ListQuery) -> Option<String> {
        self.holds(query.call.namespace.as_deref()).then(|| self.store.list(query))
    }

    /// Starts to hold a scope. `objects` are all that it has, and replace what was known of it.
    pub fn hold(&mut self, scope: Option<String>, objects: ViewStore) {
        match scope {
            Some(namespace) => {
                self.store.absorb(objects);
                if self.namespaces.len() % SWEEP_EVERY == SWEEP_EVERY - 1 {
                    self.namespaces.retain(|held| self.store.has_objects_in(held));
                }
                self.namespaces.insert(namespace);
            }
            None => *self = Self { store: objects, namespaces: HashSet::new(), holds_all: true },
        }
    }

    /// For a place that is held.
    pub fn put(&mut self, place: ObjectPlace, object: &Value) {
        self.store.put_pruned(place.namespace, place.name, object);
    }

    /// Lets go of a namespace with its last object, since namespaces come and go.
    pub fn remove(&mut self, ObjectPlace { namespace, name, .. }: &ObjectPlace) {
        self.store.remove(namespace, name);
        if !self.store.has_objects_in(namespace) {
            self.namespaces.remove(namespace);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use slicegate_kit::context::List;

    use super::*;
    use crate::engine::ResourceKind;

    fn view() -> Arc<View> {
        Arc::new(View::of_all(ResourceKind::new("v1", "Pod")))
    }

    fn place(namespace: &str, name: &str) -> ObjectPlace {
        ObjectPlace { namespace: namespace.into(), name: name.into(), ..ObjectPlace::default() }
    }

    /// Each object is just its name.
    fn store(objects: &[(&str, &str)]) -> ViewStore {
        let mut store = ViewStore::new(view());
        for &(namespace, name) in objects {
            store.put_pruned(namespace.into(), name.into(), &json!(name));
        }
        store
    }

    fn list(cache: &NamespaceCache, scope: Option<&str>) -> Option<String> {
        let call = List { namespace: scope.map(Into::into), ..List::default() };
        cache.list(&ListQuery::new(call, &[]).unwrap()).map(|items| items.replace('"', ""))
    }

    #[test]
    fn a_scope_that_is_not_held_is_unknown_and_not_empty() {
        let mut cache = NamespaceCache::new(view());
        cache.hold(Some("ml".into()), store(&[("ml", "a")]));
        cache.hold(Some("idle".into()), store(&[]));
        cache.put(place("ml", "b"), &json!("b"));
        assert_eq!(list(&cache, Some("ml")).unwrap(), "a,b");
        assert_eq!(list(&cache, Some("idle")).unwrap(), "");
        assert_eq!([Some("other"), None].map(|scope| list(&cache, scope)), [None, None]);

        cache.remove(&place("ml", "a"));
        assert_eq!(list(&cache, Some("ml")).unwrap(), "b");
        cache.remove(&place("ml", "b"));
        assert_eq!(list(&cache, Some("ml")), None);
        assert!(!cache.holds_nothing() && NamespaceCache::new(view()).holds_nothing());
    }

    #[test]
    fn empty_namespaces_do_not_pile_up() {
        let mut cache = NamespaceCache::new(view());
        cache.hold(Some("ml".into()), store(&[("ml", "a")]));
        (0..3 * SWEEP_EVERY).for_each(|number| cache.hold(Some(number.to_string()), store(&[])));
        assert!(cache.namespaces.len() < SWEEP_EVERY);
        assert_eq!(list(&cache, Some("ml")).unwrap(), "a");
    }

    #[test]
    fn a_list_of_all_replaces_what_was_held_and_covers_every_namespace() {
        let mut cache = NamespaceCache::new(view());
        cache.hold(Some("ml".into()), store(&[("ml", "gone")]));
        cache.hold(None, store(&[("other", "c")]));
        assert_eq!(list(&cache, None).unwrap(), "c");
        cache.remove(&place("other", "c"));
        assert_eq!(list(&cache, Some("other")).unwrap(), "");
    }
}
