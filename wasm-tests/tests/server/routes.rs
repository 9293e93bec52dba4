//! Which policies each route runs, and what `--config` changes.

use serde_json::json;
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{Scratch, Serve, creation_review, denial, patched, run};

use crate::support::*;

#[test]
fn it_answers_probes_on_both_addresses() {
    let serve = shared();
    assert_eq!(serve.http.get(&serve.url("/")).unwrap().body, "kuberay-tpu-webhook");
    for path in ["/healthz", "/readyz"] {
        serve.http.probe(&serve.url(path)).unwrap();
        serve.http.probe(&format!("http://127.0.0.1:{}{path}", serve.metrics_port)).unwrap();
    }
}

#[test]
fn an_answer_is_a_review_with_the_uid_of_its_request() {
    let (serve, review) = (shared(), creation_review(&worker()));
    let reply = serve.http.post_json(&serve.url("/mutate?timeout=10s"), &review).unwrap();
    assert_eq!(reply.headers["content-type"], "application/json");
    let answer = reply.json();
    assert_eq!([&answer["apiVersion"], &answer["kind"]], [&review["apiVersion"], &review["kind"]]);
    assert_eq!(answer["response"]["uid"], review["request"]["uid"]);
}

#[test]
fn mutate_runs_mutators_and_validate_runs_validators() {
    let serve = shared();
    assert_serves(serve);
    assert_eq!(job_selector(serve)["job-key"], JOB_KEY);
    assert_contains(denial(&serve.admit("/validate", &bad_ray_cluster())), "Set numOfHosts: 4");

    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}});
    let untouched = [
        ("/validate", worker()),
        ("/mutate", bad_ray_cluster()),
        ("/mutate", map.clone()),
        ("/validate", map),
    ];
    for (path, object) in untouched {
        let response = serve.admit(path, &object);
        assert_eq!((&response["allowed"], response.get("patch")), (&json!(true), None), "{path}");
    }
}

#[test]
fn a_named_route_runs_one_policy() {
    let serve = shared();
    let through =
        |policy| patched(&worker(), &serve.admit(&format!("/validate/{policy}"), &worker()));
    assert_eq!(ray::slot(&through("tpu-pod")), (1, 2));
    assert_eq!(through("job-key"), worker());
}

#[test]
fn a_pod_that_needs_context_is_told_that_there_is_no_cluster() {
    let response = shared().admit("/mutate", &Group::new("default", 4).pod());
    assert_contains(denial(&response), "give it --kubeconfig or a service account");
}

#[test]
fn the_config_lists_policies_modules_and_settings() {
    let modules = Scratch::new();
    run(Serve::command().arg("export").arg(modules.path()));
    let module = modules.path().join("job-key.wasm");
    let config = json!({"policies": [
        {"name": "hint", "module": module, "settings": {"locationHint": "cell"}},
        {"name": "on-demand", "module": "job-key", "settings": {"forceOnDemand": true}},
    ]});
    let serve = Serve::builder().config(config).start();

    let selector = job_selector(&serve);
    assert_eq!(selector["cloud.google.com/gke-location-hint"], "cell");
    assert_eq!(selector.get("cloud.google.com/gke-spot"), None);
    assert_eq!(patched(&worker(), &serve.admit("/mutate", &worker())), worker());
}

#[test]
fn monitor_mode_only_warns_and_counts() {
    let config = "policies: [{name: tpu-pod, mode: monitor}, {name: ray-topology, mode: monitor}]";
    let serve = Serve::builder().config(config).start();
    let cases = [
        ("/mutate", "tpu-pod", worker(), "mutated", "would change this object"),
        ("/validate", "ray-topology", bad_ray_cluster(), "denied", "would deny: "),
    ];
    for (path, policy, object, decision, warning) in cases {
        for path in [path, &format!("/validate/{policy}")] {
            let response = serve.admit(path, &object);
            assert_eq!(patched(&object, &response), object);
            assert_contains(&response["warnings"].to_string(), warning);
        }
        let labels = [("policy", policy), ("mode", "monitor"), ("decision", decision)];
        assert_eq!(serve.metric("slicegate_decisions_total", &labels), 2.0);
    }
}
