//! A snapshot that follows a cluster's changes, one object at a time.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use slicegate_kit::object::label;

use super::{Coverage, Event, Key, Pod, Snapshot};
use crate::checks::network::AGENT_NAMESPACES;

/// After any changes, it gives the report that a new [`Snapshot`] of the same objects would.
#[derive(Default)]
pub struct LiveSnapshot {
    snapshot: Snapshot,
    /// What each Event and each EndpointSlice is filed under.
    filed: HashMap<Key, Key>,
    /// The TPU pods that have no owner, by workload and name, as JSON. A snapshot keeps only the
    /// first of each workload, and the next must take its place when it goes.
    bare_pods: BTreeMap<(Key, String), String>,
}

impl LiveSnapshot {
    /// Adds or replaces an object that has gone through [`trim`](crate::dump::trim). Says whether
    /// that can change the report: most pods of a cluster have nothing to do with TPUs.
    pub fn put(&mut self, object: Value) -> bool {
        let key = Key::of(&object);
        let mattered = self.remove(&key.kind, &key.namespace, &key.name);
        let place = match key.kind.as_str() {
            "Event" => Some(Event::read(&object).0),
            "EndpointSlice" => {
                let service = label(&object, "kubernetes.io/service-name").unwrap_or_default();
                Some(Key::new(&key.namespace, "Service", service))
            }
            _ => None,
        };
        self.filed.extend(place.map(|place| (key.clone(), place)));
        let is_bare = key.kind == "Pod" && Key::controller_of(&object).is_none();
        let json = is_bare.then(|| object.to_string());
        self.snapshot.add(object);
        if let Some((workload, json)) = json.and_then(|it| Some((self.bare_workload(&key)?, it))) {
            self.bare_pods.insert((workload, key.name.clone()), json);
        }
        mattered || self.matters(&key)
    }

    /// Says whether that can change the report. The namespace of a kind that has none is empty.
    pub fn remove(&mut self, kind: &str, namespace: &str, name: &str) -> bool {
        let key = Key::new(namespace, kind, name);
        let mattered = self.matters(&key);
        if kind == "Pod" {
            self.remove_pod(&key);
        }
        let (snapshot, place) = (&mut self.snapshot, self.filed.remove(&key));
        match (kind, place) {
            ("Node", _) => _ = snapshot.nodes.remove(name),
            ("Namespace", _) => _ = snapshot.namespaces.remove(name),
            ("Event", Some(subject)) => {
                let mut events = snapshot.events.remove(&subject).unwrap_or_default();
                events.retain(|event| event.name != name);
                snapshot.events.extend((!events.is_empty()).then_some((subject, events)));
            }
            (_, Some(service)) => {
                let mut slices = snapshot.endpoints.remove(&service).unwrap_or_default();
                slices.remove(name);
                snapshot.endpoints.extend((!slices.is_empty()).then_some((service, slices)));
            }
            _ => {
                snapshot.others.remove(&(kind.into(), namespace.into(), name.into()));
                snapshot.workloads.remove(&key);
                snapshot.owners.remove(&key);
                snapshot.unreadable.remove(&key);
            }
        }
        mattered
    }

    /// The snapshot, as of the coverage's time.
    pub fn covering(&mut self, coverage: Coverage) -> &mut Snapshot {
        self.snapshot.coverage = Some(coverage);
        &mut self.snapshot
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    fn pod(&self, key: &Key) -> Option<&Pod> {
        self.snapshot.pods.get(&(key.namespace.clone(), key.name.clone()))
    }

    fn bare_workload(&self, key: &Key) -> Option<Key> {
        let pod = self.pod(key).filter(|pod| pod.owner.is_none() && pod.is_live)?;
        let own = || self.snapshot.bare_pods.contains_key(key).then(|| key.clone());
        pod.worker.as_ref().map(|worker| worker.workload.clone()).or_else(own)
    }

    fn remove_pod(&mut self, key: &Key) {
        let workload = self.bare_workload(key);
        self.snapshot.pods.remove(&(key.namespace.clone(), key.name.clone()));
        let Some(workload) = workload else { return };
        self.bare_pods.remove(&(workload.clone(), key.name.clone()));
        self.snapshot.bare_pods.remove(&workload);
        let first = self.bare_pods.range((workload.clone(), String::new())..).next();
        let json = first.filter(|((of, _), _)| *of == workload).map(|(_, json)| json);
        if let Some(object) = json.and_then(|json| serde_json::from_str(json).ok()) {
            self.snapshot.add_bare_pod(&Pod::read(&object), object);
        }
    }

    fn matters(&self, key: &Key) -> bool {
        let snapshot = &self.snapshot;
        let has_tpus = |key| snapshot.lineage(key).any(|it| snapshot.workloads.contains_key(it));
        match key.kind.as_str() {
            "Pod" => self.pod(key).is_some_and(|pod| {
                let node = pod.node.as_ref().and_then(|name| snapshot.nodes.get(name));
                pod.worker.is_some()
                    || pod.subdomain.is_some()
                    || node.is_some_and(|node| node.is_tpu())
                    || pod.owner.as_ref().is_some_and(has_tpus)
                    || snapshot.bare_pods.contains_key(key)
                    || AGENT_NAMESPACES.contains(&pod.namespace.as_str())
            }),
            "Event" => self.filed.get(key).is_some_and(|subject| match subject.kind.as_str() {
                "Pod" => self.pod(subject).is_some_and(|pod| pod.worker.is_some()),
                _ => has_tpus(subject),
            }),
            _ if !key.facts().kind.is_empty() => has_tpus(key),
            _ => true,
        }
    }
}
