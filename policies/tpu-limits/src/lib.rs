//! A company's own limits on one TPU workload, by namespace. `README.md` has the rules.

mod breach;
pub mod codes;
mod demand;
mod nodes;
mod scale;
mod settings;
#[cfg(test)]
mod tests;

use serde_json::Value;
use slicegate_kit::{Context, Decision, Finding, Operation, Policy, Request};
use slicegate_tpu::keys::TPU_RESOURCE;

use codes::SIZE_UNKNOWN;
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
        if settings.rules.is_empty() {
            return Ok(Decision::skip(""));
        }
        let namespace = request.namespace();
        let Some((rule, title)) = settings.rule_for(namespace) else {
            return Ok(Decision::skip(format!("No rule is for the namespace {namespace}.")));
        };
        let judge = |old: &Value, new: &Value| judge(old, new, rule, &title, context);
        Ok(match (request.operation, request.sub_resource.as_deref().unwrap_or_default()) {
            (Operation::Create | Operation::Update, "") => {
                judge(&request.old_object, &request.object)
            }
            (Operation::Update, "scale") => match scale::as_update(&request, context)? {
                Some((old, new)) => judge(&old, &new),
                None => Decision::allow(),
            },
            _ => Decision::skip("The request cannot add chips."),
        })
    }
}

/// `old` is null for a new object.
fn judge(old: &Value, new: &Value, rule: &Rule, title: &str, context: &dyn Context) -> Decision {
    let demands = match demand::of(new, context) {
        Ok(demands) if demands.is_empty() => {
            return Decision::skip(format!("No container asks for {TPU_RESOURCE}."));
        }
        Ok(demands) => demands,
        // Whatever such an object makes is checked when it is made.
        Err(fault) => return size_unknown(fault).into(),
    };
    let now = breach::find(&demands, rule, title);
    let before = breach::find(&demand::of(old, context).unwrap_or_default(), rule, title);
    // A workload from before the rule must still be able to shrink, end and lose its finalizers.
    let added = now.iter().filter(|breach| {
        breach::total(&now, &breach.subject) > breach::total(&before, &breach.subject)
    });
    let mut findings: Vec<Finding> = added.map(|breach| breach.finding.clone()).collect();
    findings.dedup();
    findings.extend(demands.into_iter().filter_map(|demand| demand.unreadable).map(size_unknown));
    Decision::allow().with_findings(findings)
}

fn size_unknown(fault: Finding) -> Finding {
    let problem = format!("tpu-limits cannot count the chips: {}", fault.problem);
    Finding { fix: fault.fix, ..SIZE_UNKNOWN.warning(&fault.path, problem) }
}
