//! Proves that the scheduler would put a pod on the empty nodes of a new pool.

use serde_json::Value;
use slicegate_k8s::affinity::NODE_TERMS;
use slicegate_k8s::labels::{self, requirement};
use slicegate_kit::object::{annotation, items, label};
use slicegate_kit::selector::{Requirement, Test};
use slicegate_kit::{FieldPath, Finding};

use super::codes::NO_NODE_POOL;
use super::keys::{EXCLUSIVE_TOPOLOGY, HOSTNAME, RESERVATION_BLOCK, RESERVATION_SUBBLOCK, ZONE};
use super::labels::{Pairs, is_reserved};
use super::nodes::{Known, is_place, lookup};
use crate::TpuPod;
use crate::keys::{RESERVATION_NAME, RESERVATION_PROJECT};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

pub fn check(tpu: &TpuPod, nodes: &Pairs) -> Result<(), Finding> {
    for (key, value) in tpu.object()["spec"]["nodeSelector"].as_object().into_iter().flatten() {
        let Some(value) = value.as_str().filter(|it| nodes.get(key) != Some(it)) else {
            continue;
        };
        let path = tpu.selector_path(key);
        require(nodes, key, &Test::In([value.into()].into()), &path, &format!("is {value:?}"))?;
    }
    node_affinity(tpu, nodes)?;
    pod_affinity(tpu, nodes)?;
    spread(tpu, nodes)
}

/// `demand` follows `path` in the sentence.
fn require(
    nodes: &Pairs,
    key: &str,
    test: &Test,
    path: &FieldPath,
    demand: &str,
) -> Result<(), Finding> {
    let (found, fix) = match lookup(nodes, key) {
        Known::Anywhere => return Ok(()),
        Known::Is(value) if test.passes(Some(value)) => return Ok(()),
        Known::Absent if test.passes(None) => return Ok(()),
        Known::Unique if matches!(test, Test::NotIn(_) | Test::Exists) => return Ok(()),
        Known::Present if *test == Test::Exists => return Ok(()),
        Known::Is(_) if is_place(key) => {
            let zone = nodes.get(ZONE).unwrap_or("another zone");
            (format!("pools are made in {zone} (GCP_ZONE)"), "Change or remove it.")
        }
        Known::Is(value) => {
            (format!("the pool's nodes would have {value:?}"), "Change or remove it.")
        }
        Known::Unique => ("the pool's nodes have no names yet".into(), "Remove it."),
        Known::Absent if is_reserved(key) => (
            "the pool's nodes would lack that label, and GKE takes it from no one".into(),
            "Remove it.",
        ),
        Known::Absent => (
            "the pool's nodes would lack that label".into(),
            "Put the label in nodeSelector, and the pool gets it.",
        ),
        Known::Unknown
            if [RESERVATION_PROJECT, RESERVATION_BLOCK, RESERVATION_SUBBLOCK].contains(&key) =>
        {
            let above = match nodes.get(RESERVATION_NAME).is_some() {
                true => "one value for it and for each part of the reservation above it",
                false => RESERVATION_NAME,
            };
            (format!("the pod does not select {above}"), "Add that, or remove this.")
        }
        Known::Present | Known::Unknown => (
            "GKE decides that label, so the pod might not fit the pool".into(),
            "Remove it, or if new nodes have it, name it in the pod annotation \
             slicegate.io/assume-node-labels.",
        ),
    };
    Err(NO_NODE_POOL.error(path, format!("{path} {demand}, but {found}.")).with_fix(fix))
}

/// Terms are alternatives. If none holds, the first one's fault is given.
fn node_affinity(tpu: &TpuPod, nodes: &Pairs) -> Result<(), Finding> {
    let path = || tpu.path.join(NODE_TERMS);
    let terms = tpu.node_terms().iter().enumerate();
    let results = terms.map(|(index, term)| node_term(term, &path().index(index), nodes));
    results.reduce(|first, next| next.or(first)).unwrap_or(Ok(()))
}

fn node_term(term: &Value, path: &FieldPath, nodes: &Pairs) -> Result<(), Finding> {
    let invalid = |path: &FieldPath| {
        NO_NODE_POOL.error(path, format!("{path} matches no node.")).with_fix("Mend or remove it.")
    };
    let lists = ["matchExpressions", "matchFields"];
    if lists.iter().all(|list| items(&term[list]).is_empty()) {
        return Err(invalid(path));
    }
    for list in lists {
        for (index, expression) in items(&term[list]).iter().enumerate() {
            let path = path.key(list).index(index);
            let Requirement { key, test } =
                requirement(expression).ok_or_else(|| invalid(&path))?;
            let operator = expression["operator"].as_str().unwrap_or_default();
            let demand = match &expression["values"] {
                Value::Null => format!("needs {key} {operator}"),
                values => format!("needs {key} {operator} {values}"),
            };
            // The only field is the node's name.
            let key = if list == "matchFields" { HOSTNAME } else { &key };
            require(nodes, key, &test, &path, &demand)?;
        }
    }
    Ok(())
}

/// On a new pool there is no pod to be near, unless the pod matches its own term.
fn pod_affinity(tpu: &TpuPod, nodes: &Pairs) -> Result<(), Finding> {
    let pod = tpu.object();
    for (index, term) in items(&pod["spec"]["affinity"]["podAffinity"][REQUIRED]).iter().enumerate()
    {
        let path = tpu.path.join("/spec/affinity/podAffinity").key(REQUIRED).index(index);
        let key = term["topologyKey"].as_str().unwrap_or_default();
        require_domain(nodes, key, &path.key("topologyKey"))?;
        let is_within_pool =
            [HOSTNAME, crate::keys::NODE_POOL, crate::keys::JOB_KEY].contains(&key);
        if is_within_pool && !matches_itself(pod, &term["labelSelector"]) {
            let problem = format!("{path} needs other pods on the pool, but a new pool has none.");
            return Err(NO_NODE_POOL.error(&path, problem).with_fix("Remove it."));
        }
    }
    Ok(())
}

fn matches_itself(pod: &Value, selector: &Value) -> bool {
    // The API server adds these to a Job's template after admission.
    let comes_later = |key: &str| {
        label(pod, key).is_none()
            && (key.starts_with("batch.kubernetes.io/")
                || ["job-name", "controller-uid"].contains(&key))
    };
    let is_met =
        |each: &Requirement| comes_later(&each.key) || each.test.passes(label(pod, &each.key));
    selector.is_object()
        && labels::selector(selector).is_some_and(|it| it.requirements.iter().all(is_met))
}

/// JobSet turns its annotation into a pod affinity.
fn spread(tpu: &TpuPod, nodes: &Pairs) -> Result<(), Finding> {
    let pod = tpu.object();
    if let Some(key) = annotation(pod, EXCLUSIVE_TOPOLOGY) {
        require_domain(
            nodes,
            key,
            &tpu.path.join("/metadata/annotations").key(EXCLUSIVE_TOPOLOGY),
        )?;
    }
    for (index, rule) in items(&pod["spec"]["topologySpreadConstraints"]).iter().enumerate() {
        if rule["whenUnsatisfiable"] == "DoNotSchedule" {
            let path = tpu.path.join("/spec/topologySpreadConstraints").index(index);
            let key = rule["topologyKey"].as_str().unwrap_or_default();
            require_domain(nodes, key, &path.key("topologyKey"))?;
        }
    }
    Ok(())
}

/// A node without a rule's topology key is in no domain of that rule.
fn require_domain(nodes: &Pairs, key: &str, path: &FieldPath) -> Result<(), Finding> {
    require(nodes, key, &Test::Exists, path, &format!("is {key:?}"))
}
