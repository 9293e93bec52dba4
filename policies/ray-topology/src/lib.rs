//! Puts a RayCluster, RayJob, RayService or RayCronJob to the rules of `slicegate-rules`.

mod settings;

use slicegate_kit::context::Optional;
use slicegate_kit::{Context, Decision, Finding, Operation, Policy, Request};
use slicegate_rules::{Surroundings, check_ray, decide};
use slicegate_tpu::keys::TPU_RESOURCE;

pub use settings::Settings;

pub struct RayTopology;

slicegate_kit::export_policy!(RayTopology);

impl Policy for RayTopology {
    type Settings = Settings;

    fn decide(request: Request, _: &Settings, context: &dyn Context) -> Result<Decision, Finding> {
        let kind = &request.kind.kind;
        if !request.is_for("ray.io", kind)
            || !matches!(request.operation, Operation::Create | Operation::Update)
        {
            return Ok(Decision::skip(
                "Only a new or changed RayCluster, RayJob, RayService or RayCronJob is checked.",
            ));
        }
        // No read that fails is a reason to deny, so neither is a slow one.
        let context = Optional(context);
        let around = Surroundings::new(request.namespace(), &context);
        let skipped = format!("No worker group asks for {TPU_RESOURCE}.");
        Ok(decide(&request, around, &skipped, |object, around| check_ray(object, kind, around)))
    }
}
