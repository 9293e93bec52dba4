//! What KubeRay refuses after the API server has stored it, with only an event to say so.
//!
//! Each release refuses more, and the operator's version is unknown here, so these are warnings.

use serde_json::Value;
use slicegate_kit::names::{MAX_LABEL_LENGTH, is_dns_subdomain, is_label_key, is_label_value};
use slicegate_kit::object::{items, non_empty};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::codes::INVALID_NAME;
use slicegate_tpu::keys::RAY_REPLICA_NAME;
use slicegate_tpu::names::is_service_name;
use slicegate_tpu::ray::max_name_length;
use slicegate_tpu::{env, unfilled};
use slicegate_workloads::Group;
use slicegate_workloads::checks::Report;

use crate::codes::KUBERAY_REFUSES;
use crate::resource::Resource;

/// What KubeRay appends to a name to make another: a dash and five random characters.
const SUFFIX: usize = 6;
const RESOURCE_PARAMS: [&str; 4] = ["num-cpus", "num-gpus", "memory", "resources"];

/// `fault` follows the field's name in a sentence.
fn refusal(path: &FieldPath, fault: &str, since: &str, fix: &str) -> Finding {
    let problem = format!("{path} {fault}, so KubeRay {since} and later makes no pods.");
    KUBERAY_REFUSES.warning(path, problem).with_fix(fix)
}

pub fn check_name(resource: &Resource) -> Option<Finding> {
    let Resource { kind, name, name_path: path, .. } = resource;
    let (most, since) = (max_name_length(kind), if *kind == "RayCronJob" { "1.7" } else { "1.4" });
    let fix = format!("Use at most {most} lowercase letters, digits and '-', with a letter first.");
    if !is_dns_subdomain(name) {
        let problem = format!("{path} gives the name {name:?}, which Kubernetes refuses.");
        Some(
            unfilled(path, name).unwrap_or_else(|| INVALID_NAME.error(path, problem).with_fix(fix)),
        )
    } else if name.len() > most {
        let fault = format!("has {} characters, where a {kind} may have {most}", name.len());
        let mut finding = refusal(path, &fault, since, &fix);
        if *kind != "RayCronJob" {
            finding.problem += " Only KubeRay up to 1.3 shortens it.";
        }
        Some(finding)
    } else if !is_service_name(name) {
        Some(refusal(path, &format!("is {name:?}, which is no DNS-1035 label"), "1.4", &fix))
    } else {
        None
    }
}

/// The rules for the head and for a worker group alike.
pub fn check_group(cluster: &Value, group: &Group, report: &mut Report) {
    let (spec, params) = (group.spec, group.path.key("rayStartParams"));
    let has_resources = spec["resources"].as_object().is_some_and(|map| !map.is_empty());
    let is_given = |key: &&str| has_resources && non_empty(&spec["rayStartParams"][*key]).is_some();
    if let Some(key) = RESOURCE_PARAMS.into_iter().find(is_given) {
        let fault = "is set beside the group's resources";
        report.add(refusal(&params.key(key), fault, "1.5", "Keep only one of the two."));
    }
    if !spec["rayStartParams"]["labels"].is_null() {
        let fix = "Move them to the group's own field labels.";
        report.add(refusal(&params.key("labels"), "is set", "1.5", fix));
    }
    for (key, value) in spec["labels"].as_object().into_iter().flatten() {
        if !is_label_key(key) || !value.as_str().is_none_or(is_label_value) {
            let fix = "Use at most 63 letters, digits, '-', '_' and '.' in its name and its value.";
            report.add(refusal(
                &group.path.key("labels").key(key),
                "is no valid label",
                "1.5",
                fix,
            ));
        }
    }
    let policy = non_empty(&spec["template"]["spec"]["restartPolicy"]);
    if policy.is_some_and(|policy| policy != "Never") && autoscales(cluster) && is_v2(cluster) {
        let path = group.template.path.join("/spec/restartPolicy");
        report.add(refusal(&path, "is not Never, under autoscaler v2", "1.4", "Remove it."));
    }
}

pub fn check_workers(cluster: &Value, group: &Group, report: &mut Report) {
    let (spec, field) = (group.spec, |key: &str| group.path.key(key));
    let [least, most] = ["minReplicas", "maxReplicas"].map(|key| spec[key].as_i64());
    for key in ["minReplicas", "maxReplicas", "idleTimeoutSeconds"] {
        if let Some(number) = spec[key].as_i64().filter(|number| *number < 0) {
            report.add(refusal(&field(key), &format!("is {number}"), "1.6", "Make it 0 or more."));
        }
    }
    if let Some((least, most)) = least.zip(most).filter(|(least, most)| least > most && *most >= 0)
    {
        let fault = format!("is {least}, which is above maxReplicas, {most}");
        report.add(refusal(
            &field("minReplicas"),
            &fault,
            "1.6",
            "Lower it, or raise maxReplicas.",
        ));
    }
    if spec["suspend"] == true && autoscales(cluster) {
        let fix = "Set the group's replicas, minReplicas and maxReplicas to 0 instead.";
        report.add(refusal(&field("suspend"), "is true in a cluster that autoscales", "1.4", fix));
    }
    if !spec["idleTimeoutSeconds"].is_null() && !is_v2(cluster) && !has_v2_variable(cluster) {
        let fix = "Set autoscalerOptions.version: v2, or remove it.";
        report.add(refusal(
            &field("idleTimeoutSeconds"),
            "is set without autoscaler v2",
            "1.6",
            fix,
        ));
    }
}

/// With index labels, KubeRay names each slice of several hosts after its group, in a label.
pub fn check_replica_name(group: &Group) -> Option<Finding> {
    let (path, length) = (group.path.key("groupName"), group.name.len());
    let most = MAX_LABEL_LENGTH - SUFFIX;
    (length > most).then(|| {
        let fault =
            format!("has {length} characters, which makes the label {RAY_REPLICA_NAME} too long");
        refusal(&path, &fault, "1.6", &format!("Use at most {most}."))
    })
}

fn autoscales(cluster: &Value) -> bool {
    cluster["enableInTreeAutoscaling"] == true
}

fn is_v2(cluster: &Value) -> bool {
    cluster["autoscalerOptions"]["version"] == "v2"
}

fn has_v2_variable(cluster: &Value) -> bool {
    let variables = items(&cluster["headGroupSpec"]["template"]["spec"]["containers"][0]["env"]);
    env::find(variables, "RAY_enable_autoscaler_v2")
        .is_some_and(|(_, variable)| matches!(variable["value"].as_str(), Some("1" | "true")))
}
