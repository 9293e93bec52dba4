//! Checks that a Job, a JobSet, a LeaderWorkerSet or any other workload but Ray's fits its TPU
//! topology. It changes nothing: GKE and LeaderWorkerSet give these pods their IDs.

mod claims;
mod codes;
mod count;
mod ids;
mod jobs;
mod lws;
mod multislice;
mod names;
mod pathways;
mod placement;
mod queue;
mod service;
mod settings;
mod slice;
mod template;
mod train_job;
mod workload;

use serde_json::Value;
use slicegate_kit::{Context, Decision, Finding, Operation, Policy, Request, ignore};
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_workloads::{Workload, is_made_by_workload, read, type_of};

pub use settings::Settings;
use slice::Surroundings;

pub struct WorkloadTopology;

slicegate_kit::export_policy!(WorkloadTopology);

impl Policy for WorkloadTopology {
    type Settings = Settings;

    fn decide(
        request: Request,
        settings: &Settings,
        context: &dyn Context,
    ) -> Result<Decision, Finding> {
        let object = &request.object;
        let applies = request.is_for(&request.kind.group, &request.kind.kind)
            && request.kind.group != "ray.io"
            && matches!(request.operation, Operation::Create | Operation::Update);
        let Some(kind) = type_of(object).filter(|_| applies).map(|known| known.kind) else {
            return Ok(Decision::skip(
                "Only a new or changed workload that is not Ray's is checked.",
            ));
        };
        if is_made_by_workload(object) {
            return Ok(Decision::skip(format!("The {kind} is checked through what made it.")));
        }
        let around = Surroundings { kind, namespace: request.namespace(), settings, context };
        let judge = || {
            let Some(workload) = read(object, context)? else { return Ok(Decision::allow()) };
            if kind == "TrainJob" && workload.groups.is_empty() {
                return Ok(train_job::without_runtime(object, &around));
            }
            let mut report = workload::check(&workload, &around);
            if let Ok(Some(old)) = read(&request.old_object, context) {
                match is_being_placed(&old, &workload) {
                    true => report.forgive_all(),
                    false => report.forgive(&workload::check(&old, &around)),
                }
            }
            let decision = report.into_decision(&format!("No container asks for {TPU_RESOURCE}."));
            Ok(train_job::point_at_runtime(object, kind, decision))
        };
        Ok(ignore::apply(object, judge().unwrap_or_else(|finding: Finding| finding.into())))
    }
}

/// Kueue gives a suspended workload its flavor's selectors, and takes them back on eviction. It
/// could not act on a denial.
fn is_being_placed(old: &Workload, new: &Workload) -> bool {
    let selectors = |workload: &Workload| -> Vec<Value> {
        let templates = workload.groups.iter().map(|group| &group.template.pod);
        templates.map(|pod| pod["spec"]["nodeSelector"].clone()).collect()
    };
    (old.is_suspended || new.is_suspended) && selectors(old) != selectors(new)
}
