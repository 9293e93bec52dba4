//! From a Job's pod to the pool that it needs.

use serde_json::Value;
use slicegate_kit::object::annotation;
use slicegate_kit::{FieldPath, Finding};

use super::capacity::Capacity;
use super::codes::NO_NODE_POOL;
use super::fit;
use super::keys::{ASSUMED_LABELS, NETWORKS, SERVICE_ACCOUNT};
use super::labels::{self, Pairs};
use super::nodes::{self, Known};
use super::owner::Owner;
use super::scope::{self, NoPool};
use super::text::{entries, network_pair};
use crate::catalog::{self, ACCELERATORS, Accelerator};
use crate::keys::{ACCELERATOR, ACCELERATOR_COUNT, NODE_POOL, PLACEMENT_POLICY, TOPOLOGY};
use crate::{Topology, TpuPod, hosts_in};

/// A Job of a JobSet, as its template or its first pod shows it.
pub struct Job<'a> {
    pub owner: &'a Owner,
    /// The kind of the pod's controller, in lowercase.
    pub kind: &'a str,
    pub is_indexed: bool,
    /// The pod or the pod template.
    pub pod: &'a Value,
    /// Where `pod` is in the object that messages speak of.
    pub path: &'a FieldPath,
}

/// What the caller's settings say of every pool.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// Where pools are made. If it is unknown, any zone will do.
    pub zone: Option<&'a str>,
    /// The keys of pod labels to copy.
    pub copied_labels: &'a [String],
    /// The accounts that a pod may pick for its nodes. If they are unknown, any will do.
    pub service_accounts: Option<&'a [String]>,
    pub force_on_demand: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodePool<'a> {
    pub name: String,
    pub accelerator: &'static str,
    pub machine_type: String,
    pub topology: String,
    pub hosts: u32,
    pub chips_per_host: u64,
    /// Each of the pod's TPU containers must stay on one NUMA node, with its CPUs.
    pub aligns_containers: bool,
    pub capacity: Capacity,
    /// The placement or workload policy that the pod names.
    pub placement_policy: Option<String>,
    /// Pairs of network and subnetwork, if the pod lists its own.
    pub networks: Option<Vec<(String, String)>>,
    /// The nodes' account, if the pod picks one.
    pub service_account: Option<&'a str>,
    /// What the pool is made with.
    pub labels: Pairs<'a>,
    /// Those of `labels` that the pod selects, and so cannot do without.
    pub selected: Pairs<'a>,
    /// What looks wrong, and is no reason to refuse.
    pub doubts: Vec<String>,
    accelerator_count: String,
    zone: Option<&'a str>,
    /// Labels of GKE's, for which the pod's word is taken.
    assumed: Pairs<'a>,
}

/// The pool for a Job, which its pod is proven to fit.
#[allow(clippy::result_large_err, reason = "the pool is larger")]
pub fn pool_for<'a>(job: &Job<'a>, site: Site<'a>) -> Result<NodePool<'a>, NoPool> {
    let name = job.owner.pool_name();
    let tpu = scope::check(job.pod, job.path, &name)?;
    if !job.is_indexed {
        let problem = "The Job's spec.completionMode is not Indexed, so it has no first pod to \
                       ask for a pool.";
        let path = FieldPath::new("/spec/completionMode");
        return Err(NO_NODE_POOL.error(&path, problem).with_fix("Set it to Indexed.").into());
    }
    let (topology, _) = tpu.topology()?.ok_or_else(|| tpu.missing_topology())?;
    let accelerator = accelerator(&tpu, &topology)?;
    let hosts = hosts_in(&topology, tpu.chips()).map_err(|error| {
        NO_NODE_POOL
            .error(&tpu.first_chips_path(), format!("The pod cannot make a slice: {error}."))
            .with_fix("Ask for the chips of one host in each pod, or change the topology.")
    })?;
    tpu.check_host_resources(NO_NODE_POOL)?;
    let capacity = Capacity::of(&tpu, site.force_on_demand)?;
    let placement_policy = placement_policy(&tpu, hosts)?;

    let mut doubts = Vec::from_iter(accelerator.and_then(|it| catalog_doubt(it, &topology, &tpu)));
    let selected = labels::selected(job.pod);
    let mut labels = labels::copied(job.pod, site.copied_labels, &mut doubts);
    selected.iter().for_each(|(key, value)| labels.set(key, value));
    let labels = labels::with_owner(labels, job.owner, job.kind)
        .map_err(|why| NO_NODE_POOL.error(&job.path.join("/spec/nodeSelector"), why))?;
    let pool = NodePool {
        name,
        accelerator: accelerator.map_or("", |it| it.name),
        machine_type: accelerator.map(|it| it.machine_type(tpu.chips())).unwrap_or_default(),
        topology: topology.to_string(),
        hosts,
        chips_per_host: tpu.chips(),
        aligns_containers: tpu.has_worker_per_container() && tpu.containers.len() > 1,
        capacity,
        placement_policy,
        networks: networks(job)?,
        service_account: service_account(job, site)?,
        labels,
        selected,
        doubts,
        accelerator_count: tpu.chips().to_string(),
        zone: site.zone,
        assumed: assumed(&tpu)?,
    };
    fit::check(&tpu, &pool.node_labels())?;
    if accelerator.is_none() {
        let path = tpu.selector_path(ACCELERATOR);
        let missing = NO_NODE_POOL.error(&path, format!("{path} is not set."));
        return Err(NoPool::NoAccelerator(
            missing.with_fix(format!("Set it to one of {}.", known())),
        ));
    }
    Ok(pool)
}

impl NodePool<'_> {
    /// All that its nodes are known to have: `labels`, and GKE's own.
    pub fn node_labels(&self) -> Pairs<'_> {
        let hardware = [
            (NODE_POOL, self.name.as_str()),
            (ACCELERATOR, self.accelerator),
            (ACCELERATOR_COUNT, &self.accelerator_count),
            (TOPOLOGY, &self.topology),
            (PLACEMENT_POLICY, self.placement_policy.as_deref().unwrap_or_default()),
            (
                "cloud.google.com/machine-family",
                self.machine_type.split('-').next().unwrap_or_default(),
            ),
            ("node.kubernetes.io/instance-type", &self.machine_type),
            ("beta.kubernetes.io/instance-type", &self.machine_type),
        ];
        let mut labels: Pairs = (hardware.into_iter().filter(|(_, value)| !value.is_empty()))
            .chain(self.capacity.labels())
            .chain(nodes::ALWAYS)
            .chain(self.zone.into_iter().flat_map(nodes::zone_labels))
            .map(|(key, value)| (key as &str, value))
            .chain(self.labels.iter())
            .collect();
        for (key, value) in self.assumed.iter() {
            if matches!(nodes::lookup(&labels, key), Known::Present | Known::Unknown) {
                labels.set(key, value);
            }
        }
        labels
    }
}

fn assumed<'a>(tpu: &TpuPod<'a>) -> Result<Pairs<'a>, Finding> {
    let mut labels = Pairs::default();
    for key in entries(annotation(tpu.object(), ASSUMED_LABELS).unwrap_or_default()) {
        if let Some((value, _)) = tpu.node_label(key)? {
            labels.set(key, value);
        }
    }
    Ok(labels)
}

fn known() -> String {
    ACCELERATORS.iter().map(|accelerator| accelerator.name).collect::<Vec<_>>().join(", ")
}

fn accelerator(tpu: &TpuPod, topology: &Topology) -> Result<Option<&'static Accelerator>, Finding> {
    let Some((name, path)) = tpu.accelerator()? else { return Ok(None) };
    let accelerator = catalog::find(name).ok_or_else(|| {
        let problem = format!("{path} is {name:?}, for which no machine type is known.");
        NO_NODE_POOL.error(&path, problem).with_fix(match catalog::nearest(name) {
            Some(nearest) => format!("Did you mean {}?", nearest.name),
            None => format!("Use one of {}.", known()),
        })
    })?;
    let dimensions = accelerator.dimensions();
    if dimensions != topology.dimensions().len() {
        let path = tpu.selector_path(TOPOLOGY);
        let problem =
            format!("{path} is {topology}, but topologies of {name} have {dimensions} dimensions.");
        return Err(NO_NODE_POOL.error(&path, problem));
    }
    Ok(Some(accelerator))
}

/// The catalog may be out of date, so GKE has the last word on shapes that it does not list.
fn catalog_doubt(accelerator: &Accelerator, topology: &Topology, tpu: &TpuPod) -> Option<String> {
    let chips = tpu.chips();
    let why = match accelerator.host_sizes_for(topology) {
        Ok(sizes) if sizes.contains(&chips) => return None,
        Ok(sizes) => {
            let sizes: Vec<_> = sizes.iter().map(ToString::to_string).collect();
            format!("its hosts have {} chips, not {chips}", sizes.join(" or "))
        }
        Err(why) => why,
    };
    Some(format!("GKE may refuse {topology} of {}: {why}.", accelerator.name))
}

fn placement_policy(tpu: &TpuPod, hosts: u32) -> Result<Option<String>, Finding> {
    match tpu.node_label(PLACEMENT_POLICY)? {
        Some((name, path)) if hosts == 1 => Err(NO_NODE_POOL
            .error(&path, format!("{path} is {name:?}, but a pool of one host has no placement."))
            .with_fix("Remove it.")),
        named => Ok(named.map(|(name, _)| name.into())),
    }
}

fn networks(job: &Job) -> Result<Option<Vec<(String, String)>>, Finding> {
    let pairs = annotation(job.pod, NETWORKS).map(|list| entries(list).map(network_pair).collect());
    pairs.transpose().map_err(|why: String| {
        let path = job.path.join("/metadata/annotations").key(NETWORKS);
        NO_NODE_POOL.error(&path, format!("In annotation {NETWORKS}, {why}."))
    })
}

/// A node's account is open to its pods, so a pod may pick only from the administrator's list.
fn service_account<'a>(job: &Job<'a>, site: Site) -> Result<Option<&'a str>, Finding> {
    let asked = annotation(job.pod, SERVICE_ACCOUNT).map(str::trim).filter(|it| !it.is_empty());
    match (asked, site.service_accounts) {
        (Some(asked), Some(allowed)) if !allowed.iter().any(|each| each == asked) => {
            let path = job.path.join("/metadata/annotations").key(SERVICE_ACCOUNT);
            let problem =
                format!("Annotation {SERVICE_ACCOUNT} is {asked:?}, which is not allowed.");
            let fix = "Remove it, or have it added to GCP_NODE_SERVICE_ACCOUNT_ALLOWLIST.";
            Err(NO_NODE_POOL.error(&path, problem).with_fix(fix))
        }
        _ => Ok(asked),
    }
}
