//! Chips that a pod claims through dynamic resource allocation. The claim is another object.

use serde_json::{Value, json};
use slicegate_kit::context::Get;
use slicegate_kit::object::{items, non_empty};
use slicegate_kit::{Context, FieldPath};
use slicegate_tpu::keys::{
    ACCELERATOR, DRA_ACCELERATOR, DRA_DRIVER, DRA_TOPOLOGY, TOPOLOGY, TPU_RESOURCE,
};
use slicegate_tpu::{Topology, catalog, requests_tpu};

use crate::kind::{ReadFields, Referred};
use crate::workload::Template;

const REQUESTS: ReadFields = ReadFields {
    below: "spec/devices/requests",
    values: "deviceClassName allocationMode count exactly/deviceClassName exactly/allocationMode exactly/count \
             firstAvailable/deviceClassName firstAvailable/allocationMode firstAvailable/count",
    ..ReadFields::SPEC
};
const CLAIM: Referred = Referred {
    api_versions: &["resource.k8s.io/v1", "resource.k8s.io/v1beta2", "resource.k8s.io/v1beta1"],
    kind: "ResourceClaim",
    resource: "resourceclaims",
    is_namespaced: true,
    fields: &[REQUESTS],
};
const TEMPLATE: Referred = Referred {
    kind: "ResourceClaimTemplate",
    resource: "resourceclaimtemplates",
    fields: &[REQUESTS.below("spec/spec/devices/requests")],
    ..CLAIM
};
pub(crate) static TYPES: [Referred; 2] = [CLAIM, TEMPLATE];

#[derive(Clone, Debug)]
pub struct TpuClaim {
    /// The pod's entry for it.
    pub path: FieldPath,
    pub kind: &'static str,
    pub name: String,
    /// All pods of the template share one claim.
    pub is_shared: bool,
    /// `None` for all chips of a host.
    pub chips: Option<u64>,
}

/// A claim covers one host, so the shape still comes from the pod's selectors.
pub struct ClaimedHost {
    pub accelerator: Option<&'static catalog::Accelerator>,
    pub topology: Option<Topology>,
    /// The chips that the host may have.
    pub host_sizes: &'static [u64],
}

impl ClaimedHost {
    pub fn of(pod: &Value) -> Self {
        let selector = &pod["spec"]["nodeSelector"];
        let selected = |keys: [&str; 2]| keys.iter().find_map(|key| selector[key].as_str());
        let accelerator = selected([ACCELERATOR, DRA_ACCELERATOR]).and_then(catalog::find);
        let topology =
            selected([TOPOLOGY, DRA_TOPOLOGY]).and_then(|text| text.parse::<Topology>().ok());
        let host_sizes = match (accelerator, &topology) {
            (Some(known), Some(topology)) => {
                known.host_sizes_for(topology).unwrap_or(known.host_sizes)
            }
            (Some(known), None) => known.host_sizes,
            _ => &[1, 4, 8],
        };
        Self { accelerator, topology, host_sizes }
    }
}

/// A pod or template that has a claim and selects a TPU shape, as if it asked for its host's chips.
/// Where two layouts exist, the slice is taken to be one host.
pub fn as_requesting(pod: &Value) -> Option<Value> {
    items(&pod["spec"]["resourceClaims"]).first().filter(|_| !requests_tpu(pod))?;
    let ClaimedHost { accelerator, topology, host_sizes } = ClaimedHost::of(pod);
    let (accelerator, topology, chips) = (accelerator?, topology?, host_sizes.iter().max()?);
    let containers = items(&pod["spec"]["containers"]);
    let user = containers.iter().position(|it| !items(&it["resources"]["claims"]).is_empty())?;
    let mut pod = pod.clone();
    let resources = &mut pod["spec"]["containers"][user]["resources"];
    if !resources["limits"].is_object() {
        resources["limits"] = json!({});
    }
    resources["limits"][TPU_RESOURCE] = (*chips).into();
    pod["spec"]["nodeSelector"][ACCELERATOR] = accelerator.name.into();
    pod["spec"]["nodeSelector"][TOPOLOGY] = topology.to_string().into();
    Some(pod)
}

impl Template<'_> {
    /// Its claims that can be read, and that are for TPUs.
    pub fn tpu_claims(&self, namespace: &str, context: &dyn Context) -> Vec<TpuClaim> {
        let entries = items(&self.pod["spec"]["resourceClaims"]).iter().enumerate();
        let claims = entries.filter_map(|(index, entry)| {
            let (of, name) = match non_empty(&entry["resourceClaimTemplateName"]) {
                Some(name) => (TEMPLATE, name),
                None => (CLAIM, non_empty(&entry["resourceClaimName"])?),
            };
            let get =
                |version: &&str| context.get(&Get::new(version, of.kind, namespace, name)).ok()?;
            let claim = of.api_versions.iter().find_map(get)?;
            let request = tpu_request(claim.pointer(&format!("/{}", of.fields[0].below))?)?;
            Some(TpuClaim {
                path: self.path.join("/spec/resourceClaims").index(index),
                kind: of.kind,
                name: name.into(),
                is_shared: of == CLAIM,
                chips: (request["allocationMode"] != "All")
                    .then(|| request["count"].as_u64().unwrap_or(1)),
            })
        });
        claims.collect()
    }
}

fn tpu_request(requests: &Value) -> Option<&Value> {
    // Before v1beta2, a request had no `exactly`.
    let forms = items(requests).iter().flat_map(|request| {
        [request, &request["exactly"]].into_iter().chain(items(&request["firstAvailable"]))
    });
    forms.into_iter().find(|request| request["deviceClassName"] == DRA_DRIVER)
}
