//! Summaries of every namespace, pod and TaskResource, and which groups each of them concerns.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use kube::api::DynamicObject;
use kube::runtime::watcher::Event;

use crate::observed::{ObjectKey, Observed, ObservedNamespace, ObservedPod, Summary, TaskResource};

#[derive(Default)]
pub struct ObservedCache {
    pub namespaces: Table<ObservedNamespace>,
    pub pods: Table<ObservedPod>,
    pub resources: Table<TaskResource>,
}

impl ObservedCache {
    pub fn is_synced(&self) -> bool {
        self.namespaces.synced && self.pods.synced && self.resources.synced
    }

    /// Adds the objects that concern the group. From now on, a change to any of them wakes it.
    pub fn observe(&mut self, seen: &mut Observed) {
        let group = &seen.group;
        let domains = group.parties.iter().map(|party| &party.domain).chain([&group.initiator]);
        let pods = group
            .parties
            .iter()
            .flat_map(|party| party.pods.iter().map(|pod| ObjectKey::new(&party.domain, pod)));
        let resources = group.parties.iter().map(|party| seen.resource_key(party)).collect();
        let (name, uid) = (&group.name, &group.uid);
        seen.namespaces =
            self.namespaces.follow(name, uid, domains.map(|d| ObjectKey::new("", d)).collect());
        seen.pods = self.pods.follow(name, uid, pods.collect());
        seen.resources = self.resources.follow(name, uid, resources);
    }

    pub fn forget(&mut self, group: &str) {
        self.namespaces.followers.remove(group);
        self.pods.followers.remove(group);
        self.resources.followers.remove(group);
    }

    pub fn groups(&self) -> Vec<String> {
        self.namespaces.followers.topics.keys().cloned().collect()
    }
}

#[derive(Default)]
pub struct Table<T> {
    objects: BTreeMap<ObjectKey, Arc<T>>,
    by_group_uid: BTreeSet<(String, ObjectKey)>,
    /// During a list, the keys that it has not mentioned yet.
    unlisted: BTreeSet<ObjectKey>,
    synced: bool,
    followers: Followers,
}

impl<T: Summary> Table<T> {
    /// Takes in a watch event, and gives the names of the groups to wake.
    pub fn update(&mut self, event: Event<DynamicObject>) -> Vec<String> {
        match event {
            Event::Init => {
                self.unlisted = self.objects.keys().cloned().collect();
                Vec::new()
            }
            Event::Apply(object) | Event::InitApply(object) => {
                let key = ObjectKey::of(&object);
                self.unlisted.remove(&key);
                self.replace(key, Some(T::of(&object)))
            }
            Event::Delete(object) => self.replace(ObjectKey::of(&object), None),
            Event::InitDone => {
                self.synced = true;
                let gone = std::mem::take(&mut self.unlisted);
                gone.into_iter().flat_map(|key| self.replace(key, None)).collect()
            }
        }
    }

    fn replace(&mut self, key: ObjectKey, new: Option<T>) -> Vec<String> {
        let mut woken = self.followers.of(&Topic::Object(key.clone()));
        if let Some(uid) = self.objects.remove(&key).as_deref().and_then(T::group_uid) {
            self.by_group_uid.remove(&(uid.into(), key.clone()));
        }
        if let Some(uid) = new.as_ref().and_then(T::group_uid) {
            self.by_group_uid.insert((uid.into(), key.clone()));
            woken.extend(self.followers.of(&Topic::GroupUid(uid.into())));
        }
        self.objects.extend(new.map(|new| (key, Arc::new(new))));
        woken
    }

    /// The objects that `named` lists or that carry the group's UID.
    fn follow(
        &mut self,
        group: &str,
        uid: &str,
        named: Vec<ObjectKey>,
    ) -> BTreeMap<ObjectKey, Arc<T>> {
        let marked = self.by_group_uid.range((uid.to_owned(), ObjectKey::default())..);
        let marked = marked.take_while(|(found, _)| found == uid).map(|(_, key)| key);
        let keys = named.iter().chain(marked);
        let found =
            keys.filter_map(|key| Some((key.clone(), self.objects.get(key)?.clone()))).collect();
        let topics = named.into_iter().map(Topic::Object).chain([Topic::GroupUid(uid.into())]);
        self.followers.set(group, topics.collect());
        found
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Object(ObjectKey),
    GroupUid(String),
}

/// Which groups follow which topics, in both directions.
#[derive(Default)]
struct Followers {
    topics: BTreeMap<String, Vec<Topic>>,
    groups: BTreeSet<(Topic, String)>,
}

impl Followers {
    fn of(&self, topic: &Topic) -> Vec<String> {
        let from = self.groups.range((topic.clone(), String::new())..);
        from.take_while(|(found, _)| found == topic).map(|(_, group)| group.clone()).collect()
    }

    fn set(&mut self, group: &str, topics: Vec<Topic>) {
        if self.topics.get(group) != Some(&topics) {
            self.remove(group);
            self.groups.extend(topics.iter().map(|topic| (topic.clone(), group.to_owned())));
            self.topics.insert(group.into(), topics);
        }
    }

    fn remove(&mut self, group: &str) {
        for topic in self.topics.remove(group).unwrap_or_default() {
            self.groups.remove(&(topic, group.into()));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use task_group::keys;

    use super::*;

    fn pod(name: &str, group_uid: &str) -> DynamicObject {
        let metadata =
            json!({"namespace": "north", "name": name, "labels": {keys::GROUP_UID: group_uid}});
        serde_json::from_value(json!({"metadata": metadata})).unwrap()
    }

    #[test]
    fn a_group_is_woken_by_what_it_names_or_marks_and_by_what_a_new_list_lacks() {
        let mut pods = Table::<ObservedPod>::default();
        let named = || vec![ObjectKey::new("north", "named")];
        assert!(pods.follow("g", "uid", named()).is_empty());
        assert_eq!(pods.update(Event::Apply(pod("named", ""))), ["g"]);
        assert_eq!(pods.update(Event::Apply(pod("marked", "uid"))), ["g"]);
        assert!(pods.update(Event::Apply(pod("other", "uid2"))).is_empty());
        assert_eq!(pods.follow("g", "uid", named()).len(), 2);

        pods.update(Event::Init);
        pods.update(Event::InitApply(pod("marked", "uid2")));
        assert_eq!(pods.update(Event::InitDone), ["g"]);
        assert!(pods.follow("g", "uid", named()).is_empty());

        pods.followers.remove("g");
        assert!(pods.update(Event::Apply(pod("named", "uid"))).is_empty());
    }
}
