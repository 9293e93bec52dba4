use serde_json::Value;
use slicegate_kit::object::{items, wrong_type};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::TpuPod;
use slicegate_tpu::keys::{ACCELERATOR, TOPOLOGY, TPU_RESOURCE};
use slicegate_tpu::ray::desired_replicas;

use crate::report::Report;
use crate::{env, hardware, hosts, names};

/// One entry of `workerGroupSpecs`.
pub struct Group<'a> {
    pub resource: &'a Value,
    pub cluster: &'a str,
    pub spec: &'a Value,
    pub path: FieldPath,
}

impl<'a> Group<'a> {
    pub fn name(&self) -> &'a str {
        self.spec["groupName"].as_str().unwrap_or_default()
    }

    pub fn template(&self) -> &'a Value {
        &self.spec["template"]
    }

    /// The most slices that the group states that it can have.
    pub fn most_slices(&self) -> u32 {
        // The CRD's default for "no maximum" says nothing about the group.
        let most = self.spec["maxReplicas"].as_u64().filter(|most| *most < i32::MAX as u64);
        desired_replicas(self.spec).max(most.unwrap_or(0) as u32)
    }

    pub fn name_taken(&self, by: &FieldPath) -> Finding {
        let (path, name) = (self.path.key("groupName"), self.name());
        Finding::error(
            &path,
            format!("{path} is {name:?}, as in {by}, so their pods cannot be told apart."),
        )
        .with_fix("Give each group its own name.")
    }

    pub fn check(&self, report: &mut Report) {
        let read = report.take(TpuPod::read(self.template(), &self.path.key("template")));
        let Some(read) = read else { return };
        if items(&self.template()["spec"]["containers"]).is_empty() {
            let path = self.path.join("/template/spec/containers");
            let problem = format!("{path} is empty, so group {:?} can make no pod.", self.name());
            report.add(Finding::error(&path, problem).with_fix("Add the Ray container."));
        }
        let Some(pod) = read else { return self.check_chipless(report) };
        report.has_tpu_group = true;

        self.check_counts(report);
        check_limits(&pod, report);
        let hosts = hosts::check(self, &pod, report);
        hardware::check(&pod, report);
        names::check(self, &pod, hosts, report);
        env::check(self, &pod, hosts, report);
    }

    /// Most often the resource's name is misspelled. Claimed devices need no such request.
    fn check_chipless(&self, report: &mut Report) {
        let spec = &self.template()["spec"];
        let wants_tpu_nodes =
            [ACCELERATOR, TOPOLOGY].iter().any(|key| !spec["nodeSelector"][key].is_null());
        let has_containers = !items(&spec["containers"]).is_empty();
        if wants_tpu_nodes && has_containers && items(&spec["resourceClaims"]).is_empty() {
            let path = self.path.join("/template/spec/containers");
            let problem = format!(
                "{path} asks for no {TPU_RESOURCE}, though group {:?} selects TPU nodes, so its pods get no chips and no worker IDs.",
                self.name()
            );
            let fix = format!(
                "Add {TPU_RESOURCE}, spelled just so, to the Ray container's resources.limits."
            );
            report.add(Finding::warning(&path, problem).with_fix(fix));
        }
    }

    fn check_counts(&self, report: &mut Report) {
        for key in ["replicas", "minReplicas", "maxReplicas"] {
            if !self.spec[key].is_null() && !self.spec[key].is_i64() {
                report.add(wrong_type(&self.path.key(key), &self.spec[key], "a whole number"));
            }
        }
    }
}

/// Kubernetes refuses a pod whose request for a device is not its limit.
fn check_limits(pod: &TpuPod, report: &mut Report) {
    for container in &pod.containers {
        let path = pod.chips_path(container.index, "requests");
        let (limit, request) = match (container.limit, container.request) {
            (None, Some(request)) => ("there is no limit".into(), request),
            (Some(limit), Some(request)) if limit != request => {
                (format!("the limit is {limit}"), request)
            }
            _ => continue,
        };
        let problem =
            format!("{path} is {request}, but {limit}, so Kubernetes will refuse every pod.");
        let fix = format!(
            "Set the request and the limit to the same number, such as {}.",
            container.chips()
        );
        report.add(Finding::error(&path, problem).with_fix(fix));
    }
}
