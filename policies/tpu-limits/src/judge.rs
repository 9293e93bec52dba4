//! Holds one request to one rule.

use serde_json::Value;
use slicegate_kit::context::ContextError;
use slicegate_kit::{Context, Decision, FieldPath, Finding, Request, Severity};
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_workloads::Scaling;

use crate::breach::{self, Breach};
use crate::codes::SIZE_UNKNOWN;
use crate::demand;
use crate::older::{self, Sender};
use crate::settings::Rule;

pub struct Judge<'a> {
    pub rule: &'a Rule,
    /// What messages call the rule.
    pub title: &'a str,
    pub namespace: &'a str,
    pub context: &'a dyn Context,
}

impl Judge<'_> {
    pub fn object(&self, request: &Request, controllers: &[String]) -> Decision {
        let mut decision = self.change(&request.old_object, &request.object);
        if decision.allowed() {
            return decision;
        }
        let hint = match older::sender(request, controllers, self.context) {
            Ok(Sender::Other) => None,
            Ok(Sender::UnknownAccount) => Some(format!(
                "If {} is a controller that restarts a workload from before the rule, name it in \
                 the setting controllers.",
                request.user_info.username
            )),
            sender => match sender.and_then(|_| self.is_for_older_workload(request)) {
                Ok(true) => return Decision::allow(),
                Ok(false) => None,
                Err(error) => {
                    Some(format!("Whether its owner is from before the rule is unknown: {error}."))
                }
            },
        };
        if let (Some(hint), Some(Finding { fix: Some(fix), .. })) =
            (hint, decision.findings.first_mut())
        {
            *fix = format!("{fix} {hint}");
        }
        decision
    }

    /// Whoever may scale a workload need not have the right to read it.
    pub fn scale(&self, request: &Request) -> Result<Decision, Finding> {
        let Some(scaling) =
            Scaling::of(request, &demand::REPLICATED).filter(|it| it.after > it.before)
        else {
            return Ok(Decision::allow());
        };
        match scaling.as_update(self.context) {
            Ok(update) => Ok(self.withheld(self.change(&update.old_object, &update.object))),
            Err(error) => {
                let path = FieldPath::new("/spec/replicas");
                let problem =
                    format!("tpu-limits cannot read the workload that is to grow: {error}.");
                // Most of what is scaled has no TPUs, and must not wait for a slow API server.
                if !error.is_refusal() {
                    return Ok(SIZE_UNKNOWN.warning(&path, problem).into());
                }
                Err(SIZE_UNKNOWN.error(&path, problem).with_fix(
                    "Set spec.replicas in the workload itself, or let the policy get objects of its kind.",
                ))
            }
        }
    }

    /// `old` is null for a new object.
    fn change(&self, old: &Value, new: &Value) -> Decision {
        let demands = match demand::of(new, self.namespace, self.context) {
            Ok(demands) if demands.is_empty() => {
                return Decision::skip(format!("No container asks for {TPU_RESOURCE}."));
            }
            Ok(demands) => demands,
            // Whatever such an object makes is checked when it is made.
            Err(fault) => return size_unknown(fault).into(),
        };
        let now = breach::find(&demands, self.rule, self.title);
        // A workload from before the rule must still be able to shrink, end and lose its finalizers.
        let mut findings: Vec<Finding> =
            beyond(&now, &self.breaches(old)).map(|breach| breach.finding.clone()).collect();
        findings.dedup();
        findings
            .extend(demands.into_iter().filter_map(|demand| demand.unreadable).map(size_unknown));
        let decision = Decision::allow().with_findings(findings);
        if self.depends_on_others(new) { self.withheld(decision) } else { decision }
    }

    fn is_for_older_workload(&self, request: &Request) -> Result<bool, ContextError> {
        // A runtime can be made larger after the workload that names it was admitted.
        let owner =
            older::workload(request, self.context)?.filter(|it| !self.depends_on_others(it));
        let own = self.breaches(&request.object);
        Ok(owner.is_some_and(|owner| beyond(&own, &self.breaches(&owner)).next().is_none()))
    }

    fn breaches(&self, object: &Value) -> Vec<Breach> {
        breach::find(
            &demand::of(object, self.namespace, self.context).unwrap_or_default(),
            self.rule,
            self.title,
        )
    }

    fn depends_on_others(&self, object: &Value) -> bool {
        !slicegate_workloads::references(object, self.namespace).is_empty()
    }

    fn withheld(&self, decision: Decision) -> Decision {
        let withhold = |finding: Finding| match finding.severity {
            Severity::Error => {
                finding.withheld_as(&format!("The workload would go past {}.", self.title))
            }
            _ => finding.withheld_as("tpu-limits cannot count the workload's chips."),
        };
        Decision::allow().with_findings(decision.findings.into_iter().map(withhold))
    }
}

/// Those of `breaches` whose subject has more chips there than in `granted`.
fn beyond<'a>(breaches: &'a [Breach], granted: &[Breach]) -> impl Iterator<Item = &'a Breach> {
    breaches.iter().filter(move |breach| {
        breach::total(breaches, &breach.subject) > breach::total(granted, &breach.subject)
    })
}

fn size_unknown(fault: Finding) -> Finding {
    let problem = format!("tpu-limits cannot count the chips: {}", fault.problem);
    Finding { fix: fault.fix, ..SIZE_UNKNOWN.warning(&fault.path, problem) }
}
