//! Kubeflow's TrainJob. It makes a JobSet from its runtime, in which the trainer's Job is the slice.

use serde_json::{Value, json};
use slicegate_kit::context::Get;
use slicegate_kit::object::{items, label, non_empty};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::keys::TPU_RESOURCE;

use crate::count::Count;
use crate::facts::Reference;
use crate::jobset;
use crate::kind::{ReadFields, Referred, WorkloadType};
use crate::wrapper::{Derivation, Origin, Part, Parts, Wrapper, merge};

const API_VERSION: &str = "trainer.kubeflow.org/v1alpha1";
const STEP: &str = "trainer.kubeflow.org/trainjob-ancestor-step";
const REFERENCE: &str = "/spec/runtimeRef";

const RUNTIME: Referred = Referred {
    api_versions: &[API_VERSION],
    kind: "TrainingRuntime",
    resource: "trainingruntimes",
    is_namespaced: true,
    fields: &[
        ReadFields {
            values: "mlPolicy/numNodes template/metadata/labels template/metadata/annotations",
            ..ReadFields::SPEC
        },
        jobset::FIELDS.below("spec/template/spec"),
        crate::job::FIELDS.below("spec/template/spec/replicatedJobs/template/spec"),
    ],
};
const CLUSTER_RUNTIME: Referred = Referred {
    kind: "ClusterTrainingRuntime",
    resource: "clustertrainingruntimes",
    is_namespaced: false,
    ..RUNTIME
};

pub(crate) struct TrainJob;

impl Wrapper for TrainJob {
    const TYPE: WorkloadType = WorkloadType {
        fields: &[
            ReadFields {
                values: "suspend managedBy runtimeRef trainer/numNodes trainer/resourcesPerNode trainer/image \
                         trainer/env trainer/command trainer/args podTemplateOverrides/targetJobs \
                         runtimePatches/trainingRuntimeSpec/template/metadata/labels \
                         runtimePatches/trainingRuntimeSpec/template/metadata/annotations",
                templates: "podTemplateOverrides",
                ..ReadFields::SPEC
            },
            jobset::FIELDS.below("spec/runtimePatches/trainingRuntimeSpec/template/spec"),
            crate::job::FIELDS
                .below("spec/runtimePatches/trainingRuntimeSpec/template/spec/replicatedJobs/template/spec"),
        ],
        refers_to: &[RUNTIME, CLUSTER_RUNTIME],
        makes: &[(jobset::TYPE.kind, "")],
        // Its runtime may be one that the policy cannot read.
        accounts_for_parts: false,
        has_default_images: true,
        runs_to_completion: true,
        ..WorkloadType::new(API_VERSION, "TrainJob", "trainjobs")
    };

    fn references(object: &Value, namespace: &str) -> Vec<Get> {
        runtime_query(object, namespace).into_iter().collect()
    }

    fn parts(job: &Value, namespace: &str, context: &dyn Context) -> Result<Parts, Finding> {
        let name = job["spec"]["runtimeRef"]["name"].as_str().unwrap_or_default();
        let runtime = match runtime_query(job, namespace).map(|query| context.get(&query)) {
            Some(Ok(Some(runtime))) => runtime,
            failure => {
                let resources = &job["spec"]["trainer"]["resourcesPerNode"];
                let has_tpus = |side: &&str| !resources[side][TPU_RESOURCE].is_null();
                return Ok(Parts::Unread(Reference {
                    path: FieldPath::new(REFERENCE),
                    noun: "runtime",
                    name: name.into(),
                    cause: failure.and_then(Result::err).map(|error| error.to_string()),
                    is_for_tpus: ["limits", "requests"].iter().any(has_tpus),
                }));
            }
        };
        let object = job_set(job, &runtime);
        let in_runtime = |from: &str| {
            let preface = format!("In the runtime {name:?}, as this TrainJob changes it, ");
            let at = FieldPath::new("/spec/template").join(from);
            Origin::new(from, REFERENCE, Derivation::Referred { at, preface })
        };
        let fields =
            ["/spec/replicatedJobs", "/spec/network", "/spec/coordinator", "/metadata/annotations"];
        let nodes =
            Count::read(&job["spec"]["trainer"], &FieldPath::new("/spec/trainer"), "numNodes", 1);
        nodes.checked()?;
        let counts = trainer_index(&object).into_iter().flat_map(|index| {
            let spec = FieldPath::new("/spec/replicatedJobs").index(index).join("/template/spec");
            ["parallelism", "completions"].map(|key| (spec.key(key), nodes.clone()))
        });
        Ok(Parts::Known(vec![Part {
            origins: fields.map(in_runtime).into(),
            counts: counts.collect(),
            max_replicas: None,
            read: jobset::read,
            noun: jobset::TYPE.kind,
            object,
        }]))
    }
}

fn runtime_query(job: &Value, namespace: &str) -> Option<Get> {
    let reference = &job["spec"]["runtimeRef"];
    let kind = non_empty(&reference["kind"]).unwrap_or(CLUSTER_RUNTIME.kind);
    let query = Get::new(API_VERSION, kind, namespace, non_empty(&reference["name"])?);
    Some(Get { namespace: query.namespace.clone().filter(|_| kind == RUNTIME.kind), ..query })
}

fn trainer_index(set: &Value) -> Option<usize> {
    let mut entries = items(&set["spec"]["replicatedJobs"]).iter();
    entries.position(|entry| label(&entry["template"], STEP) == Some("trainer"))
}

/// The runtime's JobSet template, with the TrainJob's changes.
fn job_set(job: &Value, runtime: &Value) -> Value {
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
    if let Some(index) = trainer_index(&set) {
        let name = set["spec"]["replicatedJobs"][index]["name"].clone();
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
    merge(&mut set, &Part::object_for(job, &jobset::TYPE, ""));
    // The queue is named on the TrainJob.
    let labels = &job["metadata"]["labels"];
    merge(&mut set, &json!({"metadata": {"labels": labels}, "spec": {"suspend": spec["suspend"]}}));
    set
}
