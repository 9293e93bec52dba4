//! What a LeaderWorkerSet's spec says, with its defaults.

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::{annotation, label, non_empty};
use slicegate_tpu::provisioning::keys::SLICE_PREFIX;
use slicegate_tpu::requests_tpu;

use super::keys::{EXCLUSIVE, SUBGROUP_EXCLUSIVE};
use crate::count::Count;
use crate::facts::{PeerService, StartGate};
use crate::identity::display_name;
use crate::program::has_readiness_probe;
use crate::workload::{Group, IdSource, SliceNames, Template};

#[derive(Clone, Debug)]
pub struct Spec<'a> {
    pub set: &'a Value,
    pub replicas: Count,
    /// The pods of a group, the leader among them.
    pub size: Count,
    pub subgroup_size: Option<Count>,
    /// The workers' template, where the leader has none of its own.
    pub leader: Template<'a>,
    pub worker: Template<'a>,
}

impl<'a> Spec<'a> {
    pub fn of(set: &'a Value) -> Self {
        let (spec, path) = (&set["spec"]["leaderWorkerTemplate"], Self::path());
        let template = |key| {
            let mut template = Template::new(&spec[key], path.key(key));
            if label(&spec[key], SLICE_PREFIX).is_some() {
                template.select_by_labels(&spec[key]);
            }
            template
        };
        let (policy, policy_path) = (&spec["subGroupPolicy"], path.key("subGroupPolicy"));
        let leader =
            if spec["leaderTemplate"].is_null() { "workerTemplate" } else { "leaderTemplate" };
        Self {
            set,
            replicas: Count::read(&set["spec"], &FieldPath::new("/spec"), "replicas", 1),
            size: Count::read(spec, &path, "size", 1),
            subgroup_size: (!policy["subGroupSize"].is_null())
                .then(|| Count::read(policy, &policy_path, "subGroupSize", 1)),
            leader: template(leader),
            worker: template("workerTemplate"),
        }
    }

    pub fn path() -> FieldPath {
        FieldPath::new("/spec/leaderWorkerTemplate")
    }

    pub fn has_own_leader(&self) -> bool {
        self.leader.path != self.worker.path
    }

    pub fn leader_has_tpus(&self) -> bool {
        requests_tpu(&self.leader.pod)
    }

    pub fn workers_have_tpus(&self) -> bool {
        self.size.value > 1 && requests_tpu(&self.worker.pod)
    }

    pub fn is_leader_excluded(&self) -> bool {
        self.set["spec"]["leaderWorkerTemplate"]["subGroupPolicy"]["subGroupPolicyType"]
            == "LeaderExcluded"
    }

    pub fn has_unique_subdomains(&self) -> bool {
        self.set["spec"]["networkConfig"]["subdomainPolicy"] == "UniquePerReplica"
    }

    /// The value of one of the two annotations for exclusive placement, and its path.
    pub fn exclusive(&self, key: &str) -> Option<(String, FieldPath)> {
        let label = annotation(self.set, key).filter(|label| !label.is_empty())?;
        Some((label.into(), FieldPath::new("/metadata/annotations").key(key)))
    }

    /// The pods of a group that ask for TPUs.
    pub fn members(&self) -> u32 {
        let workers = if self.workers_have_tpus() { self.size.value - 1 } else { 0 };
        workers + u32::from(self.leader_has_tpus())
    }

    pub(super) fn group(self) -> Group<'a> {
        let (name, members) = (display_name(self.set), self.members());
        // A size of 1 leaves the workers' template unused, which is still where the mistake is.
        let is_led = self.leader_has_tpus() && !self.workers_have_tpus();
        let (pods, subgroups) = match &self.subgroup_size {
            Some(size) if !is_led => (size.clone(), members.div_ceil(size.value.max(1))),
            _ => (self.size.clone().meaning(members), 1),
        };
        let slices = self.replicas.value.saturating_mul(subgroups);
        let by_subgroup = self.subgroup_size.as_ref().and(self.exclusive(SUBGROUP_EXCLUSIVE));
        let is_ordered = self.set["spec"]["startupPolicy"] == "LeaderReady";
        let shared_service =
            non_empty(&self.set["metadata"]["name"]).filter(|_| !self.has_unique_subdomains());
        let template = if is_led { &self.leader } else { &self.worker }.clone();
        let exclusive_key =
            if self.subgroup_size.is_some() && !is_led { SUBGROUP_EXCLUSIVE } else { EXCLUSIVE };
        let spec = &self.set["spec"]["leaderWorkerTemplate"];
        Group {
            exclusive: by_subgroup.or_else(|| self.exclusive(EXCLUSIVE)),
            exclusive_key: Some(exclusive_key),
            leader: (self.has_own_leader() && self.leader_has_tpus() && !is_led)
                .then(|| self.leader.clone()),
            slices: self.replicas.clone().meaning(slices),
            max_slices: Some(slices),
            unreadable: Count::first_fault([&self.replicas, &pods, &self.size]),
            ids: IdSource::LeaderWorkerSet,
            service: shared_service.map(|name| PeerService {
                name: name.into(),
                path: FieldPath::new("/metadata/name"),
                is_made: true,
            }),
            start_gate: (is_ordered && self.leader_has_tpus()).then(|| StartGate {
                path: FieldPath::new("/spec/startupPolicy"),
                value: "LeaderReady",
                other_value: "LeaderCreated",
                is_probed: has_readiness_probe(&self.leader.pod),
            }),
            starts_late: is_ordered,
            has_slice_prefix: label(&template.pod, SLICE_PREFIX).is_some(),
            names: SliceNames { subgroups, ..SliceNames::numbered(name) },
            led: Some(Box::new(self)),
            ..Group::single("LeaderWorkerSet", name, spec, template, pods, Self::path())
        }
    }
}
