//! Where a collector's image and options come from.

use serde_json::json;
use wasm_tests::Subject;

use crate::lab::{COLLECTOR_IMAGE, Lab, sidecar, sidecar_args};

fn with_entries(entries: &str) -> Lab {
    let mut lab = Lab::new();
    lab.config = Some(format!("runtime:\n  metricsCollectors:\n{entries}"));
    lab
}

#[test]
fn the_last_entry_of_a_kind_wins() {
    let pod = with_entries(
        "  - &first {kind: StdOut, image: old, imagePullPolicy: Always}\n  \
         - <<: *first\n    image: new # a comment\n    waitAllProcesses: no\n  \
         - {kind: File, image: other}\n",
    )
    .injected();
    assert_eq!(sidecar(&pod)["image"], "new");
    assert_eq!(sidecar(&pod)["imagePullPolicy"], "Always");
    assert!(sidecar_args(&pod).ends_with("-w false"), "{pod}");
}

#[test]
fn a_merge_or_a_repeated_key_overrides_what_stands_above_it_as_in_kubectl() {
    for last in ["<<: {image: last}", "image: last"] {
        let pod = with_entries(&format!("  - kind: StdOut\n    image: first\n    {last}\n"));
        assert_eq!(sidecar(&pod.injected())["image"], "last");
    }
}

#[test]
fn aliases_that_grow_without_bound_are_named() {
    let mut lab = Lab::new();
    let levels = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    lab.config = Some(format!("a0: &a0 [text]\n{}", levels.collect::<String>()));
    lab.assert_denied("Aliases expand the file past the limit");
}

#[test]
fn zero_takes_the_default_and_a_negative_amount_removes_it() {
    let pod = with_entries(
        "  - kind: StdOut\n    image: c\n    imagePullPolicy: Sometimes\n    resources:\n      \
         requests: {cpu: 0, memory: 64Mi, ephemeral-storage: -1}\n      \
         limits: {cpu: 1.5, ephemeral-storage: '-1', example.com/disk: 2}\n",
    )
    .injected();
    assert_eq!(sidecar(&pod)["imagePullPolicy"], "IfNotPresent");
    assert_eq!(
        sidecar(&pod)["resources"],
        json!({
            "requests": {"cpu": "50m", "memory": "64Mi"},
            "limits": {"cpu": "1.5", "memory": "100Mi", "example.com/disk": "2"},
        })
    );
}

#[test]
fn a_faulty_config_map_is_named_with_its_fault() {
    let cases = [
        (
            "  - {kind: File, image: c}",
            r#"kind "StdOut" has no entry in runtime.metricsCollectors"#,
        ),
        ("  - {kind: StdOut, image: ' '}", "runtime.metricsCollectors[0].image is not set"),
        ("  - {kind: StdOut, image: [c]}", "image is a list, but must be a string"),
        ("  - kind: StdOut: c", "is not valid YAML: "),
        (
            "  - {kind: StdOut, image: c, resources: {limits: {cpu: lots}}}",
            r#"resources.limits.cpu is "lots", which is not a quantity"#,
        ),
        (
            "  - {kind: StdOut, image: c, resources: {requests: {memory: 1Gi}}}",
            r#"resources.requests.memory is "1Gi", above the limit of "100Mi""#,
        ),
    ];
    for (entries, fault) in cases {
        let lab = with_entries(entries);
        lab.assert_denied(fault);
        lab.assert_denied("ConfigMap kubeflow/katib-config");
    }
}

#[test]
fn a_config_that_is_one_long_scalar_is_named() {
    let mut lab = Lab::new();
    lab.config = Some("runtime:\u{a0}metricsCollectors".into());
    lab.assert_denied(r#"data["katib-config.yaml"] holds no YAML map"#);
}

#[test]
fn katib_namespace_moves_the_config_map_and_the_database() {
    let mut lab = Lab::new();
    lab.settings = json!({"katibNamespace": "ml"});
    lab.assert_denied("ConfigMap ml/katib-config is not found. Set katibNamespace");
    lab.katib_namespace = "ml".into();
    assert!(sidecar_args(&lab.injected()).contains("-s-db katib-db-manager.ml:6789 "));
}

#[test]
fn collectors_in_the_settings_replace_the_read() {
    let mut lab = Lab::new();
    lab.unreadable = Some("ConfigMap");
    lab.settings = json!({"collectors": [{"kind": "StdOut", "image": "mine"}]});
    assert_eq!(sidecar(&lab.injected())["image"], "mine");
    lab.collecting("File", "/out/m")
        .assert_denied(r#""File" has no entry in the setting collectors"#);
}

#[test]
fn the_security_context_is_the_primary_containers_when_asked_for() {
    let mut lab = Lab::new();
    lab.pod["spec"]["containers"][0]["securityContext"] = json!({"runAsUser": 1000});
    let first = json!({"name": "proxy", "image": "p", "securityContext": {"privileged": true}});
    lab.pod["spec"]["containers"].as_array_mut().unwrap().insert(0, first);
    assert_eq!(sidecar(&lab.injected())["securityContext"], json!(null));

    *lab.config.as_mut().unwrap() += "init:\n  controller:\n    injectSecurityContext: true\n";
    assert_eq!(sidecar(&lab.injected())["securityContext"], json!({"runAsUser": 1000}));

    lab.settings = json!({"injectSecurityContext": false});
    assert_eq!(sidecar(&lab.injected())["securityContext"], json!(null));
}

#[test]
fn a_config_map_saved_on_windows_is_read() {
    let mut lab = Lab::new();
    lab.config = lab.config.map(|text| format!("\u{feff}---\n{text}").replace('\n', "\r\n"));
    assert_eq!(sidecar(&lab.injected())["image"], COLLECTOR_IMAGE);
}

#[test]
fn bad_settings_are_refused_at_the_start() {
    let cases = [
        (json!({"collector": []}), "unknown field `collector`"),
        (json!({"wrapping": "quote"}), "expected `argv` or `join`"),
        (json!({"katibNamespace": "Kube Flow"}), "is not a namespace name"),
        (json!({"dbManagerAddress": "db"}), "must be host:port"),
        (json!({"collectors": [{"kind": "File", "image": ""}]}), "collectors[0].image is blank"),
        (
            json!({"collectors": [{"kind": "File", "image": "c", "resources": {"limits": 1}}]}),
            "collectors[0].resources.limits is not a map",
        ),
        (json!({"imageCommands": {"fit": {}}}), "has neither entrypoint nor cmd"),
    ];
    for (settings, expected) in cases {
        let fault = Subject::new("katib-sidecar").settings(settings).settings_error();
        assert!(fault.contains(expected), "{fault}");
    }
}
