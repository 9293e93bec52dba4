//! The headless Service under which the hosts of a slice resolve.

use slicegate_kit::Context;
use slicegate_kit::context::Get;
use slicegate_tpu::env::{self, NUM_SLICES};
use slicegate_tpu::names::{headless_service, legacy_headless_service};

use crate::HeadlessService;
use crate::slot::Source;
use crate::worker::Worker;

pub fn name(
    worker: &Worker,
    source: Source,
    setting: HeadlessService,
    context: &dyn Context,
) -> String {
    let (current, legacy) =
        (headless_service(worker.cluster), legacy_headless_service(worker.cluster));
    let is_legacy = match (setting, source) {
        (HeadlessService::Legacy, _) => true,
        // A KubeRay that sets index labels is new enough to use the current name.
        (HeadlessService::Current, _) | (_, Source::KubeRay) => false,
        (_, Source::EarlierPass) => worker.pod["spec"]["subdomain"] == legacy,
        (_, Source::Lookup) => {
            let exists = |name| {
                let query = Get::new("v1", "Service", worker.namespace, name).masked(&["metadata"]);
                context.get(&Get { disable_cache: false, ..query }).map(|found| found.is_some())
            };
            is_needed(worker) && exists(&current) == Ok(false) && exists(&legacy) == Ok(true)
        }
    };
    if is_legacy { legacy } else { current }
}

fn is_needed(worker: &Worker) -> bool {
    let is_multislice = |container| env::is_set(worker.tpu.env(container), NUM_SLICES, 0);
    worker.hosts > 1 || worker.tpu.containers.iter().any(is_multislice)
}
