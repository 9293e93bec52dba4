//! The TPU amounts of a template's containers.

use slicegate_tpu::TpuPod;

use super::report::Report;
use crate::codes::TPU_LIMIT;

/// Kubernetes refuses a pod whose request for a device is not its limit.
pub fn limits(pod: &TpuPod, report: &mut Report) {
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
        report.add(TPU_LIMIT.error(&path, problem).with_fix(fix));
    }
}
