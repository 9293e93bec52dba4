//! Chips that a pod claims through dynamic resource allocation. The claim is another object.

use serde_json::Value;
use slicegate_kit::context::Get;
use slicegate_kit::object::{items, non_empty};
use slicegate_kit::{Context, FieldPath};
use slicegate_tpu::keys::DRA_DRIVER;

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
