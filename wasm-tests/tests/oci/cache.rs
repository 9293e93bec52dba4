//! `registry://` in `run` and `serve`, with the registry up and down.

use std::fs;

use serde_json::json;
use slicegate_harness::ray::Group;
use slicegate_harness::{Serve, Signal};

use crate::registry::Registry;
use crate::user::User;

const DENIAL: &str = "Number of workers in worker group not equal to specified topology";

/// Runs the policy on a RayCluster that ray-topology denies. Gives the status and all output.
fn run(user: &User, uri: &str) -> (Option<i32>, String) {
    let mut cluster = Group::new("default", 4).resource("RayCluster", 1);
    cluster["spec"]["workerGroupSpecs"][0]["numOfHosts"] = json!(3);
    user.home.write("ray.json", cluster.to_string());
    user.attempt(&["run", "-o", "json", "--plain-http", "--policy", uri, "ray.json"])
}

#[track_caller]
fn expect_denial(user: &User, uri: &str) -> String {
    let (status, said) = run(user, uri);
    assert!(status == Some(1) && said.contains(DENIAL), "{status:?}: {said}");
    said
}

#[test]
fn the_cache_stands_in_only_while_the_registry_is_down() {
    let (registry, user) = (Registry::open(), User::new());
    let tag = registry.uri("policy:v1");
    user.push("job-key", &tag);
    user.expect_pull(&tag, "job-key");
    let pinned = user.push("ray-topology", &tag);
    assert!(!expect_denial(&user, &tag).contains("cached"), "a moved tag is followed");

    registry.forget_all();
    user.fail(&["inspect", &tag, "--plain-http"], "the registry has no tag");

    // Stopped, it accepts connections and never answers.
    registry.process.signal(Signal::STOP);
    assert!(expect_denial(&user, &tag).contains("no answer in 10 s. Using the cached"));
    registry.process.kill();
    assert!(expect_denial(&user, &tag).contains(&format!("Using the cached {pinned}")));
    assert!(!expect_denial(&user, &pinned).contains("cached"), "a digest is never stale");
    user.fail(&["pull", &tag, "-o", "pulled", "--plain-http"], "cannot be reached");
    User::new().fail(&["inspect", &tag, "--plain-http"], "cannot be reached");
}

#[test]
fn a_damaged_cache_is_never_used_and_mends_itself() {
    let (registry, user) = (Registry::open(), User::new());
    let pinned = user.push("job-key", &registry.uri("policy:v1"));
    user.expect_pull(&pinned, "job-key");
    let module = user.read("job-key.wasm");
    let name = crate::registry::digest(&module).replace(':', "-");
    let cached = user.home.path().join(".cache/slicegate/oci/blobs").join(name);
    assert!(fs::read(&cached).unwrap() == module);
    fs::write(&cached, &module[..100]).unwrap();
    user.expect_pull(&pinned, "job-key");
    assert!(fs::read(&cached).unwrap() == module);
}

#[test]
fn a_cache_that_cannot_be_written_is_only_a_warning() {
    let (registry, user) = (Registry::open(), User::new());
    let pinned = user.push("job-key", &registry.uri("policy:v1"));
    let mut pull = user.slicegate(&["pull", &pinned, "-o", "pulled", "--plain-http"]);
    let output = pull.env("SLICEGATE_CACHE_DIR", "ca.pem").output().unwrap();
    assert!(output.status.success() && user.read("pulled") == user.read("job-key.wasm"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("is not cached"));
}

#[test]
fn serve_starts_again_while_the_registry_is_down() {
    let (registry, user) = (Registry::open(), User::new());
    let tag = registry.uri("policy:v1");
    user.push("ray-topology", &tag);
    let server = Serve::builder()
        .config(
            json!({"policies": [{"name": "pulled", "module": tag, "contextAwareResources": []}]}),
        )
        .arg("--plain-http")
        .arg("-v=0")
        .env("DOCKER_CONFIG", user.home.path().to_str().unwrap())
        .env("SLICEGATE_CACHE_DIR", user.home.path().to_str().unwrap());
    drop(server.start());
    drop(registry);

    let server = server.start();
    server.process.wait_for_log("Using the cached");
    let mut cluster = Group::new("default", 4).resource("RayCluster", 1);
    cluster["spec"]["workerGroupSpecs"][0]["numOfHosts"] = json!(3);
    let response = server.admit("/validate/pulled", &cluster);
    assert!(response["status"]["message"].as_str().unwrap().contains(DENIAL), "{response}");
}
