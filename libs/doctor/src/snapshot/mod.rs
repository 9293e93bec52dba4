//! The state of a cluster, cut down to what the checks read.

mod container;
mod context;
mod coverage;
mod demand;
mod event;
mod live;
mod meta;
mod node;
mod pod;
mod resources;
mod status;
mod variable;
mod weight;
mod worker;
mod workload;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use slicegate_k8s::labels::{Labels, labels};
use slicegate_kit::object::{items, label};
use slicegate_kit::{Finding, GroupVersionKind};
use slicegate_tpu::requests_tpu;
use slicegate_workloads::{
    Referred, as_stored, ending, member, read, referred_types, referred_types_of, type_of,
};

pub(crate) use self::container::WorkContainer;
pub use self::coverage::Coverage;
pub(crate) use self::demand::Demand;
pub(crate) use self::event::Event;
pub use self::event::{RECOVERED_REASON, STUCK_REASON};
pub use self::live::LiveSnapshot;
pub(crate) use self::meta::{Key, condition, edited, helm_release, text, time, true_condition};
pub(crate) use self::node::Node;
pub(crate) use self::pod::Pod;
pub(crate) use self::resources::{Resources, amount, shown};
pub(crate) use self::status::{Phase, Trouble, names_absent_object, why};
pub(crate) use self::variable::references;
pub(crate) use self::worker::{Multislice, PEER_LISTS, SliceShape, Worker};
pub(crate) use self::workload::may_have_tpus;
use self::workload::names_tpus;
use crate::dump;
use crate::logs::{Digest, LogName};
use crate::settings::Settings;

/// No chain of owners is longer, unless it is a circle.
const MAX_OWNERS: usize = 6;

/// Objects are kept by name, so dumps may overlap.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub(crate) pods: BTreeMap<(String, String), Pod>,
    pub(crate) nodes: BTreeMap<String, Node>,
    /// Those that ask for TPUs.
    pub(crate) workloads: BTreeMap<Key, Value>,
    /// One pod for each workload that is only pods.
    pub(crate) bare_pods: BTreeMap<Key, Value>,
    /// The controller of each workload that has one, be it with TPUs or without.
    pub(crate) owners: HashMap<Key, Key>,
    pub(crate) events: HashMap<Key, Vec<Event>>,
    pub(crate) namespaces: HashMap<String, Labels>,
    /// For each Service, whether each of its EndpointSlices has a ready endpoint.
    pub(crate) endpoints: HashMap<Key, HashMap<String, bool>>,
    /// The kinds that are few and small, by kind, namespace and name.
    others: BTreeMap<(String, String, String), Value>,
    /// The policy's name, and its finding.
    pub(crate) denials: BTreeMap<Key, Vec<(String, Finding)>>,
    /// `None` for objects that come with no word on what was listed.
    pub(crate) coverage: Option<Coverage>,
    /// Objects that name TPUs, and are of an unknown kind or state no amount.
    pub(crate) unreadable: BTreeSet<Key>,
    /// Of these, a dump has only what shows who holds a node.
    pub(crate) cut_namespaces: BTreeSet<String>,
    logs: HashMap<LogName, Digest>,
    kinds: BTreeSet<String>,
    added: u64,
    weight: usize,
}

/// What a policy has against a live workload.
#[derive(Clone, Debug)]
pub struct Denial {
    workload: Key,
    policy: String,
    finding: Finding,
}

impl Denial {
    pub fn new(workload: &Value, policy: &str, finding: Finding) -> Self {
        Self { workload: Key::of(workload), policy: policy.into(), finding }
    }
}

impl Snapshot {
    /// Takes any object, and keeps what matters of it.
    pub fn add(&mut self, object: Value) {
        self.add_in(object, "default");
    }

    /// `namespace` is for an object that names none.
    pub fn add_in(&mut self, object: Value, namespace: &str) {
        self.added += 1;
        let object = as_stored(dump::migrate(object), namespace, self.added);
        let (key, group) = (Key::of(&object), GroupVersionKind::of(&object).group);
        let Key { namespace, kind, name } = key.clone();
        self.weight += weight::DIGEST;
        if matches!(kind.as_str(), "Node" | "Namespace") {
            self.weight += weight::of_copies(&object);
        }
        match (group.as_str(), kind.as_str()) {
            ("", "Pod") => {
                let pod = Pod::read(&object);
                if pod.worker.is_some() || pod.demand.is_some() {
                    self.weight += weight::of_copies(&object);
                }
                self.unreadable
                    .extend((pod.worker.is_none() && requests_tpu(&object)).then_some(key));
                if dump::is_cut(&object) {
                    self.cut_namespaces.insert(namespace.clone());
                } else if pod.owner.is_none() && pod.is_live {
                    self.add_bare_pod(&pod, object);
                }
                self.pods.insert((namespace, name), pod);
            }
            ("", "Node") => _ = self.nodes.insert(name, Node::read(&object)),
            ("", "Namespace") => {
                self.namespaces.insert(name, labels(&object["metadata"]["labels"]));
            }
            ("" | "events.k8s.io", "Event") => {
                let (subject, event) = Event::read(&object);
                if ![STUCK_REASON, RECOVERED_REASON].contains(&event.reason.as_str()) {
                    self.events.entry(subject).or_default().push(event);
                }
            }
            ("discovery.k8s.io", "EndpointSlice") => {
                let service = label(&object, "kubernetes.io/service-name").unwrap_or_default();
                let mut endpoints = items(&object["endpoints"]).iter();
                let is_ready = endpoints.any(|endpoint| endpoint["conditions"]["ready"] != false);
                let slices = self.endpoints.entry(Key::new(&namespace, "Service", service));
                slices.or_default().insert(name, is_ready);
            }
            ("", "Service" | "ResourceQuota" | "ConfigMap")
            | ("networking.k8s.io", "NetworkPolicy")
            | ("kueue.x-k8s.io", "Workload") => {
                self.keep((kind.clone(), namespace, name), object);
            }
            ("accelerator.gke.io", "Slice")
            | (
                "admissionregistration.k8s.io",
                "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
            ) => self.keep((kind.clone(), String::new(), name), object),
            (Coverage::GROUP, "Coverage") => self.coverage = Coverage::deserialize(&object).ok(),
            _ if type_of(&object).is_some() => {
                self.owners.extend(Key::maker_of(&object).map(|owner| (key.clone(), owner)));
                if may_have_tpus(&object) {
                    self.weight += weight::of_tree(&object);
                    self.workloads.insert(key, object);
                }
            }
            _ => {
                let Some(referred) = referred_types().find(|it| it.is_type_of(&object)) else {
                    return self.unreadable.extend(names_tpus(&object).then_some(key));
                };
                let namespace = if referred.is_namespaced { namespace } else { String::new() };
                self.keep((kind.clone(), namespace, name), object);
            }
        }
        self.kinds.insert(kind);
    }

    fn keep(&mut self, place: (String, String, String), object: Value) {
        self.weight += weight::of_tree(&object);
        self.others.insert(place, object);
    }

    /// About how many bytes all that was added takes.
    pub fn weight(&self) -> usize {
        self.weight
    }

    /// Keeps the lines that mean something. Of a long log, its head and its tail are enough.
    pub fn add_log(&mut self, name: LogName, text: &str) {
        self.logs.insert(name, Digest::of(text));
    }

    /// The present log of each pod with this name.
    pub fn logs_of(&self, namespace: Option<&str>, pod: &str) -> Vec<LogName> {
        let pods = self
            .pods
            .values()
            .filter(|it| it.name == pod && namespace.is_none_or(|only| only == it.namespace));
        pods.filter_map(|pod| Some(pod.log_name(pod.containers.first()?, false))).collect()
    }

    pub(crate) fn log(
        &self,
        pod: &Pod,
        container: &WorkContainer,
        is_previous: bool,
    ) -> Option<&Digest> {
        (!self.logs.is_empty()).then(|| self.logs.get(&pod.log_name(container, is_previous)))?
    }

    /// The first by name speaks for the pods of its group.
    fn add_bare_pod(&mut self, pod: &Pod, object: Value) {
        let key = pod.worker.as_ref().map_or_else(|| pod.key(), |worker| worker.workload.clone());
        let is_own_workload = member(&object).is_none_or(|it| object["kind"] == it.kind);
        let is_first = self
            .bare_pods
            .get(&key)
            .is_none_or(|known| *pod.name <= *text(&known["metadata"]["name"]));
        if is_own_workload && is_first && may_have_tpus(&object) {
            self.weight += weight::of_tree(&object);
            self.bare_pods.insert(key, object);
        }
    }

    /// The TPU workloads that no other made, and that have not ended: those to put to policies.
    pub fn workloads(&self) -> impl Iterator<Item = &Value> {
        let is_made = |key| self.lineage(key).skip(1).any(|it| self.accounts_for_parts(it));
        let workloads = self.workloads.iter();
        workloads.filter(move |(key, it)| !is_made(key) && ending(it).is_none()).map(|(_, it)| it)
    }

    /// Whether the workload is here, with all that describes its pods.
    fn accounts_for_parts(&self, key: &Key) -> bool {
        let is_unread =
            |object| read(object, self).is_ok_and(|it| it.is_some_and(|it| it.unread.is_some()));
        self.workloads
            .get(key)
            .is_some_and(|object| key.facts().refers_to.is_empty() || !is_unread(object))
    }

    /// Records which of [`Self::workloads`] a policy would deny, in place of earlier denials.
    pub fn set_denials(&mut self, denials: impl IntoIterator<Item = Denial>) {
        self.denials.clear();
        for Denial { workload, policy, finding } in denials {
            self.denials.entry(workload).or_default().push((policy, finding));
        }
    }

    /// Whether an Event is about a pod with TPUs, or about a part of a workload with some.
    pub fn is_concerned_by(&self, event: &Value) -> bool {
        let (subject, _) = Event::read(event);
        let pod = self.pods.get(&(subject.namespace.clone(), subject.name.clone()));
        match subject.kind.as_str() {
            "Pod" => pod.is_some_and(|pod| pod.worker.is_some()),
            _ => self.lineage(&subject).any(|key| self.workloads.contains_key(key)),
        }
    }

    /// The namespaces that have TPU pods or workloads.
    pub fn tpu_namespaces(&self) -> BTreeSet<String> {
        let pods = self.pods.values().filter(|pod| pod.worker.is_some());
        let workloads = self.workloads.keys().map(|key| &key.namespace);
        pods.map(|pod| &pod.namespace).chain(workloads).cloned().collect()
    }

    /// The types of object that its workloads take parts of their specs from.
    pub fn referred_types(&self) -> Vec<&'static Referred> {
        let mut types = Vec::new();
        for object in self.workloads.values().chain(self.bare_pods.values()) {
            for known in referred_types_of(object) {
                types.extend((!types.contains(&known)).then_some(known));
            }
        }
        types
    }

    pub fn referred_objects(&self) -> impl Iterator<Item = &Value> {
        referred_types().flat_map(|known| self.all(known.kind, None))
    }

    /// Whether anything is here of the workloads that are to be reported.
    pub fn has_workload(&self, settings: &Settings) -> bool {
        let of_pods = self.pods.values().filter_map(|pod| Some(&pod.worker.as_ref()?.workload));
        self.workloads.keys().chain(of_pods).any(|key| settings.reports_on(self, key))
    }

    /// Whether the namespace is known not to exist.
    pub fn lacks_namespace(&self, name: &str) -> bool {
        self.has_read("Namespace", "")
            && !self.namespaces.contains_key(name)
            && self.pods_in(name).next().is_none()
            && self.workloads.keys().all(|key| key.namespace != name)
    }

    /// Whether an object of this kind would be here if it existed. Of a dump that does not say
    /// what it covers, that is assumed once it has one such object.
    pub(crate) fn has_read(&self, kind: &str, namespace: &str) -> bool {
        match &self.coverage {
            Some(coverage) => coverage.has(kind, namespace),
            None => self.kinds.contains(kind),
        }
    }

    /// [`Self::has_read`], where the snapshot says so itself and nothing is assumed.
    pub(crate) fn has_listed(&self, kind: &str, namespace: &str) -> bool {
        self.coverage.as_ref().is_some_and(|coverage| coverage.has(kind, namespace))
    }

    /// The namespace of a kind that has none is empty.
    pub(crate) fn get(&self, kind: &str, namespace: &str, name: &str) -> Option<&Value> {
        self.others.get(&(kind.into(), namespace.into(), name.into()))
    }

    pub(crate) fn all(&self, kind: &str, namespace: Option<&str>) -> impl Iterator<Item = &Value> {
        let start = (kind.into(), namespace.unwrap_or_default().into(), String::new());
        let is_within = move |(key, _): &(&(String, String, String), &Value)| {
            key.0 == kind && namespace.is_none_or(|only| only == key.1)
        };
        self.others.range(start..).take_while(is_within).map(|(_, object)| object)
    }

    pub(crate) fn pods_in(&self, namespace: &str) -> impl Iterator<Item = &Pod> {
        let pods = self.pods.range((namespace.to_owned(), String::new())..).map(|(_, pod)| pod);
        pods.take_while(move |pod| pod.namespace == namespace)
    }

    /// The object, its controller, that one's controller and so on.
    pub(crate) fn lineage<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = &'a Key> {
        std::iter::successors(Some(key), |key| self.owners.get(*key)).take(MAX_OWNERS)
    }

    pub(crate) fn events_of(&self, subject: &Key) -> &[Event] {
        self.events.get(subject).map_or(&[], Vec::as_slice)
    }
}
