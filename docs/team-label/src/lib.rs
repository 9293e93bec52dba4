//! Gives each pod the team label of its namespace, so that its cost has an owner.

mod settings;
#[cfg(test)]
mod tests;

use slicegate_kit::context::Get;
use slicegate_kit::{Context, Decision, FieldPath, Finding, Policy, Request, object};

pub use settings::Settings;

pub struct TeamLabel;

slicegate_kit::export_policy!(TeamLabel);

impl Policy for TeamLabel {
    type Settings = Settings;

    fn decide(
        mut request: Request,
        Settings { label }: &Settings,
        context: &dyn Context,
    ) -> Result<Decision, Finding> {
        if !request.is_for("", "Pod") || object::label(&request.object, label).is_some() {
            return Ok(Decision::allow());
        }
        let path = FieldPath::new("/metadata/labels").key(label);
        let name = request.namespace();
        let query = Get { namespace: None, ..Get::new("v1", "Namespace", "", name) };
        let namespace = context.get(&query).map_err(|error| {
            Finding::error(&path, format!("Namespace {name:?} cannot be read: {error}."))
        })?;
        let team = namespace.as_ref().and_then(|found| object::label(found, label));
        let team = team.ok_or_else(|| {
            Finding::error(&path, format!("{path} is not set, here or on namespace {name:?}."))
                .with_fix("Label the pod or its namespace.")
        })?;
        object::set_label(&mut request.object, label, team)?;
        Ok(Decision::mutate(request.object))
    }
}
