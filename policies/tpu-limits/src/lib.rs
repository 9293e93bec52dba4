//! A company's own limits on one TPU workload, by namespace. `README.md` has the rules.

mod breach;
pub mod codes;
mod demand;
mod hardware;
mod judge;
mod nodes;
mod older;
mod patterns;
mod settings;
#[cfg(test)]
mod tests;

use slicegate_kit::{Context, Decision, Finding, Operation, Policy, Request};

use judge::Judge;
pub use settings::{Capacity, Rule, Settings};

pub struct TpuLimits;

slicegate_kit::export_policy!(TpuLimits);

impl Policy for TpuLimits {
    type Settings = Settings;

    fn decide(
        request: Request,
        settings: &Settings,
        context: &dyn Context,
    ) -> Result<Decision, Finding> {
        if settings.rules().is_empty() {
            return Ok(Decision::skip(""));
        }
        let namespace = request.namespace();
        let Some((rule, title)) = settings.rule_for(namespace) else {
            return Ok(Decision::skip(format!("No rule is for the namespace {namespace}.")));
        };
        let judge = Judge { rule, title: &title, namespace, context };
        match (request.operation, request.sub_resource.as_deref().unwrap_or_default()) {
            (Operation::Create | Operation::Update, "") => {
                Ok(judge.object(&request, &settings.controllers))
            }
            (Operation::Update, "scale") => judge.scale(&request),
            _ => Ok(Decision::skip("The request cannot add chips.")),
        }
    }
}
