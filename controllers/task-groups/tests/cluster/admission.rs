//! `kubectl apply` through the built policy in `slicegate serve`, set up as the chart sets it up.

use std::path::Path;

use serde_json::{Value, json};
use slicegate_harness::{
    Authority, Registration, Scratch, Serve, eventually, is_too_slow, render_chart, repository,
};

use crate::support::*;

/// The policy is in force until this is dropped.
struct Policy(Option<Registration<'static>>, Serve);

impl Policy {
    fn start(stage: &Stage) -> Self {
        let policies = json!({
            "tpu-pod": {"enabled": false},
            "ray-topology": {"enabled": false},
            "task-group": {"enabled": true, "settings": {"mode": "gates"}},
        });
        let chart = render_chart(RELEASE, &json!({"policies": policies}));
        let find = |kind: &str| chart.iter().find(|object| object["kind"] == kind).unwrap().clone();
        let config = find("ConfigMap")["data"]["config.yaml"].take();
        let serve = Serve::builder()
            .config(config.as_str().unwrap())
            .kubeconfig(stage.credentials())
            .start();
        let mut configuration = find("MutatingWebhookConfiguration");
        let webhook = &mut configuration["webhooks"][0];
        let url = serve.url(webhook["clientConfig"]["service"]["path"].as_str().unwrap());
        webhook["clientConfig"] = json!({"url": url, "caBundle": Authority::shared().bundle()});
        webhook["timeoutSeconds"] = json!(30);
        Self(Some(stage.cluster.register_configuration(&configuration)), serve)
    }
}

impl Drop for Policy {
    fn drop(&mut self) {
        self.0.take().unwrap().remove();
    }
}

/// Whether it succeeded, and its standard error. A stall that passes the policy's time limit is
/// no answer.
fn apply_file(stage: &Stage, file: &Path) -> (bool, String) {
    eventually("the policy answers in time", || {
        let output = stage.cluster.kubectl().args(["apply", "-f"]).arg(file).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr).into_owned();
        if is_too_slow(&errors) { Err(errors) } else { Ok((output.status.success(), errors)) }
    })
}

fn apply(stage: &Stage, object: &Value) -> (bool, String) {
    apply_file(stage, &Scratch::new().write("object.json", object.to_string()))
}

#[test]
fn kubectl_apply_gets_the_reason_the_defaults_and_the_gate() {
    let stage = Stage::new();
    let policy = Policy::start(&stage);
    let _controller = stage.controller(&["--mode=gates"]);
    let mut group = stage.two_parties();
    group["spec"]["minReservedMembers"] = json!(3);
    let (applied, errors) = apply(&stage, &group);
    let reason = "spec.minReservedMembers is 3, but the group has only 2 parties. Set it to 2";
    assert!(!applied && errors.contains(reason), "{errors}");

    group["spec"].as_object_mut().unwrap().remove("minReservedMembers");
    group["spec"]["parties"][1]["minReservedPods"] = json!(5);
    let (applied, errors) = apply(&stage, &group);
    assert!(applied && errors.contains("spec.parties[1].minReservedPods is 5"), "{errors}");
    let spec = stage.wait_for_phase("Creating")["spec"].take();
    let filled = [
        "minReservedMembers",
        "lifecycleSeconds",
        "retryIntervalSeconds",
        "resourceReservedSeconds",
    ];
    assert_eq!(filled.map(|field| &spec[field]), [2, 300, 30, 30]);
    assert!(apply(&stage, &group).0);
    assert_eq!(stage.group()["spec"], spec);

    for (domain, name) in [(&stage.north, "n0"), (&stage.south, "s0"), (&stage.south, "s1")] {
        let mut pod = pod(domain, name);
        pod["metadata"]["annotations"] = json!({key("task-resource-group"): "g"});
        let created =
            eventually("the policy answers in time", || match stage.cluster.try_create(&pod) {
                Err(error) if is_too_slow(&error.message) => Err(error),
                answer => Ok(answer.unwrap()),
            });
        assert!(is_gated(&created));
    }
    stage.wait_for_end("Reserved");
    assert!(!stage.pods().iter().any(is_gated));
    assert_eq!(spec["parties"][0]["taskResourceName"], name(&stage.resource(&stage.north)));

    // An outage of the webhook stops neither other pods nor edits of a group's metadata.
    policy.1.process.kill();
    assert!(!is_gated(&stage.cluster.create(&pod(&stage.north, "unrelated"))));
    stage.groups().patch("g", &json!({"metadata": {"labels": {"edited": "yes"}}}));
}

#[test]
fn the_example_in_the_docs_starts_together() {
    let stage = Stage::new();
    let _controller = stage.controller(&["--mode=gates"]);
    let example = repository().join("controllers/task-groups/example");
    let apply = |file| assert_eq!(apply_file(&stage, &example.join(file)), (true, String::new()));
    let wait = |condition: &str| {
        let arguments = ["wait", "trg/joint-training", "--timeout=120s", condition];
        slicegate_harness::run(stage.cluster.kubectl().args(arguments));
    };
    let gates = || {
        ["bank", "shop"]
            .map(|domain| stage.cluster.pods(domain).get("trainer").map(|pod| is_gated(&pod)))
    };
    apply("group.yaml");
    apply("bank.yaml");
    wait("--for=condition=TaskResourcesCreated=False");
    assert_eq!(gates(), [Some(true), None]);
    apply("shop.yaml");
    wait("--for=condition=TaskResourcesScheduled");
    assert_eq!(gates(), [Some(false); 2]);
}
