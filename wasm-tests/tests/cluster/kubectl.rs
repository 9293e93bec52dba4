//! What a user sees in the terminal.

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{Scratch, Serve, Webhook, output_in_time};

use crate::support::*;

/// Whether `kubectl apply` succeeded, and what it wrote to standard error.
fn apply(object: &Value) -> (bool, String) {
    let scratch = Scratch::new();
    let file = scratch.write("ray.json", object.to_string());
    let output = output_in_time(|| cluster().kubectl().args(["apply", "-f"]).arg(&file).output());
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn denials_and_warnings_reach_the_terminal() {
    let cluster = cluster();
    let group = Group::new(&cluster.namespace("kubectl"), 4);
    let serve = Serve::builder().config("policies: [{name: ray-topology}]").start();
    let webhook = Webhook::validating(&serve.url("/validate")).namespace(&group.namespace);
    cluster.register(webhook.rule(&["CREATE", "UPDATE"], "ray.io", &["*"]));

    let specs = ["spec", "spec.rayClusterSpec", "spec.rayClusterConfig"];
    for (kind, spec) in ray::KINDS.into_iter().zip(specs) {
        let with = |field: &str, value: Value| {
            let mut object = group.resource(kind, 1);
            let pointer = format!("/{}/workerGroupSpecs/0/{field}", spec.replace('.', "/"));
            *object.pointer_mut(&pointer).unwrap() = value;
            object
        };
        let assert_denied = || {
            let (applied, errors) = apply(&with("numOfHosts", json!(2)));
            assert!(!applied, "{errors}");
            let finding =
                format!("{spec}.workerGroupSpecs[0].numOfHosts is 2, but group \"tpu\" needs 4");
            assert!(errors.contains(&finding) && errors.contains("Set numOfHosts: 4"), "{errors}");
            let phrase = "Number of workers in worker group not equal to specified topology";
            assert!(errors.contains(phrase), "{errors}");
        };
        assert_denied();
        assert_eq!(cluster.objects("ray.io/v1", kind, &group.namespace).get("ray"), None);

        let accelerator = "template/spec/nodeSelector/cloud.google.com~1gke-tpu-accelerator";
        let (applied, errors) = apply(&with(accelerator, json!("tpu-v99-slice")));
        assert!(applied, "{errors}");
        assert!(errors.starts_with("Warning: ") && errors.contains("tpu-v99-slice"), "{errors}");

        assert_eq!(apply(&group.resource(kind, 1)), (true, String::new()));
        assert_denied();
    }
}
