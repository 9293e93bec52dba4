//! What the checks need of a pod with TPUs, beyond what all pods have.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;
use slicegate_k8s::affinity::pod_terms;
use slicegate_kit::FieldPath;
use slicegate_kit::object::annotation;
use slicegate_tpu::{Bounds, TpuPod, env, hosts_in, keys, names};
use slicegate_workloads::program::{
    BOUNDS_VARIABLES, has_readiness_probe, is_pathways_worker, sets_variable,
};
use slicegate_workloads::{Joining, Member, display_name, facts_of, member, tpu_containers};

use super::meta::{Key, owned, text};
use super::variable::Variable;

/// The variables that list a slice's hosts, and must be the same in all of them.
pub(crate) const PEER_LISTS: [&str; 2] = [names::HOSTNAMES_VARIABLE, names::ADDRESSES_VARIABLE];

#[derive(Debug)]
pub(crate) struct Worker {
    /// The pod's own.
    pub uid: String,
    pub workload: Key,
    pub group: String,
    pub slice: Option<String>,
    pub incarnation: Option<String>,
    pub revision: Option<String>,
    /// False for a Ray pod that no TPU webhook has touched.
    pub is_admitted: bool,
    pub shape: SliceShape,
    /// The IDs that each pod of the slice should have: one, or one for each TPU container.
    pub workers: u32,
    /// `None` where an ID comes from a place that only the running pod can read.
    pub ids: Option<Vec<String>>,
    /// In the order of [`PEER_LISTS`].
    pub peer_lists: [Option<PeerList>; 2],
    pub multislice: Option<Multislice>,
    /// Its index in the slice, by its labels.
    pub host: Option<u64>,
    pub hostname: Option<String>,
    pub selected_pool: Option<String>,
    /// It sets the bounds of its slice, or learns them from Pathways.
    pub has_own_layout: bool,
    /// Its peers need not be the hosts of its topology.
    pub is_self_managed: bool,
    /// It has a readiness probe of the user's. KubeRay's own says nothing of the chips.
    pub is_probed: bool,
    /// Something tells the scheduler to put the slice's pods in one place.
    pub is_kept_together: bool,
}

/// A slice on the hardware.
#[derive(Clone, Debug)]
pub(crate) struct SliceShape {
    pub topology: Option<String>,
    pub hosts: Option<u32>,
    pub bounds: Bounds,
    /// It may rightly lie in several node pools.
    pub may_span: bool,
}

/// A list of hosts, in brief: kept whole, the lists of a large slice would take gigabytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PeerList {
    pub length: usize,
    hash: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Multislice {
    pub slices: u64,
    pub id: Option<u64>,
    /// Without its port. Empty if it is not set.
    pub coordinator: String,
}

impl SliceShape {
    pub fn of(pod: &TpuPod) -> Self {
        let (hosts, bounds) = (pod.hosts().ok().flatten(), pod.bounds());
        let pool = pod.topology().ok().flatten();
        let pool_hosts = pool.and_then(|(pool, _)| hosts_in(&pool, pod.chips()).ok());
        Self {
            topology: pod.slice_topology().ok().flatten().map(|(own, _)| own.to_string()),
            may_span: bounds == Bounds::Slice || (bounds != Bounds::Pool && hosts > pool_hosts),
            hosts,
            bounds,
        }
    }
}

impl PeerList {
    fn new(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        Self { length: text.split(',').count(), hash: hasher.finish() }
    }
}

impl Multislice {
    fn read(pod: &Value, container: &Value) -> Option<Self> {
        let read = |name| Variable::read(pod, container, name);
        let number = |name| read(name).text()?.parse().ok();
        let coordinator = match read(env::COORDINATOR) {
            Variable::Hidden => return None,
            other => other.text().unwrap_or_default().split(':').next()?.into(),
        };
        Some(Self { slices: number(env::NUM_SLICES)?, id: number(env::SLICE_ID), coordinator })
    }
}

impl Worker {
    /// Its worker IDs or, where those cannot be seen, its index.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        let ids = self.ids.as_deref().unwrap_or_default();
        ids.iter().filter_map(|id| id.parse().ok()).chain(self.host.filter(|_| ids.is_empty()))
    }

    /// The numbers that JAX gives its processes, through all slices of the job.
    pub fn processes(&self) -> impl Iterator<Item = u64> {
        let slice = self.multislice.as_ref().and_then(|it| it.id).unwrap_or(0);
        let before = slice
            .saturating_mul(u64::from(self.shape.hosts.unwrap_or(1)) * u64::from(self.workers));
        self.numbers().map(move |id| id.saturating_add(before))
    }

    pub fn read(pod: &Value, namespace: &str) -> Option<Self> {
        let tpu = TpuPod::read(pod, &FieldPath::default()).ok()??;
        // Of the pods of an unknown kind of workload, all that is known is who made them.
        let (known, maker) = (member(pod), Key::controller_of(pod));
        let workload = match &known {
            Some(member) => Key::new(namespace, member.kind, member.workload),
            None => maker.unwrap_or_else(|| Key::of(pod)),
        };
        let member = known.unwrap_or_else(|| {
            let name = if tpu.hosts() == Ok(Some(1)) { display_name(pod) } else { &workload.name };
            Member { slice: Some(name.into()), is_admitted: true, ..Member::default() }
        });
        let facts = facts_of(member.kind);
        let is_ray = facts.peers == Joining::ByWebhook;
        let containers: Vec<_> = tpu_containers(pod).collect();
        let first = *containers.first()?;

        let ids = containers.iter().map(|each| Variable::read(pod, each, env::WORKER_ID));
        let ids: Vec<_> = ids.collect();
        let is_hidden = ids.contains(&Variable::Hidden);
        let mut ids: Vec<String> =
            ids.into_iter().filter_map(|id| Some(id.text()?.into())).collect();
        let per_container = is_ray && tpu.has_worker_per_container();
        if !per_container {
            ids.sort();
            ids.dedup();
        }
        let workers = match (per_container, is_ray) {
            (true, _) => containers.len(),
            (false, true) => 1,
            (false, false) => ids.len().max(1),
        };

        let peer_lists = PEER_LISTS
            .map(|name| Variable::read(pod, first, name).text().map(|it| PeerList::new(&it)));
        let mut shape = SliceShape::of(&tpu);
        let listed = peer_lists[0].and_then(|list| u32::try_from(list.length).ok());
        shape.hosts = shape.hosts.or(listed.filter(|_| is_ray));

        // A live pod always has a list of peers, so only the bounds show a layout of its own.
        let has_own_layout =
            is_pathways_worker(pod) || BOUNDS_VARIABLES.iter().any(|name| sets_variable(pod, name));
        let spec = &pod["spec"];
        Some(Self {
            uid: text(&pod["metadata"]["uid"]).into(),
            workload,
            group: member.group.into(),
            slice: member.slice,
            incarnation: member.incarnation.map(String::from),
            revision: member.revision.map(String::from),
            is_admitted: member.is_admitted,
            shape,
            workers: workers as u32,
            ids: (!is_hidden).then_some(ids),
            peer_lists,
            multislice: Multislice::read(pod, first),
            host: member.host.map(u64::from),
            hostname: owned(&spec["hostname"]),
            selected_pool: owned(&spec["nodeSelector"][keys::NODE_POOL]),
            has_own_layout,
            is_self_managed: has_own_layout && !is_ray,
            is_probed: !is_ray && has_readiness_probe(pod),
            is_kept_together: is_ray
                || !pod_terms(pod).is_empty()
                || facts.exclusive_key.is_some_and(|key| annotation(pod, key).is_some()),
        })
    }
}
