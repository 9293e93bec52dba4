use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::*;
use crate::fixtures::{settings, try_settings};

#[test]
fn the_defaults_are_those_of_the_tpu_provisioner() {
    let settings = settings(&[("GCP_NODE_TAGS", ""), ("CONCURRENCY", " ")]);
    assert_eq!(settings.provider, ProviderKind::Gke);
    assert_eq!(settings.node_min_lifespan, Duration::from_secs(10));
    assert_eq!(settings.deletion_delay, Duration::from_secs(30));
    assert_eq!((settings.concurrency, settings.node.max_pods), (3, 15));
    assert!(settings.node.secure_boot && !settings.node.image_streaming);
    assert_eq!((settings.suspended_ttl, settings.max_pools), (None, None));
}

#[test]
fn case_spaces_and_trailing_commas_are_forgiven() {
    let settings = settings(&[
        ("PROVIDER", "Mock"),
        ("DRY_RUN", "True\r\n"),
        ("GCP_NODE_TAGS", " a, b,"),
        ("GCP_NODE_ADDITIONAL_NETWORKS", "vpc-1 : sub-1,\nvpc-2:sub-2"),
    ]);
    assert!(settings.provider == ProviderKind::Mock && settings.dry_run);
    assert_eq!(settings.node.tags, ["a", "b"]);
    let networks: Vec<_> = settings.node.networks.iter().map(ToString::to_string).collect();
    assert_eq!(networks, ["vpc-1:sub-1", "vpc-2:sub-2"]);
}

#[test]
fn each_bad_value_is_named_with_its_variable() {
    for (name, value, why) in [
        ("PROVIDER", "aws", "gke or mock"),
        ("GCP_PROJECT_ID", "projects/p", "bare name"),
        ("GCP_CLUSTER", "..", "bare name"),
        ("GCP_ZONE", "US-East5-b", "lowercase"),
        ("GKE_ENDPOINT", "localhost:80", "a URL"),
        ("GKE_CREDENTIALS", "none", "default or anonymous"),
        ("GCP_NODE_TAGS", "a b", "one word"),
        ("GCP_NODE_SERVICE_ACCOUNT", "\"a@b\"", "quotes"),
        ("GCP_POD_TO_NODE_LABELS", "a=b", "not a valid"),
        ("GCP_POD_TO_NODE_LABELS", "google.com/nodepool-manager", "set by the provisioner"),
        ("GCP_NODE_ADDITIONAL_NETWORKS", "vpc", "network:subnetwork"),
        ("GCP_NODE_ADDITIONAL_NETWORKS", "a:b;c:d", "network:subnetwork"),
        ("GCP_NODE_SECURE_BOOT", "yes", "true or false"),
        ("NODE_MIN_LIFESPAN", "0", "above zero"),
        ("NODEPOOL_DELETION_DELAY", "30", "with a unit"),
        ("SUSPENDED_JOBSET_TTL", "-1h", "with a unit"),
        ("CONCURRENCY", "0", "from 1"),
        ("POD_NAMESPACE", "a/b", "a namespace"),
        ("SLICE_RECREATE_CONDITIONS", "FAILED:'open", "Reason:'part of the message'"),
        ("MAX_NODE_POOLS", "0", "from 1"),
        ("GKE_MAX_PODS_PER_NODE", "7", "from 8"),
    ] {
        let error = try_settings(&[(name, value)]).unwrap_err().to_string();
        assert!(error.contains(&format!("{name} is {value:?}")) && error.contains(why), "{error}");
    }
}

#[test]
fn settings_that_contradict_each_other_are_named_together() {
    let error = try_settings(&[
        ("GCP_NODE_SECONDARY_DISK", "global/images/cache"),
        ("ENABLE_IMAGE_STREAMING", "false"),
        ("BACKOFF_BASE_DELAY", "10m"),
        ("GKE_CREDENTIALS", "default"),
    ]);
    let error = error.unwrap_err().to_string();
    for fault in ["needs image streaming", "must not exceed BACKOFF_MAX_DELAY", "plain HTTP"] {
        assert!(error.contains(fault), "{error}");
    }
    let error = try_settings(&[("GCP_ZONE", "")]).unwrap_err().to_string();
    assert!(error.contains("anonymous needs"), "{error}");
}

#[test]
fn a_value_that_is_not_text_is_not_read_as_unset() {
    let lookup = |name: &str| (name == "DRY_RUN").then(|| OsString::from_vec(vec![0xff]));
    assert!(ProvisionerSettings::read(&lookup).unwrap_err().to_string().contains("expected UTF-8"));
}

#[test]
fn the_backoff_doubles_up_to_its_limit() {
    let waits = [0, 1, 2, 6, u32::MAX].map(|failures| settings(&[]).backoff(failures).as_secs());
    assert_eq!(waits, [5, 10, 20, 300, 300]);
}

#[test]
fn every_variable_is_in_the_manual() {
    let manual = include_str!("../../../../docs/provisioner-settings.md");
    let lookup = |name: &str| {
        assert!(manual.contains(&format!("`{name}`")), "{name} is not documented");
        None
    };
    ProvisionerSettings::read(&lookup).unwrap();
}
