//! A policy's host calls that go to the network.

use serde_json::json;
use slicegate::context::{Lookups, Query};
use slicegate::oci::{Registries, RegistryAccess};
use slicegate_harness::runtime;

use crate::caller::{ask, caller, message};
use crate::registry::Registry;
use crate::user::User;

#[test]
fn a_policy_reads_the_entrypoint_of_the_image_for_tpu_hosts() {
    let (registry, user) = (Registry::open(), User::new());
    registry.push_container_images();
    for tag in ["single", "multi"] {
        let image = format!("{}/app:{tag}", registry.host);
        let reply = ask(&user, "oci/v1/oci_manifest_config", &json!(image)).unwrap();
        assert_eq!(reply["config"]["config"]["Entrypoint"], json!(["/amd64"]));
        assert_eq!(reply["manifest"]["layers"][0]["size"], 5);
        assert!(reply["digest"].as_str().unwrap().starts_with("sha256:"));
    }
}

#[test]
fn a_policy_reads_a_manifest_or_an_index_and_its_digest() {
    let (registry, user) = (Registry::open(), User::new());
    registry.push_container_images();
    let ask = |call, tag| ask(&user, call, &json!(format!("{}/app:{tag}", registry.host))).unwrap();
    assert_eq!(ask("oci/v1/oci_manifest", "single")["layers"][0]["size"], 5);
    let index = ask("oci/v1/oci_manifest", "multi");
    assert_eq!(index["manifests"][1]["digest"], ask("oci/v1/manifest_digest", "single")["digest"]);
    let digest = crate::registry::digest(index.to_string().as_bytes());
    assert_eq!(ask("oci/v1/manifest_digest", "multi"), json!({"digest": digest}));
}

#[test]
fn a_policy_resolves_a_name() {
    let reply = ask(&User::new(), "net/v1/dns_lookup_host", &json!("localhost")).unwrap();
    assert_eq!(reply["ips"][0], "127.0.0.1");
}

#[test]
fn each_lookup_needs_its_own_flag_and_the_capability() {
    let (registry, user) = (Registry::open(), User::new());
    let image = json!(format!("{}/app:single", registry.host));
    let (images, dns) = ("--image-lookups", "--dns-lookups");
    for (call, payload, flag, other_flag) in [
        ("oci/v1/manifest_digest", &image, images, dns),
        ("oci/v1/oci_manifest", &image, images, dns),
        ("oci/v1/oci_manifest_config", &image, images, dns),
        ("oci/v1/verify", &image, images, dns),
        ("oci/v2/verify", &image, images, dns),
        ("net/v1/dns_lookup_host", &json!("localhost"), dns, images),
    ] {
        let said = message(&user, &caller(call, payload, &["*"]), &[other_flag]);
        assert!(said.contains(&format!("Start slicegate with {flag}")), "{said}");
        let said = message(&user, &caller(call, payload, &[]), &[flag]);
        assert!(said.contains("Add it to hostCapabilities"), "{said}");
    }
    assert!(!registry.process.log().contains("/v2/"), "the registry was asked");
}

#[test]
fn successes_are_kept_and_failures_are_not() {
    let registry = Registry::open();
    let registries = Registries { plain_http: true, ..Registries::default() };
    let lookups = Lookups::new(RegistryAccess { registries, ..RegistryAccess::default() });
    let image = format!("{}/app:single", registry.host);
    let get = || runtime().block_on(lookups.get(Query::ManifestAndConfig(image.clone())));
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
