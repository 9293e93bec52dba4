//! Puts any workload but Ray's to the rules of `slicegate-rules`. It changes nothing: GKE and
//! LeaderWorkerSet give these pods their IDs.

mod settings;

use slicegate_kit::context::Optional;
use slicegate_kit::{Context, Decision, Finding, Operation, Policy, Request, ignore};
use slicegate_rules::{Surroundings, UNCHECKED_WORKLOAD, check_flavor, check_other, decide};
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_workloads::queue::FLAVOR;
use slicegate_workloads::{Joining, Scaling, is_made_by_workload, references, type_of};

pub use settings::Settings;

pub struct WorkloadTopology;

slicegate_kit::export_policy!(WorkloadTopology);

impl Policy for WorkloadTopology {
    type Settings = Settings;

    const GLANCED_FIELDS: &'static [&'static str] =
        &["/apiVersion", "/kind", "/metadata/ownerReferences"];

    fn glance(pod: &Request, settings: &Settings, context: &dyn Context) -> Option<Decision> {
        let is_a_part = pod.object["kind"] == "Pod" && is_made_by_workload(&pod.object);
        is_a_part.then(|| judge(pod, settings, context))
    }

    fn decide(
        request: Request,
        settings: &Settings,
        context: &dyn Context,
    ) -> Result<Decision, Finding> {
        // No read that fails is a reason to deny, so neither is a slow one.
        let context = &Optional(context);
        match Scaling::of(&request, &[])
            .filter(|it| it.before != it.after)
            .map(|it| it.as_update(context))
        {
            Some(Ok(update)) => Ok(withheld(judge(&update, settings, context))),
            Some(Err(error)) => {
                Ok(Decision::skip(format!("The workload cannot be read: {error}.")))
            }
            None if references(&request.object, request.namespace()).is_empty() => {
                Ok(judge(&request, settings, context))
            }
            None => Ok(withheld(judge(&request, settings, context))),
        }
    }
}

fn judge(request: &Request, settings: &Settings, context: &dyn Context) -> Decision {
    let applies = request.is_for(&request.kind.group, &request.kind.kind)
        && matches!(request.operation, Operation::Create | Operation::Update);
    if applies && FLAVOR.is_type_of(&request.object) {
        return ignore::apply(
            &request.object,
            Decision::allow().with_findings(check_flavor(&request.object)),
        );
    }
    let Some(known) =
        type_of(&request.object).filter(|known| applies && known.peers != Joining::ByWebhook)
    else {
        return Decision::skip("Only a new or changed workload that is not Ray's is checked.");
    };
    if is_made_by_workload(&request.object) {
        return Decision::skip(format!("The {} is checked through what made it.", known.kind));
    }
    let around = Surroundings {
        has_job_key: settings.job_key,
        ..Surroundings::new(request.namespace(), context)
    };
    decide(request, around, &format!("No container asks for {TPU_RESOURCE}."), check_other)
}

/// For a workload of which the caller sent only a part: its count, or all but its runtime.
fn withheld(decision: Decision) -> Decision {
    let withhold = |finding: Finding| {
        if finding.code == Some(UNCHECKED_WORKLOAD) { finding } else { finding.withheld() }
    };
    Decision::allow().with_findings(decision.findings.into_iter().map(withhold))
}
