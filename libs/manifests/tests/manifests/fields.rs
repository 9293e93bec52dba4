use std::path::Path;
use std::{env, fs};

use serde_json::{Value, json};
use slicegate_manifests::Source;

/// Each finding as `code marked-text: sentences`.
fn findings(api_version: &str, kind: &str, spec: &str) -> Vec<String> {
    let text = format!("apiVersion: {api_version}\nkind: {kind}\nspec: {spec}");
    let source = Source::from_text("in.yaml", text);
    let found = source.manifests().next().unwrap().unwrap().findings().into_iter();
    let describe = |(at, finding): (slicegate_manifests::Location, slicegate_kit::Finding)| {
        format!(
            "{} {}: {}",
            finding.code.clone().unwrap(),
            &source.text()[at.bytes],
            finding.text()
        )
    };
    found.map(describe).collect()
}

#[track_caller]
fn finds((api_version, kind): (&str, &str), spec: &str, start: &str, end: &str) {
    let found = findings(api_version, kind, spec);
    assert!(
        found.len() == 1 && found[0].starts_with(start) && found[0].ends_with(end),
        "{found:?}"
    );
}

const RAY: (&str, &str) = ("ray.io/v1", "RayCluster");
const POD: (&str, &str) = ("v1", "Pod");
const JOB: (&str, &str) = ("batch/v1", "Job");
const JOB_SET: (&str, &str) = ("jobset.x-k8s.io/v1alpha2", "JobSet");
const LWS: (&str, &str) = ("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet");

#[test]
fn a_near_miss_is_marked_at_its_key_with_the_real_name() {
    let cron = ("ray.io/v1", "RayCronJob");
    let wrapper = ("workload.codeflare.dev/v1beta2", "AppWrapper");
    let wrapped = "{components: [{template: {apiVersion: v1, kind: Pod, spec: {KEY: 1}}}]}";
    for (kind, spec, key, right) in [
        (RAY, "{workerGroupSpecs: [{KEY: 3}]}", "replica", "replicas"),
        (RAY, "{workerGroupSpecs: [{KEY: 3}]}", "num_hosts", "numOfHosts"),
        (RAY, "{KEY: []}", "workerGroupSpec", "workerGroupSpecs"),
        (cron, "{jobTemplate: {rayClusterSpec: {KEY: {}}}}", "headGroupSpecs", "headGroupSpec"),
        (JOB, "{template: {spec: {KEY: {}}}}", "nodeselector", "nodeSelector"),
        (JOB, "{KEY: 4}", "paralellism", "parallelism"),
        (LWS, "{leaderWorkerTemplate: {KEY: 4}}", "Size", "size"),
        (wrapper, wrapped, "container", "containers"),
        (
            POD,
            "{containers: [{resources: {limits: {KEY: 4}}}]}",
            "google.com/TPUs",
            "google.com/tpu",
        ),
        (
            POD,
            "{nodeSelector: {KEY: 4x4}}",
            "cloud.google.com/gke-tpu-topolgy",
            "cloud.google.com/gke-tpu-topology",
        ),
    ] {
        let (start, end) = (format!("misspelled-field {key}:"), format!("Did you mean {right}?"));
        finds(kind, &spec.replace("KEY", key), &start, &end);
    }
}

#[test]
fn a_field_at_the_wrong_level_is_told_its_place() {
    for (kind, spec, home) in [
        (RAY, "{numOfHosts: 4}", "spec.workerGroupSpecs[0].numOfHosts"),
        (RAY, "{workerGroupSpecs: [{}, {nodeSelector: {}}]}", "[1].template.spec.nodeSelector"),
        (JOB_SET, "{replicatedJobs: [{parallelism: 4}]}", "[0].template.spec.parallelism"),
        (JOB_SET, "{replicatedJobs: [{template: {spec: {replicas: 2}}}]}", "Jobs[0].replicas"),
        (LWS, "{size: 4}", "spec.leaderWorkerTemplate.size"),
        (POD, "{containers: [{nodeSelector: {}}]}", "spec.nodeSelector"),
        (POD, "{nodeSelector: {containers: []}}", "spec.containers"),
        (POD, "{containers: [{resources: {google.com/tpu: 4}}]}", r#"limits["google.com/tpu"]"#),
    ] {
        finds(kind, spec, "misplaced-field", &format!("{home}."));
    }
}

#[test]
fn a_wrong_type_is_marked_at_its_value() {
    finds(JOB, r#"{parallelism: "4"}"#, r#"wrong-type "4":"#, "Write 4, without quotes.");
    finds(JOB, "{parallelism: 1.5}", "wrong-type 1.5:", "must be a whole number.");
    finds(POD, "{nodeSelector: {spot: true}}", "wrong-type true:", "Put it in quotes.");
    finds(POD, "{containers: {name: a}}", "wrong-type containers:", "with a dash.");
    finds(POD, "{containers: [{args: [a, 1]}]}", "wrong-type 1:", "Put it in quotes.");
}

#[test]
fn new_fields_nulls_and_other_kinds_pass() {
    for ((api_version, kind), spec) in [
        (RAY, "{quantumOptions: {replica: 1}, workerGroupSpecs: [{drainSeconds: 1, name: a}]}"),
        (LWS, "{suspend: true, replicas: null}"),
        (POD, "{nodeSelector: {cloud.google.com/gke-accelerator: a, containers: b}}"),
        (("batch.volcano.sh/v1alpha1", "Job"), "{paralellism: '1'}"),
    ] {
        assert_eq!(findings(api_version, kind, spec), [""; 0]);
    }
}

/// An object with every field of the schema, each of its type.
fn filled(schema: &Value) -> Value {
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (_, Some(fields)) => fields.iter().map(|(key, each)| (key.clone(), filled(each))).collect(),
        (Some("object"), _) => json!({}),
        (Some("array"), _) => json!([filled(&schema["items"])]),
        (Some("integer" | "number"), _) => json!(1),
        (Some("boolean"), _) => json!(true),
        _ => json!("a"),
    }
}

#[test]
#[ignore = "needs SLICEGATE_UPSTREAM"]
fn upstream_schemas_have_no_field_that_gets_a_warning() {
    for file in [
        "kuberay/crds/ray.io_rayclusters.yaml",
        "kuberay/crds/ray.io_rayjobs.yaml",
        "kuberay/crds/ray.io_rayservices.yaml",
        "jobset/jobset.x-k8s.io_jobsets.yaml",
        "lws/leaderworkerset.x-k8s.io_leaderworkersets.yaml",
    ] {
        let text =
            fs::read_to_string(Path::new(&env::var("SLICEGATE_UPSTREAM").unwrap()).join(file));
        let crd = slicegate_manifests::read_value(file, &text.unwrap()).unwrap()["spec"].take();
        let [group, kind] = [&crd["group"], &crd["names"]["kind"]].map(|v| v.as_str().unwrap());
        for version in crd["versions"].as_array().unwrap() {
            let spec = filled(&version["schema"]["openAPIV3Schema"]["properties"]["spec"]);
            assert!(spec.as_object().unwrap().len() > 3);
            assert_eq!(findings(&format!("{group}/v1"), kind, &spec.to_string()), [""; 0]);
        }
    }
}
