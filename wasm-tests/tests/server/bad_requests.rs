//! Each bad request gets a clear answer, and the next request works.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use slicegate_harness::{PATIENCE, creation_review, eventually, in_time, ray};

use crate::support::*;

const JSON: &str = "application/json";
const LIMIT: usize = 8 << 20;

#[track_caller]
fn assert_refused(
    path: &str,
    content_type: &str,
    body: impl Into<Vec<u8>>,
    status: u16,
    cause: &str,
) {
    let serve = shared();
    let reply =
        serve.http.send("POST", &serve.url(path), &[("content-type", content_type)], body).unwrap();
    assert_eq!(reply.status, status, "{}", reply.body);
    assert_contains(&reply.body, cause);
    assert_serves(serve);
}

fn review() -> String {
    creation_review(&worker()).to_string()
}

#[test]
fn bad_json() {
    let mut not_utf8 = review().replace("6379", "~").into_bytes();
    not_utf8.iter_mut().filter(|byte| **byte == b'~').for_each(|byte| *byte = 0xff);
    let cut = review()[..200].into();
    for body in [vec![], b"not json".into(), b"7".into(), cut, (review() + "{}").into(), not_utf8] {
        assert_refused("/mutate", JSON, body, 400, "not an AdmissionReview in JSON");
    }
    assert_refused("/mutate", JSON, "[".repeat(100_000), 400, "nesting limit of 128 levels");
}

#[test]
fn a_wrong_content_type() {
    for found in ["text/plain", "application/yaml", ""] {
        assert_refused("/mutate", found, review(), 415, &format!("{found:?}, but must be {JSON}"));
    }
    let with_charset = [("content-type", "application/json; charset=utf-8")];
    let reply = shared().http.send("POST", &shared().url("/mutate"), &with_charset, review());
    assert_eq!(reply.unwrap().status, 200);
}

#[test]
fn a_missing_request_or_part_of_one() {
    let empty = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"});
    assert_refused("/validate", JSON, empty.to_string(), 400, "has no request");
    for part in ["uid", "kind", "operation", "object"] {
        let mut review = creation_review(&worker());
        review["request"][part] = Value::Null;
        assert_refused("/mutate", JSON, review.to_string(), 400, &format!("no request.{part}"));
    }
}

#[test]
fn a_wrong_route_or_method() {
    assert_refused("/inject", JSON, review(), 404, "post reviews to /mutate");
    assert_refused("/validate/tpu", JSON, review(), 404, "this server has tpu-pod, ");
    let reply = shared().http.get(&shared().url("/mutate")).unwrap();
    assert_eq!((reply.status, reply.headers["allow"].as_bytes()), (405, &b"POST"[..]));
}

#[test]
fn a_huge_body() {
    let padded = |size: usize| review() + &" ".repeat(size - review().len());
    let serve = shared();
    let post = |size| {
        serve.http.send("POST", &serve.url("/mutate"), &[("content-type", JSON)], padded(size))
    };
    // The server drains a refused body for one second, and then resets a sender that has stalled.
    let refusal = eventually("the answer arrives", || post(LIMIT + 1));
    assert_eq!(refusal.status, 413);
    assert_contains(&refusal.body, "limit of 8 MiB");
    assert_eq!(post(LIMIT).unwrap().status, 200);

    let mut announced = Connection::open(serve);
    announced.begin("Content-Length: 100000000000");
    assert_contains(&announced.finish(), "HTTP/1.1 413");

    let mut chunked = Connection::open(serve);
    chunked.begin("Transfer-Encoding: chunked");
    chunked.send(format!("{:x}\r\n{}\r\n0\r\n\r\n", LIMIT + 1, padded(LIMIT + 1)));
    assert_contains(&chunked.finish(), "HTTP/1.1 413");
    assert_serves(serve);
}

#[test]
fn slow_clients() {
    let serve = shared();
    let mut silent = TcpStream::connect(("127.0.0.1", serve.port)).unwrap();
    silent.set_read_timeout(Some(PATIENCE)).unwrap();
    // More than the server judges at once.
    let stalled = [(); 130].map(|()| {
        let mut connection = Connection::open(serve);
        connection.begin("Content-Length: 1000");
        connection.send("{\"request\"");
        connection
    });
    assert_serves(serve);
    for connection in stalled {
        let answer = connection.finish();
        assert_contains(&answer, "HTTP/1.1 408");
        assert_contains(&answer, "the body did not arrive within 10 s");
    }
    assert_eq!(silent.read(&mut [0]).unwrap(), 0, "a client that never speaks is dropped");
    assert_serves(serve);
}

#[test]
fn a_client_that_leaves_or_forgets_tls() {
    let serve = shared();
    Connection::open(serve).begin_and_wait(1000);
    let mut plain = TcpStream::connect(("127.0.0.1", serve.port)).unwrap();
    plain.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    serve.process.wait_for_log("a TLS handshake failed");
    assert_serves(serve);
}

#[test]
fn an_object_of_the_wrong_shape_gets_a_review() {
    for pointer in
        ["/metadata", "/metadata/labels", "/spec", "/spec/containers", "/spec/containers/0/env"]
    {
        let mut review = creation_review(&worker());
        *review["request"]["object"].pointer_mut(pointer).unwrap() = json!("text");
        let response = in_time(|| shared().review("/mutate", &review));
        assert!(!response.to_string().contains("crashed"), "{pointer}: {response}");
        if response.get("patch").is_some() {
            ray::slot(&slicegate_harness::patched(&review["request"]["object"], &response));
        }
    }
}
