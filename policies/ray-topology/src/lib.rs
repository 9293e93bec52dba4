//! Checks that the worker groups of a RayCluster, RayJob or RayService fit their TPU topology.

mod codes;
mod env;
mod group;
mod hosts;
mod names;
mod settings;

use std::collections::BTreeMap;

use serde_json::Value;
use slicegate_kit::object::non_empty;
use slicegate_kit::{Context, Decision, Finding, Operation, Policy, Request};
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_tpu::ray::cluster_spec_pointer;
use slicegate_workloads::checks::Report;
use slicegate_workloads::ray;

pub use settings::Settings;

pub struct RayTopology;

slicegate_kit::export_policy!(RayTopology);

impl Policy for RayTopology {
    type Settings = Settings;

    fn decide(request: Request, _: &Settings, _: &dyn Context) -> Result<Decision, Finding> {
        let kind = &request.kind.kind;
        let applies = request.is_for("ray.io", kind)
            && matches!(request.operation, Operation::Create | Operation::Update);
        if !applies || cluster_spec_pointer(kind).is_none() {
            return Ok(Decision::skip(
                "Only a new or changed RayCluster, RayJob or RayService is checked.",
            ));
        }
        let mut report = check(&request.object, kind);
        if request.operation == Operation::Update {
            report.forgive(&check(&request.old_object, kind));
        }
        Ok(report.into_decision(&format!("No worker group asks for {TPU_RESOURCE}.")))
    }
}

fn check(resource: &Value, kind: &str) -> Report {
    let mut report = Report::default();
    let Some(workload) = report.take(ray::read(resource, kind)) else { return report };
    let cluster = cluster_name(resource, kind);
    let mut first_of_name = BTreeMap::new();
    for group in &workload.groups {
        report.enter(group);
        let first = *first_of_name.entry(&group.name).or_insert(&group.path);
        if *first != group.path {
            report.add_as("name taken", group::name_taken(group, first));
        }
        group::check(resource, &cluster, group, &mut report);
    }
    report
}

/// The name that the cluster will have, with `x` for each random character.
fn cluster_name(resource: &Value, kind: &str) -> String {
    let metadata = &resource["metadata"];
    let generated = || format!("{}xxxxx", metadata["generateName"].as_str().unwrap_or_default());
    let name = non_empty(&metadata["name"]).map_or_else(generated, String::from);
    if kind == "RayCluster" { name } else { format!("{name}-xxxxx") }
}
