//! From a pod to the pool that it needs. Errors are sentences for the pod's author.

#[cfg(test)]
mod tests;

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::{annotation, items, label, non_empty};
use slicegate_tpu::catalog::{self, ACCELERATORS, Accelerator};
use slicegate_tpu::{Topology, TpuPod, hosts_in, keys};

use crate::jobset;
use crate::labels::{self, Owner};
use crate::list::entries;
use crate::pool::{Network, PoolSpec, Shape};
use crate::settings::{NodeSettings, Settings};

const NETWORKS: &str = "tpu-provisioner.cloud.google.com/additional-node-networks";
const SERVICE_ACCOUNT: &str = "tpu-provisioner.cloud.google.com/node-service-account";
pub const ZONE: &str = "topology.kubernetes.io/zone";

/// With a dash, these make GKE's 40 characters.
const NAME_PREFIX: usize = 27;
const NAME_SUFFIX: usize = 12;

pub fn plan(pod: &Value, settings: &Settings) -> Result<PoolSpec, String> {
    let node = &settings.node;
    let (owner, owner_kind) = owner(pod)?;
    let tpu = TpuPod::read(pod, &FieldPath::default()).map_err(|finding| finding.text())?;
    let tpu = tpu.ok_or(format!("No container requests {}.", keys::TPU_RESOURCE))?;
    let topology = tpu.topology().map_err(|finding| finding.text())?;
    let (topology, _) = topology.ok_or_else(|| tpu.missing_topology().text())?;
    let accelerator = accelerator(&tpu, &topology)?;
    let hosts = hosts_in(&topology, tpu.chips()).map_err(|error| {
        format!(
            "The pod cannot make a slice: {error}. Ask for the chips of one host in each pod, or \
             change the topology."
        )
    })?;
    check_zone(pod, settings)?;

    let mut doubts = Vec::from_iter(catalog_doubt(accelerator, &topology, tpu.chips()));
    let selected = labels::selected(pod);
    let mut labels = labels::copied(pod, &node.copied_labels, &mut doubts);
    labels.extend(selected.clone());
    let (spot, reservation) = capacity(pod, node, &mut doubts);
    Ok(PoolSpec {
        name: pool_name(&owner.jobset, &owner.key),
        shape: Shape {
            machine_type: accelerator.machine_type(tpu.chips()),
            placement: (hosts > 1).then(|| topology.to_string()),
            spot,
            reservation,
            networks: networks(pod, node)?,
        },
        accelerator: accelerator.name,
        topology: topology.to_string(),
        hosts,
        chips_per_host: tpu.chips(),
        service_account: service_account(pod, node)?,
        labels: labels::with_owner(labels, &owner, owner_kind)?,
        selected,
        owner,
        doubts,
    })
}

pub fn pool_name_of(pod: &Value) -> Option<String> {
    Some(pool_name(label(pod, jobset::NAME_KEY)?, label(pod, keys::JOBSET_JOB_KEY)?))
}

/// A name that GKE takes, whatever label values go in.
fn pool_name(jobset: &str, key: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    let letter = (!jobset.starts_with(|c: char| c.is_ascii_alphabetic())).then_some('j');
    let prefix = letter.into_iter().chain(jobset.chars()).take(NAME_PREFIX);
    let name: String =
        prefix.chain(['-']).chain(key.chars().take(NAME_SUFFIX)).map(plain).collect();
    name.trim_end_matches('-').into()
}

fn owner(pod: &Value) -> Result<(Owner, &str), String> {
    let required = |key| {
        let value = label(pod, key).filter(|value| !value.is_empty()).map(String::from);
        value.ok_or(format!("The pod lacks the label {key}, which JobSet sets."))
    };
    let mut references = items(&pod["metadata"]["ownerReferences"]).iter();
    let parent = references.find(|reference| reference["controller"] == true);
    let parent = parent.ok_or("The pod has no controller in ownerReferences; expected a Job.")?;
    let owner = Owner {
        namespace: pod["metadata"]["namespace"].as_str().unwrap_or_default().into(),
        jobset: required(jobset::NAME_KEY)?,
        job: parent["name"].as_str().unwrap_or_default().to_lowercase(),
        key: required(keys::JOBSET_JOB_KEY)?,
    };
    Ok((owner, parent["kind"].as_str().unwrap_or_default()))
}

fn accelerator(tpu: &TpuPod, topology: &Topology) -> Result<&'static Accelerator, String> {
    let known = || ACCELERATORS.each_ref().map(|accelerator| accelerator.name).join(", ");
    let Some((name, path)) = tpu.accelerator().map_err(|finding| finding.text())? else {
        let path = tpu.selector_path(keys::ACCELERATOR);
        return Err(format!("{path} is not set. Set it to one of {}.", known()));
    };
    let accelerator = catalog::find(name).ok_or_else(|| {
        let advice = match catalog::nearest(name) {
            Some(nearest) => format!("Did you mean {}?", nearest.name),
            None => format!("Use one of {}.", known()),
        };
        format!("{path} is {name:?}, for which no machine type is known. {advice}")
    })?;
    match accelerator.dimensions() {
        dimensions if dimensions == topology.dimensions().len() => Ok(accelerator),
        dimensions => Err(format!(
            "{} is {topology}, but topologies of {name} have {dimensions} dimensions.",
            tpu.selector_path(keys::TOPOLOGY)
        )),
    }
}

/// The catalog may be out of date, so GKE has the last word on shapes that it does not list.
fn catalog_doubt(accelerator: &Accelerator, topology: &Topology, chips: u64) -> Option<String> {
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

fn check_zone(pod: &Value, settings: &Settings) -> Result<(), String> {
    match (pod["spec"]["nodeSelector"][ZONE].as_str(), &settings.api.zone) {
        (Some(wanted), Some(zone)) if wanted != zone => Err(format!(
            "The pod selects {ZONE}={wanted}, but pools are made in {zone} (GCP_ZONE). Change or \
             remove the selector."
        )),
        _ => Ok(()),
    }
}

/// Whether the pool is spot, and its reservation.
fn capacity(pod: &Value, node: &NodeSettings, doubts: &mut Vec<String>) -> (bool, Option<String>) {
    let selector = |key| non_empty(&pod["spec"]["nodeSelector"][key]);
    let spot = selector(keys::SPOT) == Some("true");
    let reservation =
        selector(keys::RESERVATION_NAME).map(|name| match selector(keys::RESERVATION_PROJECT) {
            Some(project) => format!("projects/{project}/reservations/{name}"),
            None => name.into(),
        });
    if node.force_on_demand && (spot || reservation.is_some()) {
        doubts.push(
            "GCP_FORCE_ON_DEMAND is set, so the pool will not match the pod's spot or reservation \
             selector. Remove the selector, or have the job-key policy force on-demand too."
                .into(),
        );
        return (false, None);
    }
    (spot, reservation)
}

fn networks(pod: &Value, node: &NodeSettings) -> Result<Vec<Network>, String> {
    let Some(list) = annotation(pod, NETWORKS) else { return Ok(node.networks.clone()) };
    let networks: Result<_, String> = entries(list).map(str::parse).collect();
    networks.map_err(|why| format!("In annotation {NETWORKS}, {why}."))
}

/// A node's account is open to its pods, so a pod may pick only from the administrator's list.
fn service_account(pod: &Value, node: &NodeSettings) -> Result<Option<String>, String> {
    let asked = annotation(pod, SERVICE_ACCOUNT).map(str::trim).filter(|it| !it.is_empty());
    let Some(asked) = asked else { return Ok(node.service_account.clone()) };
    let mut allowed = node.allowed_service_accounts.iter().chain(&node.service_account);
    allowed.find(|allowed| *allowed == asked).cloned().map(Some).ok_or_else(|| {
        format!(
            "Annotation {SERVICE_ACCOUNT} is {asked:?}, which is not allowed. Remove it, or have \
             it added to GCP_NODE_SERVICE_ACCOUNT_ALLOWLIST."
        )
    })
}
