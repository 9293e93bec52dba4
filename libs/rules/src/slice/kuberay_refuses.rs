//! What KubeRay refuses after the API server has stored it, with only an event to say so. Each release
//! refuses more, and the operator's version is unknown here, so these are warnings.

use serde_json::Value;
use slicegate_kit::names::{MAX_LABEL_LENGTH, is_dns_subdomain, is_label_key, is_label_value};
use slicegate_kit::object::{items, non_empty};
use slicegate_kit::{Code, FieldPath, Finding};
use slicegate_tpu::env;
use slicegate_tpu::keys::RAY_REPLICA_NAME;
use slicegate_tpu::names::is_service_name;
use slicegate_workloads::Group;
use slicegate_workloads::program::AUTOSCALER_V2;
use slicegate_workloads::ray::{ClusterFacts, NameLimit};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("kuberay-refuses");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

/// What KubeRay appends to a name to make another: a dash and five random characters.
const SUFFIX: usize = 6;
const RESOURCE_PARAMS: [&str; 4] = ["num-cpus", "num-gpus", "memory", "resources"];

fn check(subject: &Subject, rulings: &mut Rulings) {
    let Some(cluster) = &subject.workload.cluster else { return };
    of_name(cluster, subject.workload.noun)
        .into_iter()
        .for_each(|finding| rulings.add_to_workload(finding));
    check_group(cluster.spec, &cluster.head, rulings);
    for group in subject.workload.groups.iter().filter(|group| !group.is_head) {
        check_group(cluster.spec, group, rulings);
        check_workers(cluster.spec, group, rulings);
    }
    subject
        .multi_host()
        .for_each(|(slices, _)| rulings.extend(slices.group, of_replica_name(slices.group)));
}

/// `fault` follows the field's name in a sentence.
fn refusal(path: &FieldPath, fault: &str, since: &str, fix: &str) -> Finding {
    CODE.warning(path, format!("{path} {fault}, so KubeRay {since} and later makes no pods."))
        .with_fix(fix)
}

fn of_name(cluster: &ClusterFacts, kind: &str) -> Option<Finding> {
    let ClusterFacts {
        name,
        name_path: path,
        name_limit: NameLimit { most, since, was_shortened },
        ..
    } = cluster;
    // What Kubernetes itself refuses is `invalid-name`.
    if !is_dns_subdomain(name) || name.len() <= *most && is_service_name(name) {
        return None;
    }
    let fix = format!("Use at most {most} lowercase letters, digits and '-', with a letter first.");
    if name.len() <= *most {
        return Some(refusal(
            path,
            &format!("is {name:?}, which is no DNS-1035 label"),
            "1.4",
            &fix,
        ));
    }
    let fault = format!("has {} characters, where a {kind} may have {most}", name.len());
    let mut finding = refusal(path, &fault, since, &fix);
    if *was_shortened {
        finding.problem += " Only KubeRay up to 1.3 shortens it.";
    }
    Some(finding)
}

/// For the head and for a worker group alike.
fn check_group(cluster: &Value, group: &Group, rulings: &mut Rulings) {
    let (spec, param) = (group.spec, |key| group.path.key("rayStartParams").key(key));
    let mut refuse = |path: FieldPath, fault: &str, since, fix| {
        rulings.add(group, refusal(&path, fault, since, fix))
    };
    let has_resources = spec["resources"].as_object().is_some_and(|map| !map.is_empty());
    let is_given = |key: &&str| has_resources && non_empty(&spec["rayStartParams"][*key]).is_some();
    if let Some(key) = RESOURCE_PARAMS.into_iter().find(is_given) {
        refuse(
            param(key),
            "is set beside the group's resources",
            "1.5",
            "Keep only one of the two.",
        );
    }
    if !spec["rayStartParams"]["labels"].is_null() {
        refuse(param("labels"), "is set", "1.5", "Move them to the group's own field labels.");
    }
    for (key, value) in spec["labels"].as_object().into_iter().flatten() {
        if !is_label_key(key) || !value.as_str().is_none_or(is_label_value) {
            let fix = "Use at most 63 letters, digits, '-', '_' and '.' in its name and its value.";
            refuse(group.path.key("labels").key(key), "is no valid label", "1.5", fix);
        }
    }
    let policy = non_empty(&spec["template"]["spec"]["restartPolicy"]);
    if policy.is_some_and(|policy| policy != "Never") && autoscales(cluster) && is_v2(cluster) {
        refuse(
            group.template.path.join("/spec/restartPolicy"),
            "is not Never, under autoscaler v2",
            "1.4",
            "Remove it.",
        );
    }
}

fn check_workers(cluster: &Value, group: &Group, rulings: &mut Rulings) {
    let spec = group.spec;
    let mut refuse = |key, fault: &str, since, fix| {
        rulings.add(group, refusal(&group.path.key(key), fault, since, fix))
    };
    for key in ["minReplicas", "maxReplicas", "idleTimeoutSeconds"] {
        if let Some(number) = spec[key].as_i64().filter(|number| *number < 0) {
            refuse(key, &format!("is {number}"), "1.6", "Make it 0 or more.");
        }
    }
    let bounds = spec["minReplicas"].as_i64().zip(spec["maxReplicas"].as_i64());
    if let Some((least, most)) = bounds.filter(|(least, most)| least > most && *most >= 0) {
        let fault = format!("is {least}, which is above maxReplicas, {most}");
        refuse("minReplicas", &fault, "1.6", "Lower it, or raise maxReplicas.");
    }
    if spec["suspend"] == true && autoscales(cluster) {
        let fix = "Set the group's replicas, minReplicas and maxReplicas to 0 instead.";
        refuse("suspend", "is true in a cluster that autoscales", "1.4", fix);
    }
    if !spec["idleTimeoutSeconds"].is_null() && !is_v2(cluster) && !has_v2_variable(cluster) {
        let fix = "Set autoscalerOptions.version: v2, or remove it.";
        refuse("idleTimeoutSeconds", "is set without autoscaler v2", "1.6", fix);
    }
}

/// With index labels, KubeRay names each slice of several hosts after its group, in a label.
fn of_replica_name(group: &Group) -> Option<Finding> {
    let (length, most) = (group.name.len(), MAX_LABEL_LENGTH - SUFFIX);
    (length > most).then(|| {
        let fault =
            format!("has {length} characters, which makes the label {RAY_REPLICA_NAME} too long");
        refusal(&group.path.key("groupName"), &fault, "1.6", &format!("Use at most {most}."))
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
    env::find(variables, AUTOSCALER_V2)
        .is_some_and(|(_, it)| matches!(it["value"].as_str(), Some("1" | "true")))
}
