//! `serve`: a stored config, the routes and the metrics.

use serde_json::{Value, json};
use slicegate_harness::ray::Group;
use slicegate_harness::{Serve, documents, patched};

use crate::record::{assert_as_recorded, given, read_given};

/// What each route makes of a pod, a Job and a RayCluster that is wrong.
fn answers(serve: &Serve, routes: &[&str]) -> Value {
    let example = |name: &str| documents(&read_given(&format!("examples/{name}.yaml"))).remove(0);
    let objects = [
        Group::new("ml", 4).indexed_pod(1, 2),
        example("jobset-job"),
        example("broken/wrong-host-count"),
    ];
    let answer = |route: &str, object: &Value| {
        let response = serve.admit(route, object);
        let mut answer = json!({"allowed": response["allowed"]});
        if response["allowed"] != true {
            answer["status"] = response["status"].clone();
        } else {
            answer["patched"] = response["patch"].is_string().into();
            answer["object"] = patched(object, &response);
        }
        answer["warnings"] = response.get("warnings").cloned().unwrap_or(json!([]));
        (format!("{route} {}", object["kind"].as_str().unwrap()), answer)
    };
    routes.iter().flat_map(|route| objects.iter().map(|object| answer(route, object))).collect()
}

#[test]
fn a_stored_config_is_served_alike() {
    let serve = Serve::builder().arg("--config").arg(given("config.yaml")).start();
    let routes = ["/mutate", "/validate", "/validate/stored", "/validate/job-key"];
    assert_as_recorded("config", &answers(&serve, &routes));

    for (name, labels) in [
        ("decisions_total", [("policy", "job-key"), ("mode", "protect"), ("decision", "mutated")]),
        ("decisions_total", [("policy", "shapes"), ("mode", "monitor"), ("decision", "denied")]),
    ] {
        assert!(serve.metric(&format!("slicegate_{name}"), &labels) > 0.0, "{}", serve.metrics());
    }
    let metrics = serve.metrics();
    let types = metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split_once(' '));
    assert_as_recorded("metrics", &types.collect());
}

#[test]
fn a_server_without_a_config_answers_alike() {
    let mut builder = Serve::builder().env("FORCE_ON_DEMAND", "true");
    builder = builder.env("RESERVATION_LOCATION_HINT", "cell-a");
    for flag_of_go in ["-logtostderr", "--ca-cert=", "-v=0"] {
        builder = builder.arg(flag_of_go);
    }
    let serve = builder.start();
    let mut all = answers(&serve, &["/mutate", "/validate"]);
    for route in ["/", "/healthz", "/readyz", "/absent"] {
        all[format!("GET {route}")] = serve.http.get(&serve.url(route)).unwrap().status.into();
    }
    all["GET / says"] = serve.http.get(&serve.url("/")).unwrap().body.into();
    assert_as_recorded("routes", &all);
}
