//! NetworkPolicies that would keep the hosts of a slice apart. Many clusters do not enforce them.

use serde_json::Value;
use slicegate_k8s::labels::{matches, may_match};
use slicegate_kit::object::items;

use crate::case::Case;
use crate::cause::Cause;
use crate::codes::NETWORK_POLICY;
use crate::slice::LiveSlice;
use crate::snapshot::{Pod, Snapshot, edited, text};

/// The port on which the TPU runtimes of a slice meet.
const PORT: u64 = 8471;
const DNS_PORT: u64 = 53;
/// The starts of the names of the agents that enforce policies.
const AGENTS: [&str; 3] = ["anetd-", "calico-node-", "cilium-"];
pub(crate) const AGENT_NAMESPACES: [&str; 2] = ["kube-system", "calico-system"];

pub(crate) struct Block<'a> {
    policy: &'a Value,
    what: &'static str,
}

pub(crate) fn is_enforced(snapshot: &Snapshot) -> bool {
    let mut pods = AGENT_NAMESPACES.iter().flat_map(|it| snapshot.pods_in(it));
    pods.any(|pod| pod.is_running() && AGENTS.iter().any(|it| pod.name.starts_with(it)))
        || snapshot.nodes.values().any(|it| it.label("projectcalico.org/ds-ready") == Some("true"))
}

/// The pods of a slice differ only in their indices, so the first and the last speak for all.
pub(crate) fn block<'a>(case: &Case<'a>, slice: &LiveSlice<'a>) -> Option<Block<'a>> {
    let [first, .., last] = slice.pods[..] else { return None };
    if !slice.needs_peers() || first.is_on_host_network {
        return None;
    }
    let between = |(pod, peer): (&Pod, &Pod)| {
        let allows =
            |side| move |rule: &Value| has_port(rule, PORT) && has_peer(case, &rule[side], peer);
        let of = |policy, what| Block { policy, what };
        let apart = "keeps its hosts from reaching each other on port 8471";
        (refuser(case, pod, "Ingress", allows("from")).map(|it| of(it, apart)))
            .or_else(|| refuser(case, pod, "Egress", allows("to")).map(|it| of(it, apart)))
            .or_else(|| {
                let policy = refuser(case, pod, "Egress", |rule| has_port(rule, DNS_PORT))?;
                Some(of(policy, "keeps its hosts from looking up each other's names"))
            })
    };
    [(first, last), (last, first)].into_iter().find_map(between)
}

/// The first policy that isolates the pod, if none that does has a rule that `allows`.
fn refuser<'a>(
    case: &Case<'a>,
    pod: &Pod,
    direction: &str,
    allows: impl Fn(&Value) -> bool,
) -> Option<&'a Value> {
    let rules = direction.to_lowercase();
    let isolates = |policy: &&Value| {
        let (spec, types) = (&policy["spec"], items(&policy["spec"]["policyTypes"]));
        let is_implied =
            types.is_empty() && (direction == "Ingress" || !items(&spec[&rules]).is_empty());
        (is_implied || types.iter().any(|it| it == direction)) && selects(&spec["podSelector"], pod)
    };
    let policies: Vec<_> =
        case.snapshot.all("NetworkPolicy", Some(&pod.namespace)).filter(isolates).collect();
    let is_open = policies.iter().flat_map(|it| items(&it["spec"][&rules])).any(allows);
    policies.first().copied().filter(|_| !is_open)
}

fn selects(selector: &Value, pod: &Pod) -> bool {
    selector.is_null() || matches(selector, &pod.labels)
}

/// A named port may be any.
fn has_port(rule: &Value, port: u64) -> bool {
    let ports = items(&rule["ports"]);
    ports.is_empty()
        || ports.iter().any(|it| {
            let Some(start) = it["port"].as_u64() else { return true };
            (start..=it["endPort"].as_u64().unwrap_or(start)).contains(&port)
        })
}

/// A range of addresses may hold the peer's.
fn has_peer(case: &Case, peers: &Value, peer: &Pod) -> bool {
    let is_in = |selector: &Value| match case.snapshot.namespaces.get(&peer.namespace) {
        _ if selector.is_null() => true,
        Some(labels) if !labels.is_empty() => matches(selector, labels),
        _ => may_match(
            selector,
            &[("kubernetes.io/metadata.name".into(), peer.namespace.clone())].into(),
        ),
    };
    let mut listed = items(peers).iter();
    listed.len() == 0
        || listed.any(|it| is_in(&it["namespaceSelector"]) && selects(&it["podSelector"], peer))
}

impl Block<'_> {
    pub fn sentence(&self, slice: &LiveSlice) -> String {
        let name = text(&self.policy["metadata"]["name"]);
        format!(
            "NetworkPolicy {name} selects the pods of {}, and {}.",
            slice.workload.key, self.what
        )
    }

    pub(super) fn cause<'a>(&self, slice: &LiveSlice<'a>, sign: &str) -> Cause<'a> {
        let fix = "Add a NetworkPolicy that lets the workload's pods reach each other on all ports, and DNS.";
        Cause::new(NETWORK_POLICY, &slice.pods, format!("{} {sign}", self.sentence(slice)), fix)
            .alike("policy")
            .since(edited(self.policy).max(slice.changed()))
    }
}
