//! The headless Service under which the hosts of a slice resolve.

use slicegate_kit::context::Get;
use slicegate_kit::object::non_empty;
use slicegate_kit::{Context, Finding};
use slicegate_tpu::env::{self, NUM_SLICES};
use slicegate_tpu::names::{headless_service, legacy_headless_service};

use crate::reads::unreadable;
use crate::settings::HeadlessService;
use crate::slot::SlotSource;
use crate::worker::RayWorker;

pub fn name(
    worker: &RayWorker,
    source: SlotSource,
    setting: HeadlessService,
    context: &dyn Context,
) -> Result<String, Finding> {
    // The list of peers that the pod already has ends in it.
    if let Some(theirs) = non_empty(&worker.pod["spec"]["subdomain"])
        && source == SlotSource::OtherWebhook
        && worker.hosts > 1
    {
        return Ok(theirs.into());
    }
    let (current, legacy) =
        (headless_service(worker.cluster), legacy_headless_service(worker.cluster));
    let is_legacy = match (setting, source) {
        (HeadlessService::Legacy, _) => true,
        // A KubeRay that sets index labels is new enough to use the current name.
        (HeadlessService::Current, _) | (_, SlotSource::KubeRay) => false,
        (_, SlotSource::EarlierPass) => worker.pod["spec"]["subdomain"] == legacy,
        (_, SlotSource::Lookup | SlotSource::OtherWebhook) => {
            is_needed(worker)
                && exists(worker, context, &current)? == Some(false)
                && exists(worker, context, &legacy)? == Some(true)
        }
    };
    Ok(if is_legacy { legacy } else { current })
}

/// `None` where Services may not be read. After any other failure, a guess could give the hosts of
/// one slice different subdomains.
fn exists(worker: &RayWorker, context: &dyn Context, name: &str) -> Result<Option<bool>, Finding> {
    let query = Get::new("v1", "Service", worker.namespace, name).masked(&["metadata"]);
    match context.get(&Get { disable_cache: false, ..query }) {
        Ok(found) => Ok(Some(found.is_some())),
        Err(error) if error.is_refusal() || error.is_unknown_kind() => Ok(None),
        Err(error) => Err(unreadable(worker, "get", "services", &error)),
    }
}

fn is_needed(worker: &RayWorker) -> bool {
    let is_multislice = |container| env::is_set(worker.tpu.env(container), NUM_SLICES, 0);
    worker.hosts > 1 || worker.tpu.containers.iter().any(is_multislice)
}
