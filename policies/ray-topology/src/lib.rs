//! Checks that the worker groups of a RayCluster, RayJob or RayService fit their TPU topology.

mod env;
mod group;
mod hardware;
mod hosts;
mod names;
mod report;
mod settings;

use std::collections::BTreeMap;

use serde_json::Value;
use slicegate_kit::object::{checked_items, non_empty};
use slicegate_kit::{Context, Decision, FieldPath, Finding, Operation, Policy, Request};
use slicegate_tpu::ray::cluster_spec_pointer;

use group::Group;
use report::Report;
pub use settings::Settings;

pub struct RayTopology;

slicegate_kit::export_policy!(RayTopology);

impl Policy for RayTopology {
    type Settings = Settings;

    fn decide(request: Request, _: &Settings, _: &dyn Context) -> Result<Decision, Finding> {
        let kind = &request.kind.kind;
        let applies = request.is_for("ray.io", kind)
            && matches!(request.operation, Operation::Create | Operation::Update);
        let Some(spec) = cluster_spec_pointer(kind).filter(|_| applies) else {
            return Ok(Decision::skip(
                "Only a new or changed RayCluster, RayJob or RayService is checked.",
            ));
        };
        let mut report = check(&request.object, kind, spec);
        if request.operation == Operation::Update {
            report.forgive(&check(&request.old_object, kind, spec));
        }
        Ok(report.into_decision())
    }
}

fn check(resource: &Value, kind: &str, spec: &str) -> Report {
    let mut report = Report::default();
    let path = FieldPath::new(spec).key("workerGroupSpecs");
    let groups = checked_items(resource.pointer(path.pointer()).unwrap_or(&Value::Null), &path);
    let cluster = cluster_name(resource, kind);
    let mut first_of_name = BTreeMap::new();
    for (index, spec) in report.take(groups).unwrap_or_default().iter().enumerate() {
        let group = Group { resource, cluster: &cluster, spec, path: path.index(index) };
        report.enter(&group);
        let first = *first_of_name.entry(group.name()).or_insert(index);
        if first != index {
            report.add_as("name taken", group.name_taken(&path.index(first)));
        }
        group.check(&mut report);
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
