//! Blocked reads, overload and shutdown.

use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{
    Cluster, Faults, Proxy, Reply, Scratch, Serve, Signal, creation_review, denial, eventually,
    in_time, patched,
};

use crate::support::*;

/// Accepts any settings, and never ends `validate`, which it knows by the length of the name.
const SPINNER: &str = r#"(module
  (import "wapc" "__guest_response" (func $respond (param i32 i32)))
  (@custom "io.kubewarden.metadata" "{\"rules\":[],\"mutating\":false}")
  (memory (export "memory") 1)
  (data (i32.const 0) "{\"valid\":true}")
  (func (export "__guest_call") (param $operation i32) (param i32) (result i32)
    (if (i32.eq (local.get $operation) (i32.const 8)) (then (loop $forever (br $forever))))
    (call $respond (i32.const 0) (i32.const 14))
    (i32.const 1)))"#;

/// Ends the threads that poll it, even when the test fails.
struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

#[test]
fn blocked_context_calls_do_not_starve_other_requests() {
    let proxy = Proxy::start(Cluster::shared());
    let serve = Serve::builder().kubeconfig(&proxy.kubeconfig).arg("--max-in-flight=8").start();
    proxy.inject(Faults { reads_paused: true, ..Faults::default() });
    let review = creation_review(&Group::new("default", 4).pod());
    let lookup = || serve.http.post_json(&serve.url("/mutate"), &review).unwrap();
    // The watch may still be starting, and it is not the request's read.
    let reads = || proxy.requests().iter().filter(|path| !path.contains("watch=true")).count();

    // No lock: another request starts and ends while this one waits.
    eventually("a request overtakes a blocked one", || {
        thread::scope(|scope| {
            let before = reads();
            let blocked = scope.spawn(lookup);
            eventually("it reads", || reads() > before || blocked.is_finished());
            assert_serves(&serve);
            !blocked.is_finished()
        })
    });

    // Only half of the places may wait, so the others stay free.
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        let _stop = StopOnDrop(&stop);
        for _ in 0..4 {
            scope.spawn(|| {
                while !stop.load(Relaxed) {
                    lookup();
                }
            });
        }
        eventually("one more lookup is refused", || {
            let reply = lookup();
            reply.status == 429
                && reply.body.contains("too many calls already wait for the API server")
        });
        for _ in 0..10 {
            assert_serves(&serve);
        }
    });
}

#[test]
fn overload_is_refused_and_a_runaway_policy_is_stopped() {
    let modules = Scratch::new();
    let spinner = modules.write("spinner.wasm", wat::parse_str(SPINNER).unwrap());
    let config = json!({"policies": [{"name": "tpu-pod"}, {"name": "spinner", "module": spinner}]});
    let serve = Serve::builder().config(config).arg("--max-in-flight=2").start();
    let spin =
        || serve.http.post_json(&serve.url("/validate/spinner"), &creation_review(&worker()));

    let (refused, judged) = eventually("some requests are refused", || {
        let replies = thread::scope(|scope| {
            [(); 8].map(|()| scope.spawn(spin)).map(|thread| thread.join().unwrap().unwrap())
        });
        let (refused, judged): (Vec<Reply>, _) = replies.into_iter().partition(|r| r.status == 429);
        (!refused.is_empty()).then_some((refused, judged))
    });
    for reply in &refused {
        assert_contains(&reply.body, "overloaded");
        assert_eq!(reply.headers["retry-after"], "1");
    }
    assert!(judged.len() >= 2);
    for reply in judged {
        assert_eq!(
            denial(&reply.json()["response"]),
            "policy spinner passed its time limit of 2 s"
        );
    }
    let counted = serve.metric("slicegate_refused_requests_total", &[("reason", "overload")]);
    assert_eq!(counted, refused.len() as f64);
    assert_eq!(serve.metric("slicegate_requests_in_flight", &[]), 0.0);
    assert_serves(&serve);
}

#[test]
fn a_request_that_is_late_because_the_process_stood_still_is_refused() {
    let modules = Scratch::new();
    let spinner = modules.write("spinner.wasm", wat::parse_str(SPINNER).unwrap());
    let serve =
        Serve::builder().config(json!({"policies": [{"name": "a", "module": spinner}]})).start();
    let spin = || serve.http.post_json(&serve.url("/validate/a"), &creation_review(&worker()));
    eventually("it is stopped early in an evaluation", || {
        thread::scope(|scope| {
            let reply = scope.spawn(spin);
            eventually("it spins", || {
                reply.is_finished() || serve.metric("slicegate_requests_in_flight", &[]) > 0.0
            });
            serve.process.signal(Signal::STOP);
            // All the time that a review has.
            thread::sleep(Duration::from_secs(8));
            serve.process.signal(Signal::CONT);
            reply.join().unwrap().unwrap().body.contains("overloaded: it gets too little CPU")
        })
    });
}

#[test]
fn sigterm_first_turns_unready_and_still_serves() {
    let serve = Serve::builder().arg("--shutdown-delay=600").start();
    serve.process.signal(Signal::TERM);
    eventually("it is unready", || {
        serve.http.probe(&serve.url("/readyz")).is_err_and(|why| why.contains("shutting down"))
    });
    serve.http.probe(&serve.url("/healthz")).unwrap();
    Connection::open(&serve);
    assert_serves(&serve);
}

#[test]
fn sigterm_lets_open_requests_finish() {
    let review = creation_review(&worker()).to_string();
    let response = in_time(|| {
        let serve = Serve::builder().arg("--shutdown-delay=0").start();
        let mut open = Connection::open(&serve);
        open.begin_and_wait(review.len());

        serve.process.signal(Signal::TERM);
        eventually("it takes no new connection", || {
            TcpStream::connect(("127.0.0.1", serve.port)).is_err()
        });
        open.send(&review);
        let answer = open.finish();
        assert_contains(&answer, "HTTP/1.1 200");
        assert!(serve.process.wait().success());
        assert!(!serve.process.log().contains("still open"), "an idle connection held up the end");
        let body = answer.split_once("\r\n\r\n").unwrap().1;
        body.parse::<Value>().unwrap()["response"].take()
    });
    assert_eq!(ray::slot(&patched(&worker(), &response)), (1, 2));
}
