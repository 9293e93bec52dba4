//! workload-topology behind a real API server, as the chart registers it.

use serde_json::{Value, json};
use slicegate_harness::{
    Authority, Cluster, Scratch, Serve, binary, documents, free_port, output_in_time, render_chart,
    run,
};
use wasm_tests::Edit;
use wasm_tests::workloads::*;

use crate::support::cluster;

/// Registers the chart's webhook for one namespace, at `url`, with these changes.
fn register(cluster: &Cluster, namespace: &str, url: &str, changes: &[(&str, &str)]) {
    let values = json!({"policies": {"workload-topology": {"mode": "protect"}}});
    let objects = render_chart("slicegate", &values).into_iter();
    let mut webhooks =
        objects.flat_map(|object| object["webhooks"].as_array().cloned().unwrap_or_default());
    let mut webhook =
        webhooks.find(|each| each["name"] == "workload-topology.slicegate.io").unwrap();
    webhook["clientConfig"] = json!({"url": url, "caBundle": Authority::shared().bundle()});
    webhook["namespaceSelector"] =
        json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
    webhook["timeoutSeconds"] = 30.into();
    changes.iter().for_each(|(key, value)| webhook[key] = (*value).into());
    cluster.register_configuration(
        &json!({"kind": "ValidatingWebhookConfiguration", "webhooks": [webhook]}),
    );
}

/// Whether `kubectl apply` succeeded, and what it wrote to standard error.
fn apply(namespace: &str, manifest: impl AsRef<[u8]>) -> (bool, String) {
    let scratch = Scratch::new();
    let file = scratch.write("workload.yaml", manifest);
    let arguments = ["apply", "--dry-run=server", "-n", namespace, "-f"];
    let output = output_in_time(|| cluster().kubectl().args(arguments).arg(&file).output());
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

const KINDS: [fn(Value) -> Value; 7] = [job, cron_job, jobset, lws, stateful_set, deployment, pod];

#[test]
fn kubectl_prints_the_denial_of_a_wrong_jobset_and_takes_what_new_writes() {
    let (cluster, namespace) = (cluster(), cluster().namespace("workloads"));
    let config = "policies: [{name: workload-topology}]";
    let serve = Serve::builder().kubeconfig(cluster.kubeconfig()).config(config).start();
    register(
        cluster,
        &namespace,
        &serve.url("/validate/workload-topology"),
        &[("failurePolicy", "Fail")],
    );

    let wrong = jobset(v6e()).with(&format!("{JOB}/parallelism"), 2);
    let (applied, errors) = apply(&namespace, wrong.to_string());
    assert!(
        !applied
            && errors.contains(
                "parallelism is 2, but a slice of replicated job \"workers\" needs 4 pods"
            ),
        "{errors}"
    );
    let (applied, errors) = apply(&namespace, job(v6e()).to_string());
    assert!(applied && errors.contains("the Service \"peers\", which was not found"), "{errors}");

    for kind in ["jobset", "job", "leaderworkerset", "raycluster", "rayjob"] {
        let arguments = ["new", kind, "--accelerator", "tpu7x", "--chips", "128", "--name", kind];
        let manifest = run(std::process::Command::new(binary("slicegate")).args(arguments));
        // A dry run stores no Service.
        for service in documents(&manifest).into_iter().filter(|object| object["kind"] == "Service")
        {
            cluster.create(&service.with("/metadata/namespace", namespace.as_str()));
        }
        let (applied, errors) = apply(&namespace, &manifest);
        assert!(applied && !errors.contains("spec."), "{kind}: {errors}");
    }
}

#[test]
fn only_what_asks_for_tpus_waits_for_the_webhook_and_an_outage_blocks_nothing() {
    let (cluster, nobody) = (cluster(), format!("https://127.0.0.1:{}", free_port()));
    let [strict, as_shipped] = ["strict", "outage"].map(|name| cluster.namespace(name));
    register(cluster, &strict, &nobody, &[("failurePolicy", "Fail")]);
    register(cluster, &as_shipped, &nobody, &[]);
    let try_in = |namespace: &str, object: &Value| {
        cluster.dry_run(&object.clone().with("/metadata/namespace", namespace))
    };

    let claiming = v6e()
        .without("/spec/containers/0/resources")
        .with("/spec/resourceClaims", json!([{"name": "a", "resourceClaimTemplateName": "a"}]));
    let led = lws(cpu_template()).with(&format!("{GROUP}/leaderTemplate"), v6e());
    let labelled = [job, pod].map(|kind| kind(v6e()).labelled("ray.io/cluster", "a"));
    let others = [
        led,
        pod(claiming),
        pathways_job(),
        train_job().without("/spec/trainer"),
        llm_service(v6e()),
    ];
    for object in KINDS.map(|kind| kind(v6e())).iter().chain(&others).chain(&labelled) {
        let refusal = try_in(&strict, object).unwrap_err();
        assert!(refusal.message.contains("failed calling webhook"), "{refusal}");
        try_in(&as_shipped, object).unwrap();
    }
    let owner = json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "a", "uid": "a"}]);
    let others = [
        pod(v6e()).with("/metadata/ownerReferences", owner),
        job(v6e()).labelled("jobset.sigs.k8s.io/jobset-name", "a"),
        llm_service(cpu_template()),
    ];
    for object in KINDS.map(|kind| kind(cpu_template())).iter().chain(&others) {
        try_in(&strict, object).unwrap();
    }
}
