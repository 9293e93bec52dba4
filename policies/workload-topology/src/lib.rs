//! Puts any workload but Ray's to the rules of `slicegate-rules`. It changes nothing: GKE and
//! LeaderWorkerSet give these pods their IDs.

mod settings;

use slicegate_kit::{Context, Decision, Finding, Operation, Policy, Request};
use slicegate_rules::{Surroundings, check_other, decide};
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_workloads::{Joining, is_made_by_workload, type_of};

pub use settings::Settings;

pub struct WorkloadTopology;

slicegate_kit::export_policy!(WorkloadTopology);

impl Policy for WorkloadTopology {
    type Settings = Settings;

    fn decide(
        request: Request,
        settings: &Settings,
        context: &dyn Context,
    ) -> Result<Decision, Finding> {
        let applies = request.is_for(&request.kind.group, &request.kind.kind)
            && matches!(request.operation, Operation::Create | Operation::Update);
        let Some(known) =
            type_of(&request.object).filter(|known| applies && known.peers != Joining::ByWebhook)
        else {
            return Ok(Decision::skip(
                "Only a new or changed workload that is not Ray's is checked.",
            ));
        };
        if is_made_by_workload(&request.object) {
            return Ok(Decision::skip(format!(
                "The {} is checked through what made it.",
                known.kind
            )));
        }
        let around = Surroundings {
            has_job_key: settings.job_key,
            ..Surroundings::new(request.namespace(), context)
        };
        Ok(decide(&request, around, &format!("No container asks for {TPU_RESOURCE}."), check_other))
    }
}
