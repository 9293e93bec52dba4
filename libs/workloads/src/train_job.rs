//! Kubeflow's TrainJob. It makes a JobSet from its runtime, in which the trainer's Job is the slice.

use std::borrow::Cow;

use serde_json::{Value, json};
use slicegate_kit::context::Get;
use slicegate_kit::object::{items, label, non_empty};
use slicegate_kit::{Context, FieldPath, Finding};

use crate::codes::NO_PODS;
use crate::jobset;
use crate::kind::{Kind, Type};
use crate::object::Owner;
use crate::plan::{Batch, Plan, PlanOptions};
use crate::workload::{Count, Group, Template, Workload};

pub(crate) const TYPE: Type = Type::new("trainer.kubeflow.org/v1alpha1", "TrainJob", "trainjobs");
const STEP: &str = "trainer.kubeflow.org/trainjob-ancestor-step";
const NODES: &str = "/spec/trainer/numNodes";
/// Where a runtime holds its JobSet. The paths in a TrainJob's groups start with it, but for the
/// number of nodes.
pub const IN_RUNTIME: &str = "/spec/template";

pub(crate) struct TrainJob;

impl Kind for TrainJob {
    const TYPES: &[Type] = &[TYPE];

    fn references(object: &Value, namespace: &str) -> Vec<Get> {
        runtime_query(object, namespace).into_iter().collect()
    }

    /// It has no groups unless its runtime can be read.
    fn read<'a>(object: &'a Value, context: &dyn Context) -> Result<Workload<'a>, Finding> {
        let set = job_set(object, "default", context).unwrap_or_default();
        let entries = items(&set["spec"]["replicatedJobs"]);
        let groups = jobset::read(&set)?.groups.into_iter().zip(entries);
        Ok(Workload {
            object,
            groups: groups.map(|(group, entry)| adopt(object, group, is_trainer(entry))).collect(),
            is_suspended: object["spec"]["suspend"] == true,
        })
    }

    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        let owner = Owner::of(object, options.namespace)?;
        let Some(template) = job_set(object, options.namespace, options.context) else {
            let note = "Its runtime is not among the objects, so its pods are unknown. Put the runtime before it, or give it with --context.";
            return Ok(Plan { notes: vec![NO_PODS.note(note)], ..Plan::default() });
        };
        let mut set = owner.make(jobset::TYPE.api_version, jobset::TYPE.kind, &template);
        set["metadata"]["name"] = owner.name.as_str().into();
        let groups = jobset::read(&set)?.groups.into_iter();
        let pods = groups
            .map(|group| u64::from(group.slices.value) * u64::from(group.pods.value))
            .fold(0, u64::saturating_add);
        let source = |_: &FieldPath| FieldPath::new("/spec/runtimeRef");
        Ok(Plan { batches: vec![Batch::of_one(&owner.name, set, pods, source)], ..Plan::default() })
    }
}

pub fn runtime_query(job: &Value, namespace: &str) -> Option<Get> {
    let reference = &job["spec"]["runtimeRef"];
    let kind = non_empty(&reference["kind"]).unwrap_or("ClusterTrainingRuntime");
    let namespace = non_empty(&job["metadata"]["namespace"]).unwrap_or(namespace);
    let query = Get::new(TYPE.api_version, kind, namespace, non_empty(&reference["name"])?);
    Some(Get { namespace: query.namespace.clone().filter(|_| kind == "TrainingRuntime"), ..query })
}

fn is_trainer(entry: &Value) -> bool {
    label(&entry["template"], STEP) == Some("trainer")
}

/// The runtime's JobSet template, with the TrainJob's changes.
fn job_set(job: &Value, namespace: &str, context: &dyn Context) -> Option<Value> {
    let runtime = context.get(&runtime_query(job, namespace)?).ok()??;
    let (spec, trainer) = (&job["spec"], &job["spec"]["trainer"]);
    let mut set = runtime["spec"]["template"].clone();
    let entry = |name: &Value, job: Value| json!({"spec": {"replicatedJobs": [{"name": name, "template": {"spec": job}}]}});
    for patch in items(&spec["runtimePatches"]) {
        merge(&mut set, &patch["trainingRuntimeSpec"]["template"]);
    }
    // The form that `runtimePatches` replaced.
    for patch in items(&spec["podTemplateOverrides"]) {
        for target in items(&patch["targetJobs"]) {
            let template = json!({"metadata": patch["metadata"], "spec": patch["spec"]});
            merge(&mut set, &entry(&target["name"], json!({"template": template})));
        }
    }
    if let Some(name) = items(&set["spec"]["replicatedJobs"])
        .iter()
        .find(|entry| is_trainer(entry))
        .map(|entry| entry["name"].clone())
    {
        let counts = [&trainer["numNodes"], &runtime["spec"]["mlPolicy"]["numNodes"]];
        let nodes = counts.into_iter().find_map(Value::as_u64).unwrap_or(1);
        let container = json!({
            "name": "node",
            "image": trainer["image"],
            "command": trainer["command"],
            "args": trainer["args"],
            "env": trainer["env"],
            "resources": trainer["resourcesPerNode"],
        });
        let template = json!({"spec": {"containers": [container]}});
        let mut patch =
            entry(&name, json!({"parallelism": nodes, "completions": nodes, "template": template}));
        patch["spec"]["replicatedJobs"][0]["replicas"] = 1.into();
        merge(&mut set, &patch);
    }
    merge(
        &mut set,
        &json!({"metadata": {"name": job["metadata"]["name"]}, "spec": {"suspend": spec["suspend"]}}),
    );
    Some(set)
}

/// As Kubernetes merges: maps by key, and lists of named items by name. A null changes nothing.
fn merge(into: &mut Value, patch: &Value) {
    let is_named = |list: &[Value]| list.iter().all(|item| item["name"].is_string());
    match (&mut *into, patch) {
        (_, Value::Null) => {}
        (Value::Object(map), Value::Object(patch)) => {
            for (key, value) in patch.iter().filter(|(_, value)| !value.is_null()) {
                merge(map.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(list), Value::Array(patch)) if is_named(patch) => {
            for item in patch {
                match list.iter_mut().find(|known| known["name"] == item["name"]) {
                    Some(known) => merge(known, item),
                    None => list.push(item.clone()),
                }
            }
        }
        _ => *into = patch.clone(),
    }
}

/// A group of the derived JobSet, as one of the TrainJob.
fn adopt<'a>(job: &'a Value, group: Group, is_trainer: bool) -> Group<'a> {
    let moved = |path: &FieldPath| FieldPath::new(IN_RUNTIME).join(path.pointer());
    let pods = match is_trainer {
        true => Count {
            path: FieldPath::new(NODES),
            given: job["spec"]["trainer"]["numNodes"].clone(),
            ..group.pods
        },
        false => Count { path: moved(&group.pods.path), ..group.pods },
    };
    Group {
        name: group.name,
        noun: group.noun,
        spec: &job["spec"],
        path: moved(&group.path),
        template: Template {
            path: moved(&group.template.path),
            pod: Cow::Owned(group.template.pod.into_owned()),
        },
        leader: None,
        slices: Count { path: moved(&group.slices.path), ..group.slices },
        max_slices: group.max_slices,
        pods,
        ids: group.ids,
        exclusive: group.exclusive.map(|(label, path)| (label, moved(&path))),
        names: group.names,
    }
}
