//! Kubewarden's Kubernetes callbacks, answered from files where they can be.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};
use slicegate::admission::{AdmissionRequest, Policy, PolicyOptions};
use slicegate::context::{ClusterContext, FileContext, connect};
use slicegate_harness::{Scratch, eventually, runtime};
use wasm_tests::{engine, untimed};

use crate::fixtures::*;
use crate::guests::Guest;

const PREFIX: &str = r#"{"accepted":true,"mutated_object":"#;

fn pod(namespace: &str, name: &str, phase: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"namespace": namespace, "name": name, "labels": {"app": name}, "managedFields": [{}]},
        "spec": {"containers": [{"name": "c", "image": "i"}]},
        "status": {"phase": phase},
    })
}

/// Makes one host call from a module, which hands the reply back as its mutated object.
fn call(operation: &str, payload: Value) -> Result<Value, String> {
    let payload = json!({"api_version": "v1", "kind": "Pod"})
        .as_object()
        .unwrap()
        .clone()
        .into_iter()
        .chain(payload.as_object().unwrap().clone())
        .collect::<Value>()
        .to_string();
    let data = format!("kubewardenkubernetes{operation}{payload}");
    let (operation, payload, end) = (operation.len(), payload.len(), 8192 + PREFIX.len());
    let body = format!(
        "(if (i32.eqz (call $call (i32.const 4096) (i32.const 10) (i32.const 4106) (i32.const 10)
                 (i32.const 4116) (i32.const {operation}) (i32.const {payload_at}) (i32.const {payload})))
           (then (call $error (i32.const 8192))
                 (call $fail (i32.const 8192) (call $error_length))
                 (return (i32.const 0))))
         (memory.copy (i32.const 8192) (i32.const 64) (i32.const {prefix}))
         (call $reply (i32.const {end}))
         (i32.store8 (i32.add (i32.const {end}) (call $reply_length)) (i32.const 125))
         (call $respond (i32.const 8192) (i32.add (i32.const {prefix}) (i32.add (call $reply_length) (i32.const 1))))
         (return (i32.const 1))",
        payload_at = 4116 + operation,
        prefix = PREFIX.len(),
    );
    let files = FileContext::default();
    for pod in [pod("ml", "a", "Running"), pod("ml", "b", "Pending"), pod("web", "c", "Running")] {
        files.insert(pod, "default");
    }
    let guest = Guest { body: &body, reply: PREFIX, data: &data, ..Guest::default() };
    let request = AdmissionRequest::create(&job(), "ml").unwrap();
    let verdict = untimed(guest.policy(PolicyOptions::default(), files).evaluate(&request));
    match &verdict.denial {
        Some(message) => Err(message.strip_prefix("policy guest failed: ").unwrap().into()),
        None => {
            Ok(slicegate::admission::Outcome { verdicts: vec![verdict] }.object(&request).unwrap())
        }
    }
}

fn names(list: Result<Value, String>) -> Vec<String> {
    let items = list.unwrap()["items"].as_array().unwrap().clone();
    items.iter().map(|item| item["metadata"]["name"].as_str().unwrap().into()).collect()
}

#[test]
fn lists_follow_the_namespace_and_both_selectors() {
    assert_eq!(names(call("list_resources_by_namespace", json!({"namespace": "ml"}))), ["a", "b"]);
    assert_eq!(
        names(call("list_resources_all", json!({"label_selector": "app notin (a)"}))),
        ["b", "c"]
    );
    assert_eq!(
        names(call("list_resources_all", json!({"field_selector": "status.phase=Running"}))),
        ["a", "c"]
    );
}

#[test]
fn masks_prune_and_only_an_uncached_list_is_marked() {
    let query = json!({"label_selector": "app=a", "field_masks": ["spec.containers.name"]});
    let item = pod("ml", "a", "").without("/status").without("/spec/containers/0/image");
    let expected = json!({"apiVersion": "v1", "kind": "PodList", "metadata": {}, "items": [item.clone().without("/metadata/managedFields")]});
    assert_eq!(call("list_resources_all", query.clone()).unwrap(), expected);
    assert_eq!(
        call("list_resources_all", query.clone().with("/disable_cache", true)).unwrap()["uncached"],
        true
    );
    assert_eq!(
        call("get_resource", query.with("/name", "a").with("/namespace", "ml")).unwrap(),
        item
    );
}

#[test]
fn errors_are_worded_as_in_kubewarden() {
    let error = |operation, payload| call(operation, payload).unwrap_err();
    assert_eq!(
        error("get_resource", json!({"name": "c", "namespace": "ml"})),
        "Callback evaluation failure: Cannot find v1/Pod named 'c' inside of namespace 'Some(\"ml\")'"
    );
    assert_eq!(
        error("list_resources_all", json!({"kind": "Secret"})),
        "Policy has not been granted access to Kubernetes v1/Secret resources. The violation has been reported."
    );
    assert!(
        error("list_resources_all", json!({"label_selector": "a in"}))
            .contains("\"a in\" is not valid in a label selector")
    );
    assert!(error("get_resource", json!({})).contains("missing field `name`"));
    assert!(
        error("delete_resource", json!({}))
            .contains("does not offer the host callback kubewarden/kubernetes/delete_resource")
    );
}

#[test]
fn can_i_is_cached_by_its_question_unless_the_module_says_not_to() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let listener = runtime().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let counter = axum::Router::new().fallback(async |_: String| {
        ASKED.fetch_add(1, Relaxed);
        r#"{"status": {"allowed": true}}"#
    });
    runtime().spawn(axum::serve(listener, counter).into_future());
    let files = Scratch::new();
    let kubeconfig = json!({
        "clusters": [{"name": "a", "cluster": {"server": url}}],
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "current-context": "a",
    });
    let client =
        runtime().block_on(connect(Some(&files.write("kubeconfig", kubeconfig.to_string()))));
    let cluster = Arc::new(ClusterContext::direct(client.unwrap()));

    let reaches_the_cluster = |user: &str, disable_cache: bool| {
        let review =
            json!({"user": user, "resource_attributes": {"verb": "get", "resource": "pods"}});
        let payload =
            json!({"subject_access_review": review, "disable_cache": disable_cache}).to_string();
        let body = format!(
            "(if (i32.eqz (call $call (i32.const 4096) (i32.const 10) (i32.const 4106) (i32.const 10)
                 (i32.const 4116) (i32.const 5) (i32.const 4121) (i32.const {}))) (then unreachable))",
            payload.len()
        );
        let data = format!("kubewardenkubernetescan_i{payload}");
        let module = engine().load(&Guest { body: &body, data: &data, ..Guest::default() }.wasm());
        let host_capabilities = (!user.is_empty()).then(|| vec!["kubernetes/*".into()]);
        let policy = untimed(Policy::new(
            "guest",
            module.unwrap(),
            PolicyOptions { host_capabilities, ..PolicyOptions::default() },
            cluster.clone(),
        ));
        let (request, before) =
            (AdmissionRequest::create(&job(), "ml").unwrap(), ASKED.load(Relaxed));
        let verdict = runtime().block_on(policy.unwrap().evaluate(&request));
        verdict.denial.is_none().then(|| ASKED.load(Relaxed) > before)
    };
    let without_the_capability = reaches_the_cluster("", true);
    assert_eq!((without_the_capability, ASKED.load(Relaxed)), (None, 0));
    // A stall can outlast the cache, so each try has new users.
    let mut tries = 0;
    eventually("only the repeated question is spared", || {
        tries += 1;
        let [a, b] = ["a", "b"].map(|name| format!("{name}{tries}"));
        let asked = [(&a, false), (&a, false), (&a, true), (&b, false)];
        asked.map(|(user, disable_cache)| reaches_the_cluster(user, disable_cache))
            == [true, false, true, true].map(Some)
    });
}
