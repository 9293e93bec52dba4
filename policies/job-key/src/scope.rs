//! Asks the provisioner's own question of a Job.

use serde_json::Value;
use slicegate_kit::object::label;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::keys::{JOBSET_JOB_KEY, RESERVATION_NAME, SPOT};
use slicegate_tpu::provisioning::codes::NO_NODE_POOL;
use slicegate_tpu::provisioning::keys::JOBSET_NAME;
use slicegate_tpu::provisioning::{Job, NoPool, Owner, Site, excluded_by_parent, pool_for};

use crate::settings::Settings;

/// Why no node pool will be made for this Job, if none will. With a key, it would wait for ever.
pub fn why_no_pool(job: &Value, owner: &Owner, settings: &Settings) -> Option<NoPool> {
    if label(job, JOBSET_JOB_KEY).is_none() {
        let reason = format!("The Job is not part of a JobSet: it has no label {JOBSET_JOB_KEY}.");
        return Some(NoPool::NotAsked(reason));
    }
    // A policy does not see the JobSet, but the Job may repeat its labels.
    if let Some(excluded) = excluded_by_parent(job, job) {
        return Some(excluded);
    }
    let asking = Job {
        owner,
        kind: "job",
        // JobSet's default is Indexed, and the API server never leaves the field out.
        is_indexed: job["spec"]["completionMode"] != "NonIndexed",
        pod: &job["spec"]["template"],
        path: &FieldPath::new("/spec/template"),
    };
    let site = Site {
        zone: settings.zone.as_deref(),
        copied_labels: &settings.pod_to_node_labels,
        service_accounts: settings.node_service_accounts.as_deref(),
        force_on_demand: settings.force_on_demand,
    };
    let why = pool_for(&asking, site).err();
    why.filter(|why| !matches!(why, NoPool::NoAccelerator(_)))
}

/// No node is both, so the key takes nothing from such a Job. It needs it once one of the two goes.
pub fn selects_spot_and_reservation(job: &Value) -> bool {
    let selector = &job["spec"]["template"]["spec"]["nodeSelector"];
    selector[SPOT] == "true" && selector[RESERVATION_NAME].is_string()
}

/// The same hash as JobSet's own label `jobset.sigs.k8s.io/job-key`.
pub fn key(namespace: &str, name: &str) -> String {
    sha1_smol::Sha1::from(format!("{namespace}/{name}")).digest().to_string()
}

pub fn owner(job: &Value, namespace: &str, name: &str) -> Owner {
    let jobset = label(job, JOBSET_NAME).filter(|jobset| !jobset.is_empty()).unwrap_or(name);
    Owner {
        namespace: namespace.into(),
        jobset: jobset.into(),
        job: name.into(),
        key: key(namespace, name),
    }
}

/// What to tell of a Job that gets no key. `lost_key` is whether it had one.
pub fn explain(why: NoPool, lost_key: bool) -> Finding {
    let outcome = match lost_key {
        true => "The Job loses its job-key, as it gets no node pool of its own.",
        false => "The Job gets no job-key and no node pool of its own.",
    };
    let cause = match why {
        NoPool::NotAsked(reason) if !lost_key => return slicegate_kit::code::SKIPPED.note(reason),
        NoPool::NotAsked(reason) => NO_NODE_POOL.note(reason),
        NoPool::Elsewhere(cause) => cause,
        NoPool::Unfit(cause) | NoPool::NoAccelerator(cause) => {
            Finding { code: Some(NO_NODE_POOL), ..cause }
        }
    };
    let problem = format!("{outcome} {}", cause.problem);
    Finding { problem, ..cause }.into_warning()
}
