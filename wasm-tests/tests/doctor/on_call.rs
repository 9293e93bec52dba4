//! One workload, waiting for it, and the cluster's own config.

use serde_json::{Value, json};
use slicegate_harness::{Authority, Cluster, Scratch, render_chart};

use crate::lab::Lab;
use crate::support::{piped, slicegate};

#[test]
fn one_workload_is_followed_until_it_runs_or_is_stuck() {
    let lab = Lab::start(&[]);
    let site = lab.site("Job");
    let kubeconfig = lab.cluster.kubeconfig().to_str().unwrap();
    let doctor = |flags: &[&str]| {
        slicegate(&[&["doctor", "--no-logs", "--kubeconfig", kubeconfig], flags].concat())
    };
    site.pool("a", &Value::Null);
    site.pool("b", &Value::Null);
    let on_a =
        json!({"spec": {"nodeSelector": {crate::site::POOL: format!("{}-a", site.namespace)}}});
    site.submit("good", &on_a);
    site.submit("bad", &json!({"spec": {"priorityClassName": "absent"}}));
    // No kubelet runs yet.
    site.pods("good", "Pending");
    doctor(&["--workload", "job/good", "--wait", "--timeout", "1s"])
        .exits(2)
        .complains("neither runs nor is stuck after 1s");
    lab.run(|| {
        let good = doctor(&["--workload", "jobs.batch/good", "--wait"]).exits(0).omits("Job/bad");
        good.prints("running: pods are up, no log was read")
            .prints(&format!("Idle pools: {}-b (tpu-v6e-slice 2x4 with 8 chips).", site.namespace))
            .prints("No faults in 1 slice and 2 TPU pods. Idle: 8 chips.");
        doctor(&["--workload", "Job/bad", "--wait"])
            .exits(1)
            .prints("stuck: pods-refused")
            .omits("Job/good");
    });
    doctor(&["--workload", "jobset/good"])
        .exits(2)
        .complains("there is no JobSet \"good\" that asks for TPUs");
    doctor(&["--workload", "jobsat/good"]).exits(2).complains("the kinds of workload are");
}

#[test]
fn doctor_and_plan_use_the_installed_limits_and_load_no_other_module() {
    let (cluster, files) = (Cluster::start(), Scratch::new());
    let (system, namespace) = (cluster.namespace("system"), cluster.namespace("team"));
    let policies = json!({
        "tpu-limits": {"enabled": true, "settings": {"rules": [{"namespaces": [namespace], "maxChips": 4}]}},
    });
    let chart = render_chart(&system, &json!({"policies": policies}));
    let of_kind = |kind: &str| chart.iter().find(|each| each["kind"] == kind).unwrap().clone();
    let (mut registration, mut config) =
        (of_kind("MutatingWebhookConfiguration"), of_kind("ConfigMap"));
    for webhook in registration["webhooks"].as_array_mut().unwrap() {
        webhook["matchConditions"] = json!([{"name": "never", "expression": "false"}]);
        webhook["clientConfig"]["caBundle"] = Authority::shared().bundle().into();
    }
    let text = config["data"]["config.yaml"].as_str().unwrap();
    let mut entries: Value =
        slicegate_manifests::read_config("config.yaml", text.as_bytes()).unwrap();
    let own = json!({"name": "own", "module": "https://127.0.0.1:1/own.wasm?token=SEKRET", "settings": {"key": "SEKRET"}});
    entries["policies"].as_array_mut().unwrap().push(own);
    config["data"]["config.yaml"] = entries.to_string().into();
    let job = crate::site::Site { cluster: &cluster, kind: "Job", namespace }
        .manifest("train", &Value::Null);
    [&registration, &config, &job].iter().for_each(|object| _ = cluster.create(object));

    let (kubeconfig, dump) =
        (cluster.kubeconfig().to_str().unwrap(), files.path().join("dump.json"));
    let dump = dump.to_str().unwrap();
    let origin = format!("those of ConfigMap {system}/");
    for flags in [&["--kubeconfig", kubeconfig, "--dump", dump][..], &[dump]] {
        let output =
            slicegate(&[&["doctor"], flags].concat()).exits(1).prints("tpu-limits would deny Job");
        output.complains(&origin).complains("modules that were not loaded: \"own\"");
    }
    assert!(!std::fs::read_to_string(dump).unwrap().contains("SEKRET"));
    slicegate(&["doctor", dump, "--policy", "ray-topology"]).omits("tpu-limits");

    let plan = |flags: &[&str]| {
        piped(job.to_string(), &[&["plan", "--kubeconfig", kubeconfig], flags].concat())
    };
    plan(&[]).exits(1).prints("tpu-limits").complains(&origin);
    plan(&["--policy", "workload-topology"]).exits(0).omits("tpu-limits");
}
