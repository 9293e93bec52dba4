//! KServe's LLMInferenceService, which is judged as the workloads that it makes.

use serde_json::{Value, json};
use slicegate_kit::Mend;
use wasm_tests::Subject;

use super::support::*;

const PARALLELISM: &str = "/spec/parallelism";

fn single(topology: &str) -> Value {
    llm_service(template("tpu-v6e-slice", topology)).without("/spec/worker").without(PARALLELISM)
}

#[test]
fn its_pods_are_counted_by_its_parallelism() {
    let with = |parallelism| llm_service(v6e()).with(PARALLELISM, parallelism);
    for right in [
        json!({"pipeline": 4, "tensor": 4}),
        json!({"data": 4}),
        json!({"data": 16, "dataLocal": 4}),
    ] {
        with(right).is_clean();
    }
    with(json!({"pipeline": 3}))
        .is_denied("host-count", "spec.parallelism.pipeline is 3, counting the leader");
    with(json!({"tensor": 16})).is_denied("host-count", "pipeline is not set, which means 1");

    let data = check(&with(json!({"data": 12, "dataLocal": 4})));
    data.is_denied("host-count", "spec.parallelism.data is 12, which makes 3 pods");
    let Some(Mend::Set { values, .. }) = data.findings[0].mend.as_deref() else {
        panic!("no mend")
    };
    assert_eq!((values[0].0.pointer(), &values[0].1), ("/spec/parallelism/data", &json!(16)));
}

#[test]
fn without_workers_it_is_a_deployment() {
    single("2x2").with("/spec/replicas", 3).is_clean();
    let few = check(&single("4x4").with("/spec/replicas", 3));
    assert!(
        few.allowed && few.warnings[0].starts_with("spec.replicas is 3, which leaves a slice"),
        "{:?}",
        few.warnings
    );
}

#[test]
fn a_finding_names_the_services_own_field() {
    let prefill = |service: Value| single("2x2").with("/spec/prefill", service["spec"].clone());
    let misspelled = check(&prefill(single("2X2")));
    misspelled.is_denied("topology-spelling", "spec.prefill.template.nodeSelector[");
    assert!(
        misspelled.findings[0].path.pointer().starts_with("/spec/prefill/template/nodeSelector/")
    );

    let two = prefill(llm_service(v6e()).with("/spec/replicas", 2));
    two.is_warned("no-placement", "spec.prefill.replicas makes 2 slices");
    two.annotated(LWS_EXCLUSIVE, NODE_POOL).is_clean();
    llm_service(v6e()).named(45).is_denied("invalid-name", "-kserve-mn-0");
}

#[test]
fn its_configs_come_below_its_own_spec() {
    let config = llm_service(v6e())
        .with("/kind", "LLMInferenceServiceConfig")
        .with("/metadata/name", "tpus");
    let based = json!({"baseRefs": [{"name": "tpus"}]});
    let service = llm_service(v6e()).with("/spec", based);
    for config in [config.clone(), config.with("/metadata/namespace", "kserve")] {
        let judge = |service: &Value| subject().context([config.clone()]).create(service);
        judge(&service).is_clean();
        judge(&service.clone().with("/spec/parallelism/pipeline", 3))
            .is_denied("host-count", "pipeline is 3");
    }
    check(&service).assert_skipped("config cannot be read");
    check(&single("2x2").with("/spec/baseRefs", service["spec"]["baseRefs"].clone()))
        .assert_warned("names the config \"tpus\", which was not found");
}

#[test]
fn a_limit_counts_both_roles_at_their_largest() {
    let limited =
        |most: u32| Subject::new("tpu-limits").settings(json!({"rules": [{"maxChips": most}]}));
    let scaled = single("2x2").with("/spec/scaling/maxReplicas", 5)["spec"].clone();
    let service = llm_service(v6e()).with("/spec/prefill", scaled);
    limited(36).create(&service).admitted();
    limited(35).create(&service).assert_denied("36 chips");
}
