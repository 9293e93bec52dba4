//! A module that misbehaves gives a denial that names the cause, and harms nothing else.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use serde_json::{Value, json};
use slicegate::admission::{AdmissionRequest, Chain, Mode, Outcome, Policy, PolicyOptions, Stage};
use slicegate::context::FileContext;
use slicegate::engine::{HostCall, HostCalls, TIME_LIMIT};
use slicegate_harness::{eventually, runtime};
use wasm_tests::{engine, untimed};

use crate::fixtures::*;
use crate::guests::Guest;

fn request() -> AdmissionRequest {
    AdmissionRequest::create(&json!({"apiVersion": "v1", "kind": "Pod", "a": 1}), "ml").unwrap()
}

fn admit(policies: Vec<Policy>) -> Outcome {
    untimed(Chain::new(policies).admit(&request(), Stage::All))
}

#[track_caller]
fn assert_fault(guest: Guest, cause: &str) {
    assert_failed(&admit(vec![guest.plain_policy()]), cause);
}

#[track_caller]
fn assert_failed(outcome: &Outcome, cause: &str) {
    let response = &json!(outcome.review(&request()))["response"];
    assert_eq!((&response["allowed"], &response["status"]["code"]), (&json!(false), &json!(500)));
    let message = response["status"]["message"].as_str().unwrap();
    assert!(message.starts_with(&format!("policy guest {cause}")), "{message}");
    assert!(admit(vec![Guest::default().plain_policy()]).allowed(), "the next call works");
}

fn running(body: &str) -> Guest<'_> {
    Guest { body, ..Guest::default() }
}

fn replying(reply: &str) -> Guest<'_> {
    Guest { reply, ..Guest::default() }
}

#[test]
fn a_trap_is_named() {
    assert_fault(
        running("unreachable"),
        "crashed: wasm trap: wasm `unreachable` instruction executed",
    );
    assert_fault(running("(call $recurse)"), "crashed: wasm trap: call stack exhausted");
    assert_fault(
        running("(drop (i32.load (i32.const -4)))"),
        "crashed: wasm trap: out of bounds memory access",
    );
}

#[test]
fn an_endless_loop_is_stopped() {
    let chain = Chain::new(vec![running("(loop (br 0))").plain_policy()]);
    let outcome = runtime().block_on(chain.admit(&request(), Stage::All));
    assert_failed(&outcome, "passed its time limit of 2 s");
}

#[test]
fn the_turns_of_other_requests_do_not_count_against_the_time_limit() {
    let count_to_a_hundred_million =
        "(loop (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
        (br_if 0 (i32.lt_u (global.get $calls) (i32.const 100000000))))";
    let (policy, request) = (running(count_to_a_hundred_million).plain_policy(), request());
    eventually("it is admitted after a long wait", || {
        // This takes the thread as soon as the module gives way.
        let other = async { std::thread::sleep(TIME_LIMIT) };
        let (verdict, ()) =
            runtime().block_on(futures::future::join(policy.evaluate(&request), other));
        verdict.denial.is_none() && verdict.elapsed > TIME_LIMIT
    });
}

/// Holds the thread, but not the CPU, as a busy machine does. Then it answers after a short wait.
struct Stalls(Duration);

impl HostCalls for Stalls {
    fn answer<'a>(&'a self, _: &'a HostCall) -> BoxFuture<'a, Result<Vec<u8>, String>> {
        Box::pin(async {
            std::thread::sleep(self.0);
            tokio::task::yield_now().await;
            Ok(Vec::new())
        })
    }
}

#[test]
fn time_off_the_cpu_does_not_count_against_the_time_limit() {
    let call_twenty_times = format!(
        "(loop (drop (call $call {}))
            (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
            (br_if 0 (i32.lt_u (global.get $calls) (i32.const 20))))",
        "(i32.const 0) ".repeat(8)
    );
    let module = engine().load(&running(&call_twenty_times).wasm()).unwrap();
    let call = module.call("validate", Vec::new(), Arc::new(Stalls(TIME_LIMIT / 15)));
    assert_eq!(runtime().block_on(call), Ok(br#"{"accepted":true}"#.into()));
}

#[test]
fn a_memory_hog_is_stopped_at_the_limit_and_not_before() {
    let grow_to = |pages: u32| format!("(drop (memory.grow (i32.const {})))", pages - 2);
    assert_fault(running(&grow_to(4097)), "passed its memory limit of 256 MiB");
    assert!(admit(vec![running(&grow_to(4096)).plain_policy()]).allowed());
}

#[test]
fn a_bad_pointer_is_named() {
    let cause = "gave the host a bad pointer: ";
    assert_fault(
        running("(call $respond (i32.const 131070) (i32.const 3))"),
        &format!("{cause}3 bytes at 131070"),
    );
    assert_fault(
        running("(call $respond (i32.const -1) (i32.const -1))"),
        &format!("{cause}4294967295 bytes"),
    );
    assert_fault(running("(call $request (i32.const 0) (i32.const 131071))"), cause);
}

#[test]
fn a_wrong_reply_is_named() {
    let fails = "(call $fail (i32.const 4096) (i32.const 4)) (return (i32.const 0))";
    assert_fault(Guest { data: "oops", ..running(fails) }, "failed: oops");
    assert_fault(running("(return (i32.const 1))"), "failed: it set no reply");
    assert_fault(replying("yes"), "failed: its reply cannot be read: expected value");
    assert_fault(
        replying(r#"{"accepted":true,"mutated_object":7}"#),
        "failed: its change is neither",
    );
    let validator = Guest::default().metadata.with("/mutating", false);
    let mutates = replying(r#"{"accepted":true,"mutated_object":{}}"#);
    assert_fault(
        Guest { metadata: validator, ..mutates },
        "failed: it changed the object, but its metadata",
    );
}

#[test]
fn nothing_is_left_from_the_call_before() {
    let body = "(if (i32.or (global.get $calls) (i32.load (i32.const 70000))) (then unreachable))
                (if (i32.ne (memory.grow (i32.const 1)) (i32.const 2)) (then unreachable))
                (if (i32.load (i32.const 140000)) (then unreachable))
                (global.set $calls (i32.const 1))
                (i32.store (i32.const 70000) (i32.const 1))
                (i32.store (i32.const 140000) (i32.const 1))";
    let policy = running(body).plain_policy();
    for _ in 0..40 {
        assert_eq!(admit(vec![policy.clone()]).message(), None);
    }
}

fn patching(operation: &Value, mode: Mode) -> Policy {
    let reply = json!({"accepted": true, "patch": [operation]}).to_string();
    replying(&reply)
        .policy(PolicyOptions { mode, ..PolicyOptions::default() }, FileContext::default())
}

#[test]
fn each_mutator_sees_the_one_before_and_their_patches_join() {
    let first = patching(&json!({"op": "add", "path": "/b", "value": {}}), Mode::Protect);
    let second = patching(&json!({"op": "add", "path": "/b/c", "value": 2}), Mode::Protect);
    let outcome = admit(vec![first.clone(), second.clone(), Guest::default().plain_policy()]);
    assert_eq!(outcome.object(&request()).unwrap()["b"], json!({"c": 2}));
    assert!(admit(vec![second, first]).message().unwrap().contains("its patch does not apply"));
}

#[test]
fn monitor_mode_only_warns() {
    let monitor = PolicyOptions { mode: Mode::Monitor, ..PolicyOptions::default() };
    let denies =
        replying(r#"{"accepted":false,"message":"no"}"#).policy(monitor, FileContext::default());
    let outcome =
        admit(vec![denies, patching(&json!({"op": "remove", "path": "/a"}), Mode::Monitor)]);
    assert!(outcome.allowed() && outcome.patch().is_none());
    assert_eq!(
        outcome.warnings(),
        [
            "policy guest (monitor mode) would deny: no",
            "policy guest (monitor mode) would change this object"
        ]
    );
}
