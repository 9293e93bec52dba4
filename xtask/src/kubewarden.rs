//! A file for each policy: what the policy server and the audit may read, then the ClusterAdmissionPolicy.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};
use slicegate_registration::kubewarden::{EVALUATION_SECONDS, is_monitored, manifests, settings};

use crate::output::{Addresses, Files, yaml_file};
use crate::policy::PolicyRegistration;

pub const FOLDER: &str = "deploy/kubewarden";

pub fn files(policies: &[PolicyRegistration], addresses: &Addresses) -> Result<Files> {
    let mut files = Files::new();
    let mut standalone = Map::new();
    for policy in policies {
        let path = Path::new(FOLDER).join(format!("{}.yaml", policy.name));
        files.insert(path, manifest(policy, addresses)?);
        standalone.insert(policy.name.clone(), policy_server_entry(policy, addresses)?);
    }
    let path = Path::new(FOLDER).join("standalone/policies.yml");
    files.insert(path, yaml_file(&[standalone.into()])?);
    Ok(files)
}

pub fn manifest(policy: &PolicyRegistration, addresses: &Addresses) -> Result<String> {
    yaml_file(&manifests(policy, &format!("registry://{}", policy.image(&addresses.registry)))?)
}

fn policy_server_entry(policy: &PolicyRegistration, addresses: &Addresses) -> Result<Value> {
    Ok(json!({
        "module": format!("registry://{}", policy.image(&addresses.registry)),
        "allowedToMutate": policy.mutating,
        "timeoutEvalSeconds": EVALUATION_SECONDS,
        "contextAwareResources": policy.context_aware_resources,
        // Without the controller, the default is none.
        "hostCapabilities": policy.host_capabilities,
        "policyMode": if is_monitored(policy)? { "monitor" } else { "protect" },
        "settings": settings(policy),
    }))
}
