//! May this static pool go? Nothing here does I/O.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::declared::{Declared, StaticPool, is_static, local_path};
use crate::event::ObjectRef;
use crate::pool::{Pool, PoolStatus};
use crate::settings::ProvisionerSettings;
use crate::slices::Slice;
use crate::verdict::DeletionCause;

/// What a pool's nodes show.
#[derive(Debug, Default)]
pub struct Occupancy {
    /// The partitions of every shape that they are in.
    pub partitions: BTreeSet<String>,
    /// The Slices that GKE has labelled them with.
    pub slices: BTreeSet<String>,
    /// One of the workload pods.
    pub workload: Option<ObjectRef>,
}

impl Occupancy {
    /// Who keeps the pool, in words.
    pub fn user(&self, slices: &[Rc<Slice>]) -> Option<String> {
        let has_nodes = |slice: &&Rc<Slice>| {
            self.slices.contains(&slice.name)
                || slice.spec.partitions.iter().any(|id| self.partitions.contains(id))
        };
        let slice =
            slices.iter().find(has_nodes).map(|slice| format!("it is in the Slice {}", slice.name));
        slice.or_else(|| {
            self.workload
                .as_ref()
                .map(|pod| format!("pod {}/{} is still on it", pod.namespace, pod.name))
        })
    }
}

/// Why the pool is no longer wanted as it is, if so.
pub fn cause(
    pool: &Pool,
    declared: &Declared,
    settings: &ProvisionerSettings,
) -> Option<DeletionCause> {
    if !is_static(pool) || !declared.faults.is_empty() {
        return None;
    }
    let Some(wanted) = declared.pools.get(&pool.name) else {
        return Some(DeletionCause::Undeclared);
    };
    let is_broken = pool.status == PoolStatus::Error && wanted.owner.recreates_on_error;
    let cause = difference(pool, wanted, settings).map(DeletionCause::Differs);
    // It could not be made again.
    cause.or(is_broken.then_some(DeletionCause::Broken)).filter(|_| !settings.pause_creation)
}

/// Fields are compared, and no hash, so a pool of Google's provisioner stays, whatever other
/// labels it has.
fn difference(pool: &Pool, wanted: &StaticPool, settings: &ProvisionerSettings) -> Option<String> {
    let (has, wants) = (&pool.shape, &wanted.shape);
    let text = |value: Option<&str>| value.unwrap_or("none").to_owned();
    let differs = |what: &str, has: String, wants: String| {
        (has != wants).then(|| format!("its {what} is {has}, but {wants} is declared"))
    };
    let optional = |what, has: &Option<String>, wants: &Option<String>| {
        differs(what, text(has.as_deref()), text(wants.as_deref()))
    };
    let flag = |what, has: bool, wants: bool| differs(what, has.to_string(), wants.to_string());
    let (found, asked) = (&has.options, &wants.options);
    let subblock = has.reservation.as_deref().map(|path| local_path(path, settings));
    let max_pods = if wanted.owner.states_max_pods { asked.max_pods } else { found.max_pods };
    let label = wanted.selected.iter().find(|(key, value)| pool.labels.get(*key) != Some(value));
    differs("machine type", has.machine_type.clone(), wants.machine_type.clone())
        .or_else(|| differs("sub-block", text(subblock), wanted.owner.subblock.clone()))
        .or_else(|| optional("placement policy", &has.policy, &wants.policy))
        .or_else(|| differs("limit of pods", found.max_pods.to_string(), max_pods.to_string()))
        .or_else(|| flag("Secure Boot", found.secure_boot, asked.secure_boot))
        .or_else(|| {
            flag("integrity monitoring", found.integrity_monitoring, asked.integrity_monitoring)
        })
        .or_else(|| flag("auto-repair", found.auto_repair, asked.auto_repair))
        .or_else(|| optional("service account", &found.service_account, &asked.service_account))
        .or_else(|| differs("list of networks", has.network_names(), wants.network_names()))
        .or_else(|| {
            let (key, value) = label?;
            differs(
                &format!("label {key}"),
                text(pool.labels.get(key).map(String::as_str)),
                value.clone(),
            )
        })
}
