//! Whatever arrives, a valid pod gets its patch or a 429. The benchmark's `floods` has full sizes.

use std::thread;

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{
    Cluster, Faults, Http, Proxy, Reply, Serve, creation_review, eventually, memory, patched,
};

use crate::support::*;

fn at_once(serve: &Serve, count: usize, pod: &Value) -> Vec<Reply> {
    let body = creation_review(pod).to_string();
    let headers = [("content-type", "application/json")];
    let post = || Http::new().send("POST", &serve.url("/mutate"), &headers, body.clone());
    thread::scope(|scope| {
        let clients: Vec<_> = (0..count).map(|_| scope.spawn(post)).collect();
        // A refused sender that stalls is reset.
        clients.into_iter().filter_map(|client| client.join().unwrap().ok()).collect()
    })
}

/// How many were admitted, and how many refused. Nothing else may happen.
#[track_caller]
fn admitted_and_refused(replies: &[Reply]) -> (usize, usize) {
    let (refused, judged): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 429);
    for reply in &judged {
        let response = &reply.json()["response"];
        assert!(response["allowed"] == true && response["patch"].is_string(), "{response}");
    }
    (judged.len(), refused.len())
}

#[test]
fn large_reviews_at_once_are_admitted_or_refused_within_512_mib() {
    let serve = Serve::builder().start();
    let mut pod = worker();
    let variable = |number| json!({"name": format!("VARIABLE_{number}"), "value": "value"});
    pod["spec"]["containers"][0]["env"] = (0..24_000).map(variable).collect();
    eventually("one is admitted", || admitted_and_refused(&at_once(&serve, 64, &pod)).0 > 0);
    if let Some(peak) = memory(serve.process.id(), "VmHWM") {
        assert!(peak < 512 << 20, "{} MiB", peak >> 20);
    }
    assert_serves(&serve);
}

#[test]
fn a_review_of_too_many_values_is_refused_by_name() {
    let mut pod = worker();
    pod["spec"]["numbers"] = vec![0; 1_000_000].into();
    let reply = shared().http.post_json(&shared().url("/mutate"), &creation_review(&pod)).unwrap();
    assert_eq!(reply.status, 413);
    assert_contains(&reply.body, "limit of 1000000 JSON values");
}

#[test]
fn unfinished_bodies_are_refused_and_leave_room_for_a_pod() {
    let serve = Serve::builder().start();
    let refusals = || serve.metric("slicegate_overloads_total", &[("cause", "memory")]);
    let stall = |length: usize| {
        let mut connection = Connection::open(&serve);
        connection.begin(&format!("Content-Length: {length}"));
        connection
    };
    let mut stalled = Vec::new();
    eventually("one is refused", || {
        // A few large ones take most of the budget at once.
        if stalled.len() % 100 == 0 {
            stalled.extend([8_000_000; 5].map(stall));
        }
        stalled.extend([250_000; 5].map(stall));
        refusals() > 0.0
    });
    let reply = serve.http.post_json(&serve.url("/mutate"), &creation_review(&worker())).unwrap();
    assert_eq!(reply.status, 200, "{}", reply.body);
}

#[test]
fn lookups_at_once_are_admitted_or_refused_even_when_the_api_server_cannot_keep_up() {
    let proxy = Proxy::start(Cluster::shared());
    let serve = Serve::builder().kubeconfig(&proxy.kubeconfig).start();
    let pod = Group::new(&Cluster::shared().namespace("burst"), 4).pod();
    admitted_and_refused(&at_once(&serve, 120, &pod));

    proxy.inject(Faults { reads_paused: true, ..Faults::default() });
    // On a stalled machine, one may arrive when the others are gone, and is then denied.
    eventually("all are refused", || {
        at_once(&serve, 8, &pod).iter().all(|reply| reply.status == 429)
    });
    assert!(serve.metric("slicegate_overloads_total", &[("cause", "api_server")]) >= 8.0);
    proxy.heal();
    assert_eq!(ray::slot(&patched(&pod, &serve.admit("/mutate", &pod))), (0, 0));
}

#[test]
fn idle_connections_give_way_before_the_files_run_out() {
    let serve = Serve::builder().max_files(256).start();
    let mut idle: Vec<_> = (0..300).map(|_| Connection::open(&serve)).collect();
    assert_serves(&serve);
    serve.http.probe(&serve.url("/healthz")).unwrap();
    assert_contains(&serve.metrics(), "slicegate_decisions_total");
    assert!(!serve.process.log().contains("cannot accept"), "{}", serve.process.log());

    assert_eq!(idle.remove(0).finish(), "", "the oldest was closed");
    let mut newest = idle.pop().unwrap();
    newest.begin("Content-Length: 0");
    assert_contains(&newest.finish(), "HTTP/1.1 400");
}
