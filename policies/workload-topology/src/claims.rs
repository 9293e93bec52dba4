//! Pods that claim their chips through dynamic resource allocation. The claim is another object,
//! so nothing here denies.

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::object::{items, non_empty};
use slicegate_tpu::env::WORKER_ID;
use slicegate_tpu::keys::{ACCELERATOR, DRA_ACCELERATOR, DRA_DRIVER, DRA_TOPOLOGY, TOPOLOGY};
use slicegate_tpu::names::HOSTNAMES_VARIABLE;
use slicegate_tpu::{Topology, catalog, count, hosts_in};
use slicegate_workloads::checks::Report;
use slicegate_workloads::{Group, is_self_managed, mentions};

use crate::codes::{NO_WORKER_IDS, TPU_CLAIM};
use crate::slice::Surroundings;

const VERSIONS: [&str; 3] =
    ["resource.k8s.io/v1", "resource.k8s.io/v1beta2", "resource.k8s.io/v1beta1"];
const ANY_HOST_SIZE: [u64; 3] = [1, 4, 8];

pub fn check(group: &Group, around: &Surroundings, report: &mut Report) {
    let pod = &group.template.pod;
    let selected =
        |keys: [&str; 2]| keys.iter().find_map(|key| pod["spec"]["nodeSelector"][key].as_str());
    let accelerator = selected([ACCELERATOR, DRA_ACCELERATOR]).and_then(catalog::find);
    let topology =
        selected([TOPOLOGY, DRA_TOPOLOGY]).and_then(|text| text.parse::<Topology>().ok());
    let sizes = match (accelerator, &topology) {
        (Some(known), Some(topology)) => known.host_sizes_for(topology).unwrap_or(known.host_sizes),
        (Some(known), None) => known.host_sizes,
        _ => &ANY_HOST_SIZE,
    };
    for (index, entry) in items(&pod["spec"]["resourceClaims"]).iter().enumerate() {
        let Some((kind, name, request)) = tpu_request(entry, around) else { continue };
        report.has_tpu_group = true;
        let path = group.template.path.join("/spec/resourceClaims").index(index);
        let chips =
            (request["allocationMode"] != "All").then(|| request["count"].as_u64().unwrap_or(1));
        if let Some(chips) = chips.filter(|chips| !sizes.contains(chips)) {
            let sizes: Vec<_> = sizes.iter().map(u64::to_string).collect();
            let problem = format!(
                "{path} claims {} through the {kind} {name:?}, but a host has {}. A claim for a part of a host is scheduled, and then fails on the node.",
                count(chips, "chip"),
                sizes.join(" or ")
            );
            report.add(TPU_CLAIM.warning(&path, problem).with_fix("Use allocationMode: All."));
        }
        // Where two layouts exist, the slice may be one host.
        let largest = chips.filter(|chips| sizes.contains(chips)).or(sizes.iter().max().copied());
        let hosts = topology
            .as_ref()
            .zip(largest)
            .and_then(|(topology, chips)| hosts_in(topology, chips).ok());
        let is_multi_host = hosts.is_some_and(|hosts| hosts > 1);
        let pods = u64::from(group.slices.value) * u64::from(group.pods.value);
        if kind == "ResourceClaim" && pods > 1 && (is_multi_host || topology.is_none()) {
            let problem = format!(
                "{path} makes {pods} pods share the ResourceClaim {name:?}, which holds the chips of one host."
            );
            report.add(
                TPU_CLAIM
                    .warning(&path, problem)
                    .with_fix("Use resourceClaimTemplateName, so that each pod gets its own."),
            );
        }
        if is_multi_host && !mentions(pod, WORKER_ID) && !is_self_managed(pod) {
            let problem = format!(
                "{path} claims TPUs on a slice of several hosts, and for claimed chips nothing sets {WORKER_ID} or {HOSTNAMES_VARIABLE}."
            );
            report.add(NO_WORKER_IDS.warning(&path, problem).with_fix("Set both in the template."));
        }
    }
}

/// The kind and the name of the object behind a pod's claim, and its request for TPUs.
fn tpu_request<'a>(
    entry: &'a Value,
    around: &Surroundings,
) -> Option<(&'static str, &'a str, Value)> {
    let (kind, name, pointer) = match non_empty(&entry["resourceClaimTemplateName"]) {
        Some(name) => ("ResourceClaimTemplate", name, "/spec/spec/devices/requests"),
        None => {
            ("ResourceClaim", non_empty(&entry["resourceClaimName"])?, "/spec/devices/requests")
        }
    };
    let claim = VERSIONS.iter().find_map(|version| {
        around.context.get(&Get::new(version, kind, around.namespace, name)).ok()?
    })?;
    // Before v1beta2, a request had no `exactly`.
    let mut requests = items(claim.pointer(pointer)?)
        .iter()
        .map(|request| request.get("exactly").unwrap_or(request));
    Some((kind, name, requests.find(|request| request["deviceClassName"] == DRA_DRIVER)?.clone()))
}
