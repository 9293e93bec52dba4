//! Everything that a phase may look at.

pub mod conflicts;
mod objects;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use kube::api::DynamicObject;
use serde_json::json;
use slicegate_kit::names::is_dns_label;
use task_group::{Mode, Party, TaskResourceGroup, generated_name, keys};

pub use objects::{GroupLink, ObjectKey, ObservedNamespace, ObservedPod, Summary, TaskResource};

use crate::status::{ObjectStatus, phase};

pub struct Observed {
    pub now: Timestamp,
    pub mode: Mode,
    pub object: Arc<DynamicObject>,
    pub group: TaskResourceGroup,
    /// Why `group` holds no spec. Only a CRD with a looser schema than Kuscia's lets that happen.
    pub unreadable: Option<String>,
    pub status: ObjectStatus,
    /// Those of the initiator and the parties.
    pub namespaces: BTreeMap<ObjectKey, Arc<ObservedNamespace>>,
    /// Those that the group names, and those that carry its UID.
    pub pods: BTreeMap<ObjectKey, Arc<ObservedPod>>,
    /// Those that the group names, whoever owns them, and those that it owns.
    pub resources: BTreeMap<ObjectKey, Arc<TaskResource>>,
    /// For those of `pods` that another group has a better claim to, that group's name.
    pub conflicts: BTreeMap<ObjectKey, String>,
}

impl Observed {
    /// The group alone.
    pub fn new(object: Arc<DynamicObject>, mode: Mode, now: Timestamp) -> Self {
        let metadata = json!({"name": object.metadata.name, "uid": object.metadata.uid});
        let (group, unreadable) = match TaskResourceGroup::read(
            &json!({"metadata": metadata, "spec": object.data["spec"]}),
        ) {
            Ok(group) => (group, None),
            Err(error) => (
                TaskResourceGroup::read(&json!({"metadata": metadata})).unwrap_or_default(),
                Some(error.text()),
            ),
        };
        Self {
            now,
            mode,
            group,
            unreadable,
            status: objects::status_of(&object),
            object,
            namespaces: BTreeMap::new(),
            pods: BTreeMap::new(),
            resources: BTreeMap::new(),
            conflicts: BTreeMap::new(),
        }
    }

    /// Whether nothing that happens can call for a write. In `gates` mode, a pod that comes after
    /// its group was reserved still needs its gate lifted.
    pub fn is_over(&self) -> bool {
        let lifts_gates = self.mode == Mode::Gates && self.status.phase == phase::RESERVED;
        self.object.metadata.deletion_timestamp.is_some()
            || self.status.is_complete() && !lifts_gates
    }

    pub fn label(&self, key: &str) -> String {
        objects::label(&self.object, key).unwrap_or_default()
    }

    pub fn annotation(&self, key: &str) -> String {
        objects::annotation(&self.object, key).unwrap_or_default()
    }

    pub fn namespace(&self, name: &str) -> Option<&ObservedNamespace> {
        self.namespaces.get(&ObjectKey::new("", name)).map(Arc::as_ref)
    }

    pub fn is_local(&self, domain: &str) -> bool {
        self.namespace(domain).is_some_and(|namespace| !namespace.partner)
    }

    pub fn we_initiate(&self) -> bool {
        let stated = self.annotation(keys::SELF_INITIATES).parse();
        stated.unwrap_or_else(|_| self.is_local(&self.group.initiator))
    }

    /// Whether this cluster counts the quorum. If not, the initiator's does, and Kuscia's gateway
    /// brings the result.
    pub fn we_decide(&self) -> bool {
        self.we_initiate()
            || self.label(keys::PROTOCOL) == "bfia"
            || !self.annotation(keys::BFIA_PARTIES).is_empty()
    }

    /// When the group fails if it is still waiting, if ever.
    pub fn deadline(&self) -> Option<Timestamp> {
        let exempt = match self.status.phase.as_str() {
            phase::RESERVED | phase::FAILED => true,
            phase::RESERVING => !self.we_initiate(),
            _ => false,
        };
        let created = self.object.metadata.creation_timestamp.as_ref().filter(|_| !exempt)?;
        created.0.checked_add(SignedDuration::from_secs(self.group.lifecycle())).ok()
    }

    pub fn owns(&self, resource: &TaskResource) -> bool {
        resource.group_uid() == Some(&self.group.uid)
    }

    pub fn own_resources(&self) -> impl Iterator<Item = (&ObjectKey, &TaskResource)> {
        let all = self.resources.iter().map(|(key, resource)| (key, resource.as_ref()));
        all.filter(|(_, resource)| self.owns(resource))
    }

    /// Where the party's TaskResource is, or will be.
    pub fn resource_key(&self, party: &Party) -> ObjectKey {
        if !party.resource_name.is_empty() {
            return ObjectKey::new(&party.domain, &party.resource_name);
        }
        let generated = ObjectKey::new(&party.domain, &generated_name(&self.group, party));
        if self.resources.contains_key(&generated) {
            return generated;
        }
        // A second `kubectl apply` drops the names that were filled in, unless the policy runs.
        let made_before = self.own_resources().find(|(key, resource)| {
            key.namespace == party.domain
                && resource.role == party.role
                && resource.pods == party.pods
        });
        made_before.map_or(generated, |(key, _)| key.clone())
    }

    /// Where only a list can tell whether a party has a TaskResource, since the spec no longer
    /// names it.
    pub fn domains_that_lost_names(&self) -> BTreeSet<String> {
        let was_named = !matches!(self.status.phase.as_str(), "" | phase::PENDING);
        let parties = self.group.parties.iter();
        let unnamed = parties.filter(|party| was_named && party.resource_name.is_empty());
        unnamed.map(|party| party.domain.clone()).filter(|domain| is_dns_label(domain)).collect()
    }

    /// The party's TaskResource, if it exists and is the group's.
    pub fn resource_of(&self, party: &Party) -> Option<(&ObjectKey, &TaskResource)> {
        let (key, resource) = self.resources.get_key_value(&self.resource_key(party))?;
        self.owns(resource).then_some((key, resource))
    }

    /// Each pod that the party lists, or why the group cannot count on it.
    pub fn pods_of<'a>(
        &'a self,
        party: &'a Party,
    ) -> impl Iterator<Item = (ObjectKey, Result<&'a ObservedPod, String>)> {
        party.pods.iter().map(|name| {
            let key = ObjectKey::new(&party.domain, name);
            let pod = self.usable_pod(&key).map_err(|why| format!("pod {key} {why}"));
            (key, pod)
        })
    }

    fn usable_pod(&self, key: &ObjectKey) -> Result<&ObservedPod, String> {
        let pod = self.pods.get(key).ok_or("not found")?;
        let named = pod.group_name.as_ref().filter(|name| **name != self.group.name);
        match named.or(self.conflicts.get(key)) {
            Some(other) => Err(format!("belongs to group {other:?}")),
            None if pod.ended => Err("has ended".into()),
            None => Ok(pod),
        }
    }
}
