//! The wrong example of each rule, written again as every kind that the rule applies to.

use serde_json::{Value, json};
use slicegate_harness::documents;
use slicegate_kit::context::MemoryContext;
use slicegate_tpu::keys::KUEUE_QUEUE;
use slicegate_workloads::{read, type_of};

use crate::Edit;
use crate::workloads::*;

const RAY: &str = "RayCluster RayJob RayService";
const LED: &str = "LeaderWorkerSet LLMInferenceService";
const ONE_SLICE: &str = "Job CronJob TrainJob";
const REPLICAS: &str = "StatefulSet Deployment";
const ALL: &[&str] = &[RAY, LED, ONE_SLICE, REPLICAS, "JobSet Pod"];
const OF_SEVERAL_PODS: &[&str] = &[RAY, LED, ONE_SLICE, REPLICAS, "JobSet"];
const OF_SEVERAL_SLICES: &[&str] = &[RAY, LED, REPLICAS, "JobSet"];

/// The kinds that a rule applies to, beside that of its own example.
fn kinds_of(code: &str) -> &'static [&'static str] {
    match code {
        "host-count" | "fixed-worker-id" | "slice-count" => OF_SEVERAL_PODS,
        "multislice-variables" | "multislice-unsupported" => OF_SEVERAL_SLICES,
        "no-placement" => &[LED, REPLICAS],
        "exclusive-placement" => &[LED],
        "lws-variables" => &[LED],
        "partial-slice" => &[RAY, LED, REPLICAS, "CronJob JobSet Pod"],
        "no-worker-ids" => &[REPLICAS, "CronJob Pod"],
        "peer-service" => &["CronJob JobSet LeaderWorkerSet StatefulSet"],
        "tpu-claim" => &[LED, ONE_SLICE, REPLICAS, "JobSet"],
        "maxtext-mesh" | "vllm-parallelism" | "vllm-service" | "sglang-parallelism" => {
            &[LED, ONE_SLICE, REPLICAS, "Pod"]
        }
        "torchrun-nodes" => &[LED, "Job TrainJob"],
        "queue-topology" => &[RAY],
        "queue-never-fits" => &[RAY, "Job CronJob LeaderWorkerSet"],
        "kuberay-refuses" | "copied-from-pod" | "fixed-slice-name" | "variable-too-long"
        | "invalid-name" => &[RAY],
        // These are faults of one kind's own fields.
        "backoff-limit" | "completions" | "duplicate-group" | "leader-mismatch"
        | "missing-field" | "pathways-arguments" | "start-order" | "subgroups" | "wrong-type"
        | "peer-address" | "slice-selection" => &[],
        _ => ALL,
    }
}

/// A workload, and the objects that it needs beside it.
pub struct Recast {
    pub context: Vec<Value>,
    pub workload: Value,
}

/// The example itself comes first.
pub fn wrong_examples(code: &str) -> Vec<Recast> {
    let example = slicegate_codes::page(code).unwrap().wrong;
    let mut context = documents(&example.files.last().unwrap().text);
    let own = context.pop().unwrap();
    let kinds = kinds_of(code)
        .iter()
        .flat_map(|kinds| kinds.split(' '))
        .filter(|kind| own["kind"] != *kind);
    let others = kinds.map(|kind| {
        let (runtime, workload) = recast(&own, kind);
        Recast { context: context.iter().cloned().chain(runtime).collect(), workload }
    });
    [Recast { context: context.clone(), workload: own.clone() }].into_iter().chain(others).collect()
}

/// The same template and counts as another kind, and its runtime if it needs one.
fn recast(own: &Value, kind: &str) -> (Option<Value>, Value) {
    let group = read(own, &MemoryContext::default()).unwrap().unwrap().groups.remove(0);
    let (slices, pods) = (group.slices.value, group.pods.value);
    let mut metadata = group.template.pod["metadata"].clone();
    metadata.as_object_mut().into_iter().for_each(|map| map.retain(|key, _| key != "name"));
    let template =
        json!({"metadata": metadata, "spec": group.template.pod["spec"]}).labelled("app", "ml");
    let subdomain = template["spec"]["subdomain"].clone();
    let served = template.clone().without("/spec/restartPolicy");
    let job_at = |object: Value, at: &str| {
        object.with(&format!("{at}/parallelism"), pods).with(&format!("{at}/completions"), pods)
    };
    let cluster = || match own["kind"].as_str() {
        Some("RayCluster") => own.clone(),
        _ => ray_cluster(served.clone())
            .with("/spec/workerGroupSpecs/0/replicas", slices)
            .with("/spec/workerGroupSpecs/0/numOfHosts", pods),
    };
    let around_cluster = |field: &str| {
        cluster().with("/kind", kind).with("/spec", json!({field: cluster()["spec"]}))
    };
    let mut runtime_object = None;
    let workload = match kind {
        "RayCluster" => cluster(),
        "RayJob" => around_cluster("rayClusterSpec"),
        "RayService" => around_cluster("rayClusterConfig"),
        "Job" => job_at(job(template), "/spec"),
        "CronJob" if own["kind"] == "Job" => {
            cron_job(template).with("/spec/jobTemplate/spec", own["spec"].clone())
        }
        "CronJob" => job_at(cron_job(template), "/spec/jobTemplate/spec"),
        "JobSet" => job_at(jobset(template), JOB).with("/spec/replicatedJobs/0/replicas", slices),
        "LeaderWorkerSet" => {
            lws(served).with(&format!("{GROUP}/size"), pods).with("/spec/replicas", slices)
        }
        "LLMInferenceService" => llm_service(served)
            .with("/spec/parallelism/pipeline", pods)
            .with("/spec/replicas", slices),
        "StatefulSet" => stateful_set(served)
            .with("/spec/replicas", slices * pods)
            .with("/spec/serviceName", subdomain),
        "Deployment" => deployment(served).with("/spec/replicas", slices * pods),
        "Pod" => pod(served),
        _ => {
            let named = template.with("/spec/containers/0/name", "node");
            runtime_object = Some(runtime(named).with("/kind", "TrainingRuntime"));
            let job = train_job().with("/spec/trainer", json!({"numNodes": pods}));
            job.with("/spec/runtimeRef/kind", "TrainingRuntime")
        }
    };
    let annotations = own["metadata"]["annotations"].as_object().into_iter().flatten();
    let of_queue = annotations.filter(|(key, _)| key.starts_with("kueue."));
    let workload =
        of_queue.fold(workload, |workload, (key, value)| workload.annotated(key, value.clone()));
    let queue = own["metadata"]["labels"][KUEUE_QUEUE].as_str();
    let workload = queue.into_iter().fold(workload, |it, name| it.labelled(KUEUE_QUEUE, name));
    let key = type_of(&workload).unwrap().exclusive_key.unwrap_or(LWS_EXCLUSIVE);
    (
        runtime_object,
        group
            .exclusive
            .into_iter()
            .fold(workload, |workload, (label, _)| workload.annotated(key, label)),
    )
}
