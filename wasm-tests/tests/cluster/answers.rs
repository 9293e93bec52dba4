//! What the API server passes on to a user, with the chart's registration.

use std::time::Duration;

use serde_json::{Value, json};
use slicegate_harness::{Faults, Proxy, Serve, creation_review, denial};
use wasm_tests::Edit;

use crate::charted::{Charted, kubectl};
use crate::support::cluster;

fn enforcing() -> Value {
    json!({"workload-topology": {"mode": "protect"}})
}

fn template() -> Value {
    json!({
        "metadata": {"labels": {"app": "a"}},
        "spec": {
            "nodeSelector": {
                "cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice",
                "cloud.google.com/gke-tpu-topology": "4x4",
            },
            "containers": [{"name": "a", "image": "a", "resources": {"limits": {"google.com/tpu": 4}}}],
        },
    })
}

fn job(subdomain: &str) -> Value {
    let pod = template().with("/spec/restartPolicy", "Never").with("/spec/subdomain", subdomain);
    json!({"parallelism": 4, "completions": 4, "completionMode": "Indexed", "backoffLimit": 0, "template": pod})
}

fn object(namespace: &str, version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"namespace": namespace, "name": name}, "spec": spec})
}

fn jobset(namespace: &str, jobs: impl Iterator<Item = Value>) -> Value {
    let entry = |(index, job)| json!({"name": format!("w{index}"), "replicas": 1, "template": {"spec": job}});
    let jobs: Value = jobs.enumerate().map(entry).collect();
    let exclusive =
        json!({"alpha.jobset.sigs.k8s.io/exclusive-topology": "cloud.google.com/gke-nodepool"});
    object(
        namespace,
        "jobset.x-k8s.io/v1alpha2",
        "JobSet",
        "train",
        json!({"replicatedJobs": jobs}),
    )
    .with("/metadata/annotations", exclusive)
}

#[test]
fn a_scale_is_judged_like_the_same_patch_and_quotes_nothing_of_the_workload() {
    let (cluster, namespace) = (cluster(), cluster().namespace("scale"));
    let charted = Charted::start(&[&namespace], enforcing());
    let group =
        json!({"replicas": 0, "leaderWorkerTemplate": {"size": 3, "workerTemplate": template()}});
    cluster.create(&object(
        &namespace,
        "leaderworkerset.x-k8s.io/v1",
        "LeaderWorkerSet",
        "idle",
        group,
    ));
    let hosts =
        json!({"replicas": 4, "selector": {"matchLabels": {"app": "a"}}, "template": template()});
    cluster.create(&object(&namespace, "apps/v1", "StatefulSet", "hosts", hosts.clone()));
    let web = hosts
        .without("/template/spec/nodeSelector")
        .without("/template/spec/containers/0/resources");
    cluster.create(&object(&namespace, "apps/v1", "Deployment", "web", web));

    for (workload, replicas, told) in [
        ("leaderworkerset/idle", 1, "denied the request: host-count: "),
        ("statefulset/hosts", 3, "Warning: host-count: "),
        ("deployment/web", 3, ""),
    ] {
        let spec = json!({"spec": {"replicas": replicas}});
        let patch = format!("patch {workload} --dry-run=server --type=merge -p {spec}");
        let scale = format!("scale {workload} --dry-run=server --replicas={replicas}");
        let [patched, scaled] = [patch, scale].map(|line| kubectl(&namespace, &line, None));
        assert_eq!(patched.is_err(), scaled.is_err(), "{patched:?} {scaled:?}");
        let [patched, scaled] = [patched, scaled].map(|said| said.unwrap_or_else(|said| said));
        assert_eq!(patched.contains("4x4"), !told.is_empty(), "{patched}");
        assert!(scaled.contains(told) && scaled.is_empty() == told.is_empty(), "{scaled}");
        assert!(!scaled.contains("4x4") && !scaled.contains("v6e"), "{scaled}");
    }
    charted.remove();
}

#[test]
fn an_answer_quotes_no_service_and_no_runtime() {
    let (cluster, namespace) = (cluster(), cluster().namespace("private"));
    let version = "trainer.kubeflow.org/v1alpha1";
    let rules = json!({"enabled": true, "settings": {"rules": [{"maxChips": 8}]}});
    let charted = Charted::start(&[&namespace], enforcing().with("/tpu-limits", rules));
    let service = json!({"clusterIP": "None", "selector": {"hidden-key": "hidden-value"}});
    cluster.create(&object(&namespace, "v1", "Service", "peers", service));
    let node = job("peers").with("/template/spec/containers/0/name", "node");
    let ancestor = json!({"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}});
    let jobs = json!([{"name": "node", "template": {"metadata": ancestor, "spec": node}}]);
    let runtime =
        json!({"mlPolicy": {"numNodes": 4}, "template": {"spec": {"replicatedJobs": jobs}}});
    cluster.create(&object(&namespace, version, "TrainingRuntime", "hidden", runtime));

    // The caller has no credentials, and names the namespace itself.
    let job = object(&namespace, "batch/v1", "Job", "a", job("peers"));
    let answer = charted.server.admit("/validate/workload-topology", &job).to_string();
    assert!(answer.contains("selects other pods") && !answer.contains("hidden"), "{answer}");

    let spec = json!({"runtimeRef": {"kind": "TrainingRuntime", "name": "hidden"}, "trainer": {"numNodes": 3}});
    let train_job = object(&namespace, version, "TrainJob", "a", spec);
    for (policy, code) in
        [("workload-topology", "host-count: "), ("tpu-limits", "too-many-chips: ")]
    {
        let answer = charted.server.admit(&format!("/validate/{policy}"), &train_job);
        assert!(denial(&answer).starts_with(code), "{answer}");
        assert!(
            ["4x4", "v6e", "16 chips"].iter().all(|value| !answer.to_string().contains(value)),
            "{answer}"
        );
    }
    charted.remove();
}

#[test]
fn slow_or_endless_reads_for_a_warning_deny_nothing_and_none_is_made_twice() {
    let (cluster, namespace) = (cluster(), cluster().namespace("slow"));
    let proxy = Proxy::start(cluster);
    let charted = Charted::start_with(&[&namespace], enforcing(), |server| {
        server.kubeconfig(&proxy.kubeconfig)
    });
    let reads = || {
        proxy
            .requests()
            .into_iter()
            .filter(|target| target.contains(&namespace))
            .collect::<Vec<_>>()
    };
    cluster.dry_run(&jobset(&namespace, (0..12).map(|_| job("peers")))).unwrap();
    assert_eq!(reads().len(), 1, "{:?}", reads());

    let claim = |n| json!({"name": format!("c{n}"), "resourceClaimName": format!("c{n}")});
    let claiming = job("peers")
        .without("/template/spec/containers/0/resources")
        .with("/template/spec/resourceClaims", (0..12).map(claim).collect::<Value>());
    let review = creation_review(&jobset(&namespace, [job("peers"), claiming].into_iter()));
    let slow = Faults { read_delay: Duration::from_millis(300), ..Faults::default() };
    for faults in [slow, Faults { reads_paused: true, ..Faults::default() }] {
        proxy.inject(faults);
        let before = reads().len();
        // Together, so that the reads also wait for each other.
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    let answer = charted.server.review("/validate/workload-topology", &review);
                    assert_eq!(answer["allowed"], true, "{answer}");
                    cluster.dry_run(&jobset(&namespace, (0..12).map(|_| job("peers")))).unwrap();
                });
            }
        });
        assert!(reads().len() > before);
    }
    assert_eq!(charted.server.metric("slicegate_overloads_total", &[]), 0.0);
    charted.remove();
}

#[test]
fn two_policies_of_one_review_share_a_read() {
    let (cluster, namespace) = (cluster(), cluster().namespace("shared"));
    let proxy = Proxy::start(cluster);
    let twice = json!({"policies": [{"name": "workload-topology"}, {"name": "again", "module": "workload-topology"}]});
    let server = Serve::builder().kubeconfig(&proxy.kubeconfig).config(twice).start();
    let answer =
        server.admit("/validate", &object(&namespace, "batch/v1", "Job", "a", job("peers")));
    assert!(answer["warnings"].to_string().contains("was not found"), "{answer}");
    assert_eq!(
        proxy.requests().iter().filter(|target| target.contains("/services/peers")).count(),
        1
    );
}

#[test]
fn many_warnings_arrive_whole_with_the_worst_first() {
    let namespace = cluster().namespace("warnings");
    let charted = Charted::start(&[&namespace], json!({}));
    let lax = (0..60).map(|_| job("peers").with("/backoffLimit", 6));
    let set = jobset(
        &namespace,
        lax.chain([job("peers").with("/parallelism", 3).with("/completions", 3)]),
    );
    let said = kubectl(&namespace, "create --dry-run=server", Some(&set)).unwrap();
    let answer = charted.server.admit("/validate/workload-topology", &set);
    let sent = answer["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|text| format!("Warning: {}", text.as_str().unwrap()));
    assert_eq!(said.lines().collect::<Vec<_>>(), sent.collect::<Vec<_>>());
    assert!(said.lines().next().unwrap().contains("would deny: spec.replicatedJobs[60]"), "{said}");
    assert!(said.contains("backoffLimit") && said.len() < 4096, "{said}");
    charted.remove();
}
