//! The pods of a LeaderWorkerSet, as its two StatefulSets and its webhook make them.

use std::rc::Rc;

use serde_json::{Value, json};
use slicegate_kit::Finding;

use super::keys;
use super::spec::Spec;
use super::variables::Place;
use crate::object::{Owner, editable, mark, notes, sha1};
use crate::plan::{Batch, Plan, PlanOptions, check_size};
use crate::stateful_set;

struct Maker {
    owner: Owner,
    leader: Value,
    worker: Value,
    size: u32,
    subgroup_size: Option<u32>,
    leader_has_tpus: bool,
    is_leader_excluded: bool,
    has_unique_subdomains: bool,
}

pub(super) fn plan(spec: &Spec, options: &PlanOptions) -> Result<Plan, Finding> {
    let owner = Owner::of(spec.set, options.namespace)?;
    let (groups, size) = (spec.replicas.checked()?, spec.size.checked()?.max(1));
    let pods = u64::from(groups) * u64::from(size);
    check_size(pods, &spec.replicas.path)?;
    let subgroup_size = spec.subgroup_size.as_ref().map(|size| size.checked()).transpose()?;

    let mut templates = [editable(&spec.leader)?, editable(&spec.worker)?];
    for template in &mut templates {
        let exclusive = |key| spec.exclusive(key).map(|(label, _)| (key, label));
        mark(template, "labels", [(keys::NAME, owner.name.clone())]);
        mark(template, "annotations", [(keys::SIZE, size.to_string())]);
        mark(template, "annotations", exclusive(keys::EXCLUSIVE));
        if let Some(size) = subgroup_size {
            let policy = if spec.is_leader_excluded() { "LeaderExcluded" } else { "LeaderWorker" };
            let marks =
                [(keys::SUBGROUP_SIZE, size.to_string()), (keys::SUBGROUP_TYPE, policy.into())];
            mark(
                template,
                "annotations",
                marks.into_iter().chain(exclusive(keys::SUBGROUP_EXCLUSIVE)),
            );
        }
    }
    let [leader, worker] = templates;
    let shared = owner.headless_service(&owner.name, json!({keys::NAME: owner.name}));
    let leaders = Rc::new(Maker {
        owner,
        leader,
        worker,
        size,
        subgroup_size: subgroup_size.map(|size| size.max(1)),
        leader_has_tpus: spec.leader_has_tpus(),
        is_leader_excluded: spec.is_leader_excluded(),
        has_unique_subdomains: spec.has_unique_subdomains(),
    });
    let (workers, each) = (leaders.clone(), size - 1);
    let batches = vec![
        Batch::of_pods("leaders", groups, &spec.leader.path, move |group| {
            leaders.pod(group, 0).into()
        }),
        Batch::of_pods("workers", groups * each, &spec.worker.path, move |serial| {
            workers.pod(serial / each, serial % each + 1).into()
        }),
    ];
    let context = if spec.has_unique_subdomains() { Vec::new() } else { vec![shared] };
    Ok(Plan { notes: notes(spec.set, pods), context, batches, ..Plan::default() })
}

impl Maker {
    /// Worker 0 is the leader.
    fn pod(&self, group: u32, worker: u32) -> Value {
        let Self { owner, .. } = self;
        let leader = format!("{}-{group}", owner.name);
        let subdomain = if self.has_unique_subdomains { &leader } else { &owner.name };
        let mut pod = match worker {
            0 => stateful_set::pod(
                &owner.go_between("StatefulSet", &owner.name),
                &self.leader,
                group,
                subdomain,
            ),
            _ => stateful_set::pod(
                &owner.go_between("StatefulSet", &leader),
                &self.worker,
                worker,
                subdomain,
            ),
        };
        let labels = [
            (keys::GROUP_INDEX, group.to_string()),
            (keys::GROUP_KEY, sha1(&format!("{}/{leader}", owner.namespace))),
            (keys::WORKER_INDEX, worker.to_string()),
        ];
        mark(&mut pod, "labels", labels);
        if let Some(index) = self.subgroup_label(worker) {
            let key = sha1(&format!("{leader}/{index}"));
            mark(
                &mut pod,
                "labels",
                [(keys::SUBGROUP_INDEX, index.to_string()), (keys::SUBGROUP_KEY, key)],
            );
        }
        let annotations = [
            (worker > 0).then(|| (keys::LEADER_NAME, leader.clone())),
            (worker > 0 && self.leader_has_tpus).then(|| (keys::LEADER_HAS_TPUS, "true".into())),
            (worker == 0 && self.has_unique_subdomains)
                .then(|| (keys::SUBDOMAIN_POLICY, "UniquePerReplica".into())),
        ];
        mark(&mut pod, "annotations", annotations.into_iter().flatten());
        let place = Place {
            leader: &leader,
            subdomain,
            namespace: &owner.namespace,
            worker,
            size: self.size,
            subgroup_size: self.subgroup_size,
            subgroup_label: self.subgroup_label(worker).unwrap_or(0),
            leader_has_tpus: self.leader_has_tpus,
        };
        place.write(&mut pod);
        pod
    }

    /// It goes by the sizes alone, whichever pods have TPUs.
    fn subgroup_label(&self, worker: u32) -> Option<u32> {
        let size = self.subgroup_size?;
        let is_leader_extra =
            (self.size - 1).is_multiple_of(size) && !self.size.is_multiple_of(size);
        match worker {
            0 => (!self.is_leader_excluded).then_some(0),
            _ => Some((worker - u32::from(is_leader_extra)) / size),
        }
    }
}
