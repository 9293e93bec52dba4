//! From a pod to the pool that it needs: the answer that `job-key` also gets, and then the settings
//! that only the provisioner has.

#[cfg(test)]
mod tests;

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::{annotation, items, label};
use slicegate_tpu::keys::{COMPLETION_INDEX, JOBSET_JOB_KEY};
use slicegate_tpu::provisioning::codes::NO_NODE_POOL;
use slicegate_tpu::provisioning::keys::JOBSET_NAME;
use slicegate_tpu::provisioning::{Capacity, Job, NoPool, NodePool, Owner, Site, pool_for};

use crate::pool::{Network, NodeOptions, PoolShape, PoolSpec, default_policy};
use crate::settings::{NodeSettings, ProvisionerSettings};

#[allow(clippy::result_large_err, reason = "the pool is larger")]
pub fn plan(pod: &Value, settings: &ProvisionerSettings) -> Result<PoolSpec, NoPool> {
    let unfit = |why: String| NoPool::from(NO_NODE_POOL.error(&FieldPath::default(), why));
    let node = &settings.node;
    let (owner, kind) = owner(pod).map_err(unfit)?;
    let is_indexed = annotation(pod, COMPLETION_INDEX).is_some();
    let (kind, path) = (&kind.to_lowercase(), &FieldPath::default());
    let job = Job { owner: &owner, kind, is_indexed, pod, path };
    let accounts = [&node.allowed_service_accounts, node.service_account.as_slice()].concat();
    let site = Site {
        zone: settings.api.zone.as_deref(),
        copied_labels: &node.copied_labels,
        service_accounts: Some(&accounts),
        force_on_demand: node.force_on_demand,
    };
    let pool = pool_for(&job, site)?;
    Ok(PoolSpec {
        shape: shape(&pool, node),
        node_labels: pool.node_labels().to_map(),
        name: pool.name,
        accelerator: pool.accelerator,
        topology: pool.topology,
        hosts: pool.hosts,
        chips_per_host: pool.chips_per_host,
        labels: pool.labels.to_map(),
        selected: pool.selected.to_map(),
        doubts: pool.doubts,
        owner,
    })
}

/// The pod's Job, and the kind of its controller.
pub fn owner(pod: &Value) -> Result<(Owner, &str), String> {
    let required = |key| {
        let value = label(pod, key).filter(|value| !value.is_empty()).map(String::from);
        value.ok_or(format!("The pod lacks the label {key}, which JobSet sets."))
    };
    let mut references = items(&pod["metadata"]["ownerReferences"]).iter();
    let parent = references.find(|reference| reference["controller"] == true);
    let parent = parent.ok_or("The pod has no controller in ownerReferences; expected a Job.")?;
    let owner = Owner {
        namespace: pod["metadata"]["namespace"].as_str().unwrap_or_default().into(),
        jobset: required(JOBSET_NAME)?,
        job: parent["name"].as_str().unwrap_or_default().to_lowercase(),
        key: required(JOBSET_JOB_KEY)?,
    };
    Ok((owner, parent["kind"].as_str().unwrap_or_default()))
}

fn shape(pool: &NodePool, node: &NodeSettings) -> PoolShape {
    let placement = (pool.hosts > 1).then(|| pool.topology.clone());
    let by_default = placement.as_ref().and_then(|it| default_policy(pool.accelerator, it));
    let own_networks = pool.networks.clone().map(|pairs| pairs.into_iter().map(Network::from));
    PoolShape {
        machine_type: pool.machine_type.clone(),
        placement,
        policy: pool.placement_policy.clone().or(by_default),
        spot: matches!(pool.capacity, Capacity::Spot { .. }),
        tainted: pool.capacity == Capacity::Spot { tainted: true },
        reservation: match &pool.capacity {
            Capacity::Reserved(reservation) => Some(reservation.to_string()),
            _ => None,
        },
        networks: own_networks.map_or_else(|| node.networks.clone(), Iterator::collect),
        any_reservation: pool.capacity == Capacity::AnyReservation,
        options: NodeOptions {
            service_account: pool
                .service_account
                .map(Into::into)
                .or_else(|| node.service_account.clone()),
            aligns_containers: pool.aligns_containers,
            ..NodeOptions::of(node)
        },
    }
}
