//! The rules that read other objects.

use serde_json::{Value, json};

use super::support::*;

fn service(name: &str) -> Value {
    let spec = json!({"clusterIP": "None", "selector": {"job-name": "train", "app": "ml"}});
    object("v1", "Service", spec).with("/metadata/name", name)
}

#[test]
fn the_subdomains_service_must_give_the_hosts_their_names() {
    let beside = |service: Value, object: Value| subject().context([service]).create(&object);
    beside(service("peers"), job(v6e())).is_clean();
    for (service, template, text) in [
        (service("kubernetes"), v6e(), "which was not found"),
        (service("peers").without("/spec/clusterIP"), v6e(), "which is not headless"),
        (
            service("peers").with("/spec/selector/job-name", "other"),
            v6e(),
            "which selects other pods",
        ),
        (
            service("peers").with("/spec/selector/tier", "web"),
            v6e(),
            "which selects other pods. Make",
        ),
        (service("peers"), v6e().probed(), "publishNotReadyAddresses: true"),
    ] {
        beside(service, job(template)).is_warned("peer-service", text);
    }
    // These two make their Service, unless its name is taken.
    for kind in [jobset, lws] {
        beside(service("kubernetes"), kind(v6e())).is_clean();
        beside(service("train").without("/spec/clusterIP"), kind(v6e()))
            .is_warned("peer-service", "not headless");
    }
    subject().context([service("kubernetes")]).may_read(&[]).create(&job(v6e())).is_clean();
}

fn claim_template(request: Value) -> Value {
    let request = request.with("/deviceClassName", "tpu.google.com");
    let spec = json!({"spec": {"devices": {"requests": [{"name": "tpus", "exactly": request}]}}});
    object("resource.k8s.io/v1", "ResourceClaimTemplate", spec).with("/metadata/name", "tpus")
}

fn claiming(topology: &str, key: &str) -> Value {
    let template = template("tpu-v6e-slice", topology).without("/spec/containers/0/resources");
    template.with("/spec/resourceClaims", json!([{"name": "tpus", key: "tpus"}]))
}

#[test]
fn claims_only_warn() {
    let all = || claim_template(json!({"allocationMode": "All"}));
    let judge = |claim: Value, object: Value| subject().context([claim]).create(&object);
    let templated = |topology| claiming(topology, "resourceClaimTemplateName");
    judge(all(), pod(templated("2x2"))).is_clean();
    // It may be one host of eight chips.
    judge(all(), job(templated("2x4"))).is_clean();
    judge(claim_template(json!({"count": 2})), pod(templated("2x2")))
        .is_warned("tpu-claim", "claims other than the 4 chips of a host");
    judge(all(), jobset(templated("4x4")))
        .is_warned("no-worker-ids", "for claimed chips nothing sets");

    let shared = all().with("/kind", "ResourceClaim").with("/spec", all()["spec"]["spec"].clone());
    let template = claiming("4x4", "resourceClaimName").env("TPU_WORKER_HOSTNAMES", "a");
    judge(shared, jobset(template)).is_warned("tpu-claim", "makes 4 pods share the ResourceClaim");

    let nics =
        all().with("/spec/spec/devices/requests/0/exactly/deviceClassName", "netdev.google.com");
    judge(nics, jobset(templated("4x4"))).assert_skipped("No container asks");
}

#[test]
fn a_train_job_is_judged_with_its_runtime() {
    let on = |template: Value| {
        subject().context([runtime(template.without("/spec/containers/0/resources"))])
    };
    on(v6e()).create(&train_job()).is_clean();
    let few = train_job().with("/spec/trainer/numNodes", 2);
    on(v6e()).create(&few).is_denied("host-count", "spec.trainer.numNodes is 2");
    on(v6e()).create(&few).assert_denied("Set numNodes: 4, or use topology 2x4.");
    let misspelled = on(v6e().with(TOPOLOGY, "4X4")).create(&train_job());
    misspelled.is_denied("topology-spelling", "In the runtime \"jax\"");
    assert_eq!(misspelled.findings[0].path.pointer(), "/spec/runtimeRef");

    let larger = json!({"spec": {"nodeSelector": {"cloud.google.com/gke-tpu-topology": "4x8"}}});
    let jobs = json!([{"name": "node", "template": {"spec": {"template": larger}}}]);
    let patches = json!([{"manager": "me", "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": jobs}}}}]);
    let overrides = json!([larger.clone().with("/targetJobs", json!([{"name": "node"}]))]);
    for (key, value) in [("runtimePatches", patches), ("podTemplateOverrides", overrides)] {
        on(v6e())
            .create(&train_job().with(&format!("/spec/{key}"), value))
            .is_denied("host-count", "needs 8 pods");
    }

    let alone = check(&train_job());
    alone.assert_warned("names the runtime \"jax\", which was not found");
    alone.assert_skipped("runtime cannot be read");
}
