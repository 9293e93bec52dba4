//! A policy's host call for a container image's config.

use serde_json::{Value, json};
use slicegate::oci::{ImageConfigs, Registries};
use slicegate_harness::runtime;

use crate::registry::Registry;
use crate::user::User;

const CAPABILITY: &str = "oci/v1/oci_manifest_config";

/// A module that makes one host call, and fails with the reply or the error as its message.
fn caller(operation: &str, image: &str, capabilities: &[&str]) -> Vec<u8> {
    let (operation_length, image_length) = (operation.len(), image.len() + 2);
    let module = wat::parse_str(format!(
        r#"(module
        (import "wapc" "__host_call"
          (func $call (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)))
        (import "wapc" "__host_response" (func $reply (param i32)))
        (import "wapc" "__host_response_len" (func $reply_length (result i32)))
        (import "wapc" "__host_error" (func $error (param i32)))
        (import "wapc" "__host_error_len" (func $error_length (result i32)))
        (import "wapc" "__guest_response" (func $answer (param i32 i32)))
        (import "wapc" "__guest_error" (func $fail (param i32 i32)))
        (memory (export "memory") 1)
        (data (i32.const 0) "{{\"valid\":true}}kubewardenoci{operation}")
        (data (i32.const 100) "\"{image}\"")
        (func (export "__guest_call") (param $name_length i32) (param i32) (result i32)
          ;; Only "validate" has 8 letters.
          (if (i32.ne (local.get $name_length) (i32.const 8))
            (then (call $answer (i32.const 0) (i32.const 14)) (return (i32.const 1))))
          (drop (call $call (i32.const 14) (i32.const 10) (i32.const 24) (i32.const 3)
            (i32.const 27) (i32.const {operation_length}) (i32.const 100) (i32.const {image_length})))
          (call $reply (i32.const 1000))
          (call $error (i32.const 1000))
          (call $fail (i32.const 1000) (i32.add (call $reply_length) (call $error_length)))
          (i32.const 0)))"#
    ));
    let rule =
        json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["*"]});
    let metadata = json!({"rules": [rule], "mutating": false, "hostCapabilities": capabilities});
    slicegate::engine::annotate(&module.unwrap(), metadata.as_object().unwrap().clone(), None)
        .unwrap()
}

fn message(user: &User, module: &[u8], flags: &[&str]) -> String {
    user.home.write("caller.wasm", module);
    user.home.write("pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: a}}");
    let run =
        [&["run", "-ojson", "--plain-http", "--policy=caller.wasm", "pod.yaml"], flags].concat();
    let message = user.entries(&run)[0]["message"].take();
    message.as_str().unwrap().strip_prefix("policy caller failed: ").unwrap().into()
}

#[test]
fn a_policy_reads_the_entrypoint_of_the_image_for_tpu_hosts() {
    let (registry, user) = (Registry::open(), User::new());
    registry.push_container_images();
    for tag in ["single", "multi"] {
        let image = format!("{}/app:{tag}", registry.host);
        let module = caller("v1/oci_manifest_config", &image, &[CAPABILITY]);
        let reply: Value = message(&user, &module, &["--image-lookups"]).parse().unwrap();
        assert_eq!(reply["config"]["config"]["Entrypoint"], json!(["/amd64"]));
        assert_eq!(reply["manifest"]["layers"][0]["size"], 5);
        assert!(reply["digest"].as_str().unwrap().starts_with("sha256:"));
    }
}

#[test]
fn a_lookup_needs_the_flag_and_the_capability() {
    let (registry, user) = (Registry::open(), User::new());
    let image = format!("{}/app:single", registry.host);
    for (operation, capabilities, flags, cause) in [
        ("v1/oci_manifest_config", &[CAPABILITY][..], &[][..], "--image-lookups"),
        ("v1/oci_manifest_config", &[], &["--image-lookups"], "hostCapabilities"),
        (
            "v2/verify",
            &["*"],
            &["--image-lookups"],
            "does not offer the host callback kubewarden/oci/v2/verify",
        ),
    ] {
        let message = message(&user, &caller(operation, &image, capabilities), flags);
        assert!(message.contains(cause), "{message}");
    }
    assert!(!registry.process.log().contains("/v2/"), "the registry was asked");
}

#[test]
fn successes_are_kept_and_failures_are_not() {
    let registry = Registry::open();
    let images = ImageConfigs::new(Registries { plain_http: true, ..Registries::default() });
    let image = format!("{}/app:single", registry.host);
    let get = || runtime().block_on(images.get(&image));
    assert!(get().unwrap_err().contains("the registry has no tag \"single\" in app"));
    registry.push_container_images();
    let reply = get().unwrap();
    drop(registry);
    assert_eq!(get().unwrap(), reply);
}

#[test]
fn katib_sidecar_wraps_the_entrypoint_that_the_registry_gives() {
    let (registry, user) = (Registry::open(), User::new());
    registry.push_container_images();
    let example = include_str!("../../../examples/katib-trial.yaml");
    let (trial, _) = example.rsplit_once("image: ").unwrap();
    user.home.write("trial.yaml", format!("{trial}image: {}/app:multi\n", registry.host));
    user.home.write("settings.yaml", "katib-sidecar: {imageLookup: true}");
    let run = "run -ojson --plain-http --image-lookups --settings=settings.yaml trial.yaml";
    let run: Vec<_> = run.split(' ').collect();
    let pod = user.entries(&run)[4].take();
    assert_eq!(pod["object"]["spec"]["containers"][0]["args"][0], "/amd64", "{pod}");
}
