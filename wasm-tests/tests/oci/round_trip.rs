use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use slicegate_harness::{Authority, block_on, run, tool};

use crate::registry::{PASSWORD, Registry, USER, digest};
use crate::user::User;

#[test]
fn a_module_comes_back_the_same_by_tag_and_by_digest() {
    let registry = Registry::open();
    let pinned = User::new().push("job-key", &registry.uri("ml/job-key:v1"));
    User::new().expect_pull(&registry.uri("ml/job-key:v1"), "job-key");
    User::new().expect_pull(&pinned, "job-key");
}

#[test]
fn a_push_by_digest_must_name_the_right_one() {
    let (registry, user) = (Registry::open(), User::new());
    let copy = user.push("job-key", &registry.uri("first:v1")).replace("/first@", "/second@");
    assert_eq!(user.push("job-key", &copy), copy);
    user.expect_pull(&copy, "job-key");
    user.fail(&["push", "tpu-pod.wasm", &copy, "--plain-http"], "this module's digest is sha256:");
}

#[test]
fn skopeo_sees_kubewardens_manifest() {
    let (registry, user) = (Registry::open(), User::new());
    let pinned = user.push("job-key", &registry.uri("job-key:v1"));
    let address = format!("docker://{}/job-key:v1", registry.host);
    let raw = run(user.command(tool("skopeo")).args([
        "inspect",
        "--raw",
        "--tls-verify=false",
        &address,
    ]));
    assert_eq!(pinned, registry.uri(&format!("job-key@{}", digest(raw.as_bytes()))));

    let (manifest, module): (Value, _) = (raw.parse().unwrap(), user.read("job-key.wasm"));
    assert_eq!(manifest["mediaType"], "application/vnd.oci.image.manifest.v1+json");
    assert_eq!(
        manifest["config"],
        json!({"mediaType": "application/vnd.wasm.config.v1+json", "digest": digest(b"{}"), "size": 2})
    );
    assert_eq!(
        manifest["layers"],
        json!([{
            "mediaType": "application/vnd.wasm.content.layer.v1+wasm",
            "digest": digest(&module),
            "size": module.len(),
        }])
    );
    assert_eq!(manifest["annotations"]["io.kubewarden.policy.title"], "job-key");
}

#[test]
fn a_password_and_a_private_ca_work_together() {
    let (registry, user) = (Registry::private(), User::new());
    let uri = registry.uri("job-key:v1");
    user.log_in(&registry.host, PASSWORD);
    user.succeed(&["push", "job-key.wasm", &uri, "--registry-ca", "ca.pem"]);
    run(user.slicegate(&["pull", &uri, "-o", "pulled"]).env("SLICEGATE_REGISTRY_CA", "ca.pem"));
    assert!(user.read("pulled") == user.read("job-key.wasm"));
}

#[test]
fn a_ca_file_may_be_joined_from_files_with_byte_order_marks() {
    let (registry, user) = (Registry::private(), User::new());
    user.log_in(&registry.host, PASSWORD);
    let (other, ours) = (Authority::shared().issue().certificate, Authority::shared().pem());
    user.home.write("joined.pem", format!("\u{feff}{other}\u{feff}{ours}"));
    let pinned =
        user.succeed(&["push", "job-key", &registry.uri("a:v1"), "--registry-ca=joined.pem"]);
    assert!(pinned.starts_with(&registry.uri("a@sha256:")), "{pinned}");
}

#[test]
fn an_empty_ca_variable_names_no_file() {
    let (registry, user) = (Registry::open(), User::new());
    let mut push = user.slicegate(&["push", "job-key", &registry.uri("a:v1"), "--plain-http"]);
    let pinned = run(push.env("SLICEGATE_REGISTRY_CA", ""));
    assert!(pinned.starts_with(&registry.uri("a@sha256:")), "{pinned}");
}

#[test]
fn a_credential_helper_is_asked() {
    let (registry, user) = (Registry::private(), User::new());
    let reply = json!({"Username": USER, "Secret": PASSWORD});
    let script = format!("#!/bin/sh\nread -r _\necho '{reply}'\n");
    user.home.write("script", script);
    // A file that we wrote ourselves cannot be run while another thread's fork still has it open.
    run(user.command(tool("install")).args(["-m", "755", "script", "docker-credential-test"]));
    user.home.write("config.json", json!({"credHelpers": {&registry.host: "test"}}).to_string());
    let uri = registry.uri("job-key:v1");
    let mut push = user.slicegate(&["push", "job-key.wasm", &uri, "--registry-ca", "ca.pem"]);
    let pinned = run(push.env("PATH", user.home.path()).env("DOCKER_CONFIG", user.home.path()));
    assert!(pinned.starts_with(&registry.uri("job-key@sha256:")), "{pinned}");
}

/// The hosted registries trade the password for a token, and redirect to storage.
#[test]
fn a_password_is_traded_for_a_token() {
    let (registry, user) = (Registry::open(), User::new());
    user.push("job-key", &registry.uri("job-key:v1"));
    let storage = registry.host.clone();
    let host = block_on(async move {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let gate = async move |request| token_gate(&request, &storage);
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(gate)).into_future());
        host
    });
    let uri = format!("registry://{host}/job-key:v1");
    user.log_in(&host, "wrong");
    user.fail(&["pull", &uri, "-o", "pulled", "--plain-http"], "refused the login of \"tester\"");
    user.log_in(&host, PASSWORD);
    user.expect_pull(&uri, "job-key");
}

fn token_gate(request: &Request, storage: &str) -> Response {
    let header = |name| request.headers().get(name).map_or("", |value| value.to_str().unwrap());
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}")));
    match (request.uri().path(), header("authorization")) {
        ("/token", login) if login == basic => r#"{"token": "granted"}"#.into_response(),
        (path, "Bearer granted") => {
            Redirect::temporary(&format!("http://{storage}{path}")).into_response()
        }
        _ => {
            let challenge = format!(r#"Bearer realm="http://{}/token""#, header("host"));
            (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]).into_response()
        }
    }
}
