//! Keeps a slice in one domain, such as a node pool, and every other slice out of it.

use serde_json::{Map, Value};
use slicegate_kit::object::{items, label, list_at, push_once};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::keys::{RAY_CLUSTER, RAY_REPLICA_NAME, SLICE};

const TOGETHER: &str = "/spec/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution";
const APART: &str = "/spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution";
const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

/// The nodes that share a value of the label `key`.
pub struct Domain {
    pub key: String,
    /// False where one domain may have to hold several slices.
    pub is_exclusive: bool,
}

/// What tells the pods of one slice from all others.
pub struct SliceId<'a> {
    pub namespace: &'a str,
    pub cluster: &'a str,
    pub name: &'a str,
}

pub fn add(pod: &mut Value, slice: &SliceId, domain: &Domain) -> Result<(), Finding> {
    // KubeRay's name also tells a slice from the terminating one that it replaces.
    let (key, name) = match label(pod, RAY_REPLICA_NAME) {
        Some(name) => (RAY_REPLICA_NAME, name.to_owned()),
        None => (SLICE, slice.name.to_owned()),
    };
    let term = |expressions| {
        map([("topologyKey", domain.key.as_str().into()), ("labelSelector", selector(expressions))])
    };
    let cluster = |operator| expression(RAY_CLUSTER, operator, &[slice.cluster]);

    let this_slice = term(vec![expression(key, "In", &[&name]), cluster("In")]);
    push_once(list_at(pod, &FieldPath::new(TOGETHER))?, this_slice);
    if !domain.is_exclusive {
        return Ok(());
    }

    let apart = list_at(pod, &FieldPath::new(APART))?;
    push_once(apart, term(vec![expression(key, "NotIn", &[&name]), cluster("In")]));
    push_once(apart, term(vec![cluster("NotIn"), expression(SLICE, "Exists", &[])]));
    // In another namespace, a cluster of any name is another cluster. The Go webhook sets no
    // `replicaIndex` on a pod that has KubeRay's labels, so such pods need a term of their own.
    for key in [SLICE].into_iter().chain((key != SLICE).then_some(key)) {
        let mut elsewhere = term(vec![expression(key, "Exists", &[])]);
        let others = expression(NAMESPACE_NAME, "NotIn", &["kube-system", slice.namespace]);
        // The scheduler also tries the selector on an empty set of labels, for pods of every
        // namespace. `NotIn` alone matches that, and the slice would repel itself.
        let is_named = expression(NAMESPACE_NAME, "Exists", &[]);
        elsewhere["namespaceSelector"] = selector(vec![others, is_named]);
        push_once(apart, elsewhere);
    }
    Ok(())
}

/// Removes the terms that name one slice by its `replicaIndex`.
pub fn remove_terms_on_slice_label(pod: &mut Value) {
    let names_a_slice = |term: &Value| {
        let mut expressions = items(&term["labelSelector"]["matchExpressions"]).iter();
        expressions.any(|each| each["key"] == SLICE && !items(&each["values"]).is_empty())
    };
    for pointer in [TOGETHER, APART] {
        if let Some(Value::Array(terms)) = pod.pointer_mut(pointer) {
            terms.retain(|term| !names_a_slice(term));
        }
    }
}

/// Whether a webhook wrote the term to keep the pod's slice together.
pub fn selects_own_slice(pod: &Value, term: &Value) -> bool {
    let is_own = |found: &Value, key| {
        label(pod, key).is_some_and(|value| *found == expression(key, "In", &[value]))
    };
    matches!(items(&term["labelSelector"]["matchExpressions"]), [slice, cluster]
        if (is_own(slice, RAY_REPLICA_NAME) || is_own(slice, SLICE)) && is_own(cluster, RAY_CLUSTER))
}

fn expression(key: &str, operator: &str, values: &[&str]) -> Value {
    let mut expression = map([("key", key.into()), ("operator", operator.into())]);
    if !values.is_empty() {
        expression["values"] = values.into();
    }
    expression
}

fn selector(expressions: Vec<Value>) -> Value {
    map([("matchExpressions", expressions.into())])
}

/// Moves the values in, where `json!` would copy them.
fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect::<Map<_, _>>().into()
}
