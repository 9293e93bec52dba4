//! Checks that the groups of a RayCluster, RayJob, RayService or RayCronJob fit their TPU topology.

mod codes;
mod copied;
mod env;
mod group;
mod head;
mod hosts;
mod kuberay;
mod names;
mod resource;
mod settings;
mod update;

use std::collections::BTreeMap;

use serde_json::Value;
use slicegate_kit::{Context, Decision, Finding, Operation, Policy, Request, ignore};
use slicegate_tpu::keys::TPU_RESOURCE;
use slicegate_tpu::ray::cluster_spec_pointer;
use slicegate_workloads::checks::Report;
use slicegate_workloads::ray;

use resource::Resource;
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
                "Only a new or changed RayCluster, RayJob, RayService or RayCronJob is checked.",
            ));
        }
        let mut report = check(&request.object, kind);
        let mut changes = Vec::new();
        if request.operation == Operation::Update {
            report.forgive(&check(&request.old_object, kind));
            changes = update::check(&request.old_object, &request.object, kind);
        }
        let decision = report.into_decision(&format!("No worker group asks for {TPU_RESOURCE}."));
        Ok(ignore::apply(&request.object, decision.with_findings(changes)))
    }
}

fn check(object: &Value, kind: &str) -> Report {
    let mut report = Report::default();
    let Some(workload) = report.take(ray::read(object, kind)) else { return report };
    let (resource, head) = (Resource::new(object, kind), ray::head(object, kind));
    // What KubeRay says of a resource without TPUs is not this policy's business.
    let has_tpus = workload.requests_tpu();
    if has_tpus {
        kuberay::check_name(&resource).into_iter().for_each(|finding| report.add(finding));
        report.enter(&head);
        head::check(&resource, &head, &mut report);
        kuberay::check_group(resource.cluster, &head, &mut report);
    }
    let mut first_of_name = BTreeMap::new();
    for group in workload.groups.iter().filter(|group| group.path != head.path) {
        report.enter(group);
        let first = *first_of_name.entry(&group.name).or_insert(&group.path);
        if *first != group.path {
            report.add_as("name taken", group::name_taken(group, first));
        }
        group::check(&resource, group, &mut report);
        if has_tpus {
            kuberay::check_group(resource.cluster, group, &mut report);
            kuberay::check_workers(resource.cluster, group, &mut report);
        }
    }
    report
}
