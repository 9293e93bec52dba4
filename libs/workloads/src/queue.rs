//! The objects behind a workload's queue in Kueue.

use serde_json::Value;
use slicegate_kit::Context;
use slicegate_kit::context::Get;
use slicegate_kit::names::is_dns_subdomain;

use crate::kind::{ReadFields, Referred};

pub const LOCAL_QUEUE: Referred = Referred {
    api_versions: &["kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"],
    kind: "LocalQueue",
    resource: "localqueues",
    is_namespaced: true,
    fields: &[ReadFields { values: "clusterQueue", ..ReadFields::SPEC }],
};
pub const CLUSTER_QUEUE: Referred = Referred {
    kind: "ClusterQueue",
    resource: "clusterqueues",
    is_namespaced: false,
    fields: &[ReadFields { values: "cohort cohortName resourceGroups", ..ReadFields::SPEC }],
    ..LOCAL_QUEUE
};
pub const FLAVOR: Referred = Referred {
    kind: "ResourceFlavor",
    resource: "resourceflavors",
    fields: &[ReadFields { values: "nodeLabels nodeTaints tolerations", ..ReadFields::SPEC }],
    ..CLUSTER_QUEUE
};

pub(crate) static TYPES: [Referred; 3] = [LOCAL_QUEUE, CLUSTER_QUEUE, FLAVOR];

/// The object's `spec`, from the first version that has it. An answer from a moment ago will do.
pub fn spec_of(
    known: &Referred,
    namespace: &str,
    name: &str,
    context: &dyn Context,
) -> Option<Value> {
    let get = |version: &&str| {
        let namespace = known.is_namespaced.then(|| namespace.into());
        let query =
            Get { namespace, disable_cache: false, ..Get::new(version, known.kind, "", name) };
        context.get(&query.masked(&["spec"])).ok()?
    };
    let mut object = known.api_versions.iter().filter(|_| is_dns_subdomain(name)).find_map(get)?;
    object.get_mut("spec").map(Value::take).or(Some(Value::Null))
}
