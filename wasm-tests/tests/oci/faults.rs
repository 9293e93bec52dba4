//! Each way to fail has its own message, and leaves the output file alone.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::{fs, thread};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use slicegate_harness::{block_on, runtime};

use crate::registry::{PASSWORD, Registry};
use crate::user::User;

#[track_caller]
fn pull_fails(user: &User, uri: &str, message: &str) {
    user.home.write("pulled", "kept");
    user.fail(&["pull", uri, "-o", "pulled", "--plain-http"], message);
    assert_eq!(user.read("pulled"), b"kept");
}

#[test]
fn a_refused_login_says_whose_it_was() {
    let (registry, user) = (Registry::private(), User::new());
    let uri = registry.uri("job-key:v1");
    let push = ["push", "job-key.wasm", &uri, "--registry-ca", "ca.pem"];
    let pull = ["pull", &uri, "-o", "pulled", "--registry-ca", "ca.pem"];
    for command in [&push[..], &pull] {
        user.fail(command, "refused a request without a login");
    }
    user.log_in(&registry.host, "hunter2");
    for command in [&push[..], &pull] {
        let said = user.fail(command, "refused the login of \"tester\"");
        assert!(said.contains("docker login") && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn tls_is_never_given_up_unasked() {
    let (open, private, user) = (Registry::open(), Registry::private(), User::new());
    user.log_in(&private.host, PASSWORD);
    let push = |registry: &Registry, flags: &[&str], message| {
        user.fail(&[&["push", "job-key.wasm", &registry.uri("a:v1")], flags].concat(), message)
    };
    push(&open, &[], "it does not speak TLS. For a local registry, add --plain-http");
    push(&open, &["--plain-http-host", &private.host], "it does not speak TLS");
    push(&private, &[], "unknown CA. Give the CA with --registry-ca");
    push(&private, &["--registry-ca", "job-key.wasm"], "holds no PEM certificate");
    push(&private, &["--plain-http"], "speaks HTTPS");
    user.succeed(&["push", "job-key.wasm", &open.uri("a:v1"), "--plain-http-host", &open.host]);
}

#[test]
fn a_system_without_ca_certificates_is_told_so() {
    let (registry, user) = (Registry::open(), User::new());
    let mut push = user.slicegate(&["push", "job-key.wasm", &registry.uri("a:v1"), "--plain-http"]);
    let output = push.env("SSL_CERT_FILE", user.home.write("empty", "")).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("has no CA certificates"));
}

#[test]
fn a_missing_tag_is_named() {
    let (registry, user) = (Registry::open(), User::new());
    user.push("job-key", &registry.uri("job-key:v1"));
    pull_fails(&user, &registry.uri("job-key:v2"), "the registry has no tag \"v2\" in job-key");
    let absent = registry.uri(&format!("job-key@sha256:{}", "0".repeat(64)));
    pull_fails(&user, &absent, "the registry has no digest sha256:000");
}

#[test]
fn a_container_image_is_not_a_policy() {
    let (registry, user) = (Registry::open(), User::new());
    registry.push_container_images();
    pull_fails(&user, &registry.uri("app:single"), "it is a container image, not a policy");
    pull_fails(&user, &registry.uri("app:multi"), "it is a container image for several platforms");
}

#[test]
fn only_a_module_with_metadata_is_pushed() {
    let (registry, user) = (Registry::open(), User::new());
    user.home.write("bare.wasm", b"\0asm\x01\0\0\0");
    let uri = registry.uri("a:v1");
    user.fail(&["push", "bare.wasm", &uri, "--plain-http"], "metadata");
    user.fail(&["push", "ca.pem", &uri, "--plain-http"], "not a WebAssembly core module");
    pull_fails(&user, &uri, "the registry has no tag");
}

#[test]
fn a_cut_download_is_reported_and_not_cached() {
    let (registry, user) = (Registry::open(), User::new());
    user.push("job-key", &registry.uri("job-key:v1"));
    let uri = format!("registry://{}/job-key:v1", cutting_proxy(&registry.host, 20_000));
    for _ in 0..2 {
        pull_fails(&user, &uri, "the download was cut after");
    }
    user.expect_pull(&registry.uri("job-key:v1"), "job-key");
}

#[test]
fn a_changed_byte_is_caught() {
    let (registry, user) = (Registry::open(), User::new());
    user.push("job-key", &registry.uri("job-key:v1"));
    let mut module = user.read("job-key.wasm");
    let stored = registry.blob_file(&module);
    module[1000] ^= 1;
    fs::write(stored, module).unwrap();
    pull_fails(&user, &registry.uri("job-key:v1"), "the registry sent data with digest sha256:");
}

/// Relays each connection to `target`, and closes it after `limit` bytes of replies.
fn cutting_proxy(target: &str, limit: u64) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (host, target) = (listener.local_addr().unwrap().to_string(), target.to_owned());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&target).unwrap();
            let (from, to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut &from, &mut &to));
            thread::spawn(move || {
                io::copy(&mut server.take(limit), &mut &client)?;
                client.shutdown(Shutdown::Both)
            });
        }
    });
    host
}

#[test]
fn an_identity_token_is_exchanged_at_the_token_service() {
    let (registry, user) = (Registry::open(), User::new());
    user.push("job-key", &registry.uri("job-key:v1"));
    let listener = block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let (front, behind) = (listener.local_addr().unwrap().to_string(), registry.host.clone());
    let challenge = format!(r#"Bearer realm="http://{front}/token",service="front""#);
    let token = axum::routing::post(async |form: String| {
        let asked = "grant_type=refresh_token&refresh_token=a%26b&service=front&scope=repository%3Ajob-key%3Apull&";
        form.starts_with(asked)
            .then_some(r#"{"access_token": "short"}"#)
            .ok_or((StatusCode::BAD_REQUEST, form))
    });
    let guard = move |request: Request| {
        let answer =
            if request.headers().get("authorization").is_some_and(|it| it == "Bearer short") {
                axum::response::Redirect::temporary(&format!("http://{behind}{}", request.uri()))
                    .into_response()
            } else {
                (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge.clone())])
                    .into_response()
            };
        async { answer }
    };
    runtime().spawn(
        axum::serve(listener, axum::Router::new().route("/token", token).fallback(guard))
            .into_future(),
    );

    let uri = format!("registry://{front}/job-key:v1");
    let log_in = |token: &str| {
        let entry =
            serde_json::json!({"auths": {&front: {"auth": "MDAwOg==", "identitytoken": token}}});
        user.home.write(".docker/config.json", entry.to_string());
    };
    log_in("hunter2");
    let said = user.fail(&["pull", &uri, "--plain-http"], "refused the identity token from");
    assert!(!said.contains("hunter2"), "{said}");
    log_in("a&b");
    user.expect_pull(&uri, "job-key");
}
