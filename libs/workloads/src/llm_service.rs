//! KServe's LLMInferenceService. Its spec, and its `prefill`, each make a Deployment or, where they
//! have a `worker`, a LeaderWorkerSet.

use serde_json::{Map, Value, json};
use slicegate_kit::context::Get;
use slicegate_kit::object::{annotation, items, non_empty};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::requests_tpu;

use crate::count::Count;
use crate::facts::Reference;
use crate::kind::{ReadFields, Referred, WorkloadType};
use crate::wrapper::{Derivation, Origin, Part, Parts, Wrapper, merge};
use crate::{deployment, lws};

const API_VERSION: &str = "serving.kserve.io/v1alpha2";
/// Where KServe is installed by default, and keeps the configs of all namespaces.
const SYSTEM_NAMESPACE: &str = "kserve";
/// The service's own labels and annotations under these reach its workloads and their pods.
const PASSED_ON: [&str; 2] = ["kueue.x-k8s.io", "leaderworkerset.sigs.k8s.io"];

const ROLE: ReadFields = ReadFields {
    values: "replicas parallelism scaling/minReplicas scaling/maxReplicas labels annotations baseRefs",
    pod_specs: "template worker",
    ..ReadFields::SPEC
};
const FIELDS: &[ReadFields] = &[ROLE, ROLE.below("spec/prefill")];
const CONFIG: Referred = Referred {
    api_versions: &[API_VERSION, "serving.kserve.io/v1alpha1"],
    kind: "LLMInferenceServiceConfig",
    resource: "llminferenceserviceconfigs",
    is_namespaced: true,
    fields: FIELDS,
};

pub(crate) struct LlmService;

impl Wrapper for LlmService {
    const TYPE: WorkloadType = WorkloadType {
        fields: FIELDS,
        refers_to: &[CONFIG],
        older_versions: &["serving.kserve.io/v1alpha1"],
        makes: &[
            (deployment::TYPE.kind, "-kserve"),
            (deployment::TYPE.kind, "-kserve-prefill"),
            (lws::TYPE.kind, "-kserve-mn"),
            (lws::TYPE.kind, "-kserve-mn-prefill"),
        ],
        has_default_images: true,
        controller: "KServe",
        ..WorkloadType::new(API_VERSION, "LLMInferenceService", "llminferenceservices")
    };

    fn references(service: &Value, namespace: &str) -> Vec<Get> {
        base_names(service).flat_map(|(_, name)| config_queries(service, namespace, name)).collect()
    }

    fn is_suspended(service: &Value) -> bool {
        annotation(service, "serving.kserve.io/stop")
            .is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    /// KServe's own presets come below all of this. They give images and probes, and no hardware.
    fn parts(service: &Value, namespace: &str, context: &dyn Context) -> Result<Parts, Finding> {
        let mut spec = Value::Null;
        for (index, name) in base_names(service) {
            let mut cause = None;
            let config = config_queries(service, namespace, name).iter().find_map(|query| {
                context.get(query).unwrap_or_else(|error| {
                    cause = Some(error.to_string());
                    None
                })
            });
            let Some(config) = config else {
                let path = FieldPath::new("/spec/baseRefs").index(index);
                let (name, is_for_tpus) = (name.into(), names_tpus(&service["spec"]));
                return Ok(Parts::Unread(Reference {
                    path,
                    noun: "config",
                    name,
                    cause,
                    is_for_tpus,
                }));
            };
            merge(&mut spec, &config["spec"]);
        }
        merge(&mut spec, &service["spec"]);
        let roles = [(&spec, "/spec", ""), (&spec["prefill"], "/spec/prefill", "-prefill")];
        let roles = roles
            .into_iter()
            .filter(|(role, ..)| !role["template"].is_null() || !role["worker"].is_null());
        let parts = roles.map(|(role, at, ending)| part(service, role, at, ending));
        parts.collect::<Result<_, _>>().map(Parts::Known)
    }
}

fn base_names(service: &Value) -> impl Iterator<Item = (usize, &str)> {
    let bases = items(&service["spec"]["baseRefs"]).iter().enumerate();
    bases.filter_map(|(index, base)| Some((index, non_empty(&base["name"])?)))
}

fn config_queries(service: &Value, namespace: &str, name: &str) -> [Get; 2] {
    let version = service["apiVersion"].as_str().unwrap_or(API_VERSION);
    [namespace, SYSTEM_NAMESPACE].map(|namespace| Get::new(version, CONFIG.kind, namespace, name))
}

fn names_tpus(spec: &Value) -> bool {
    let pods =
        [spec, &spec["prefill"]].into_iter().flat_map(|role| [&role["template"], &role["worker"]]);
    pods.map(|spec| json!({"spec": spec})).any(|pod| requests_tpu(&pod))
}

/// The workload of the role at the pointer `at`.
fn part(service: &Value, role: &Value, at: &str, ending: &str) -> Result<Part, Finding> {
    let path = FieldPath::new(at);
    let passed_on = |map: &str| -> Map<String, Value> {
        let entries = service["metadata"][map].as_object().into_iter().flatten();
        let entries =
            entries.filter(|(key, _)| PASSED_ON.iter().any(|prefix| key.starts_with(prefix)));
        entries.map(|(key, value)| (key.clone(), value.clone())).collect()
    };
    let metadata = json!({"labels": passed_on("labels"), "annotations": passed_on("annotations")});
    let template = |key: &str| {
        let mut pod = json!({"metadata": metadata, "spec": role[key]});
        if items(&role[key]["containers"]).is_empty() {
            merge(&mut pod, &json!({"spec": {"containers": [{"name": "main"}]}}));
        }
        merge(
            &mut pod,
            &json!({"metadata": {"labels": role["labels"], "annotations": role["annotations"]}}),
        );
        pod
    };
    let origins = |from: &str, key: &str| {
        let copied = |below: &str, to: &str| {
            Origin::new(&format!("{from}{below}"), &format!("{at}{to}"), Derivation::Copied)
        };
        let whole = Origin::new(from, &format!("{at}/{key}"), Derivation::Computed { fix: None });
        [copied("/spec", &format!("/{key}")), copied("/metadata", ""), whole]
    };

    // Under an autoscaler, it starts at its minimum.
    let (scaling, scaling_path) = (&role["scaling"], path.key("scaling"));
    let replicas = if role["replicas"].is_null() && !scaling["minReplicas"].is_null() {
        Count::read(scaling, &scaling_path, "minReplicas", 1)
    } else {
        Count::read(role, &path, "replicas", 1)
    };
    let most =
        Some(Count::read(scaling, &scaling_path, "maxReplicas", 0)).filter(|most| most.value > 0);
    let mut spec = json!({"replicas": replicas.checked()?});
    let mut part = Part {
        object: Part::object_for(service, &deployment::TYPE, &format!("-kserve{ending}")),
        origins: origins("/spec/template", "template").into(),
        counts: vec![(FieldPath::new("/spec/replicas"), replicas)],
        max_replicas: most,
        read: deployment::read,
        noun: LlmService::TYPE.kind,
    };
    if role["worker"].is_null() {
        spec["template"] = template("template");
    } else {
        let (group, size) =
            (lws::Spec::path(), size(&role["parallelism"], &path.key("parallelism"))?);
        spec["leaderWorkerTemplate"] =
            json!({"size": size.value, "workerTemplate": template("worker")});
        if !role["template"].is_null() {
            spec["leaderWorkerTemplate"]["leaderTemplate"] = template("template");
        }
        part.object = Part::object_for(service, &lws::TYPE, &format!("-kserve-mn{ending}"));
        part.origins = origins(group.key("workerTemplate").pointer(), "worker").into();
        part.origins.extend(origins(group.key("leaderTemplate").pointer(), "template"));
        part.origins.push(Origin::new(group.pointer(), at, Derivation::Computed { fix: None }));
        part.counts.push((group.key("size"), size));
        part.read = lws::read;
    }
    merge(&mut part.object, &json!({"metadata": metadata, "spec": spec}));
    Ok(part)
}

/// The pods of a replica, its leader among them. Tensor parallelism stays inside one pod.
fn size(parallelism: &Value, path: &FieldPath) -> Result<Count, Finding> {
    let [data, local, pipeline] =
        ["data", "dataLocal", "pipeline"].map(|key| Count::read(parallelism, path, key, 0));
    if data.checked()? == 0 && local.checked()? == 0 {
        return Ok(pipeline.clone().meaning(pipeline.checked()?.max(1)));
    }
    let step = local.value.max(1);
    Ok(Count { value: (data.value / step).max(1), step, ..data })
}
