//! Refuses a Kuscia TaskResourceGroup that can never start, fills in its defaults, and in `gates`
//! mode holds its new pods behind a scheduling gate.
//!
//! The controller `slicegate-task-groups` reads, checks and names groups with the same code.

mod check;
mod codes;
mod defaults;
mod gate;
mod group;
pub mod keys;
mod settings;
#[cfg(test)]
mod tests;

use serde_json::Value;
use slicegate_kit::{Context, Decision, FieldPath, Finding, Operation, Policy, Request};

pub use check::{PartyDomain, check};
pub use defaults::{generated_name, name_resources};
pub use group::{Party, TaskResourceGroup};
pub use settings::{Mode, Settings};

pub struct TaskGroup;

slicegate_kit::export_policy!(TaskGroup);

impl Policy for TaskGroup {
    type Settings = Settings;

    const GLANCED_FIELDS: &'static [&'static str] =
        &["/metadata/annotations/kuscia.secretflow~1task-resource-group"];

    fn glance(pod: &Request, _: &Settings, _: &dyn Context) -> Option<Decision> {
        let is_new = pod.operation == Operation::Create && pod.is_for("", "Pod");
        gate::pass_over(&pod.object).filter(|_| is_new)
    }

    fn decide(request: Request, settings: &Settings, _: &dyn Context) -> Result<Decision, Finding> {
        let is_group = request.is_for(keys::API_GROUP, keys::GROUP_KIND);
        match request.operation {
            Operation::Create if is_group => admit_group(request.object, None),
            // Finalizers and labels must stay editable on a group that would be refused today.
            Operation::Update
                if is_group && request.object["spec"] == request.old_object["spec"] =>
            {
                Ok(Decision::skip("The group's spec is unchanged."))
            }
            Operation::Update if is_group => {
                admit_group(request.object, TaskResourceGroup::read(&request.old_object).ok())
            }
            Operation::Create if request.is_for("", "Pod") => {
                gate::add(request.object, settings.mode)
            }
            _ => Ok(Decision::allow()),
        }
    }
}

fn admit_group(mut object: Value, stored: Option<TaskResourceGroup>) -> Result<Decision, Finding> {
    let mut group = TaskResourceGroup::read(&object)?;
    let mut findings = check(&group, PartyDomain::presumed);
    findings.extend(defaults::fill_numbers(&mut object, &group)?);
    if let Some(stored) = &stored {
        defaults::keep_names(&mut object, &mut group, stored)?;
    }
    name_resources(&mut object, &group)?;
    if stored.is_some_and(|stored| has_started(&object) && stored.parties != group.parties) {
        let problem = "The parties of this group changed after it started, but its TaskResources \
                       are never updated.";
        findings.push(
            codes::PARTIES_CHANGED
                .warning(&FieldPath::new("/spec"), problem)
                .with_fix("Delete the group and create it again."),
        );
    }
    Ok(Decision::mutate(object).with_findings(findings))
}

fn has_started(group: &Value) -> bool {
    !matches!(group["status"]["phase"].as_str(), None | Some("" | "Pending"))
}
