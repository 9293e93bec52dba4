//! Which pools GKE takes, and the nodes that it makes of them.

use serde_json::{Value, json};
use slicegate_harness::Cluster;

use super::schema;
use super::workload::{ACCELERATOR, TOPOLOGY};

pub const NODE_POOL: &str = "cloud.google.com/gke-nodepool";
/// Those of GKE's own labels that a pool may be given.
const USERS_LABELS: [&str; 4] = [
    "gke-location-hint",
    "gke-tpu-ici-resiliency",
    "gke-tpu-auto-restart",
    "gke-networking-dra-driver",
];

pub fn reservation(pool: &Value) -> Option<&str> {
    pool["config"]["reservationAffinity"]["values"][0].as_str()
}

/// The chips of the pool's machine, and its topology.
fn slice(pool: &Value) -> Option<(u64, &str)> {
    let machine = pool["config"]["machineType"].as_str()?;
    let chips = machine.rsplit('-').next()?.strip_suffix('t')?.parse().ok()?;
    let placement = &pool["placementPolicy"];
    let named = placement["policyName"].as_str().and_then(|name| name.rsplit('-').next());
    let one_host = [(1, "1x1"), (4, "2x2"), (8, "2x4")].into_iter().find(|it| it.0 == chips)?.1;
    Some((chips, placement["tpuTopology"].as_str().or(named).unwrap_or(one_host)))
}

pub fn validate(body: &Value, has_channel: bool) -> Result<(), String> {
    schema::check(body, "")?;
    let pool = &body["nodePool"];
    let name = pool["name"].as_str().unwrap_or_default();
    let (chips, topology) = slice(pool).ok_or("Unknown machine type.")?;
    let nodes = pool["initialNodeCount"].as_u64().unwrap_or_default();
    let total: u64 = topology.split('x').filter_map(|side| side.parse::<u64>().ok()).product();
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let is_refused = |key: &String| {
        let domain = key.split_once('/').map_or("", |(domain, _)| domain);
        ["kubernetes.io", "cloud.google.com", "gke.io"].iter().any(|it| domain.ends_with(it))
            && !USERS_LABELS.iter().any(|it| key.ends_with(it))
            && domain != "node-restriction.kubernetes.io"
    };
    let mut labels = pool["config"]["labels"].as_object().into_iter().flat_map(|it| it.keys());
    let [surge, unavailable] = ["maxSurge", "maxUnavailable"]
        .map(|key| pool["upgradeSettings"][key].as_u64().unwrap_or(0));
    // The mode is a field of the workload policy, in Compute Engine. Here its name tells.
    let is_provision_only = pool["placementPolicy"]["policyName"]
        .as_str()
        .is_some_and(|it| it.starts_with("provision-only"));
    let is_one_of =
        |value: &Value, allowed: &[&str]| value.as_str().is_none_or(|it| allowed.contains(&it));
    let kubelet = &pool["config"]["kubeletConfig"];
    let has_known_words = is_one_of(&kubelet["cpuManagerPolicy"], &["none", "static"])
        && is_one_of(
            &kubelet["topologyManager"]["policy"],
            &["none", "restricted", "best-effort", "single-numa-node"],
        )
        && is_one_of(&kubelet["topologyManager"]["scope"], &["container", "pod"])
        && is_one_of(&pool["networkConfig"]["acceleratorNetworkProfile"], &["auto"]);
    let faults = [
        (
            has_channel && pool["management"]["autoUpgrade"] != true,
            "Auto_upgrade cannot be false when release_channel REGULAR is set.",
        ),
        (labels.any(is_refused), "Applying kubernetes label is not allowed."),
        (
            pool["config"]["spot"] == true && reservation(pool).is_some(),
            "Spot VMs take no reservation.",
        ),
        (name.len() > 40 || !name.chars().all(is_plain), "Invalid name."),
        (nodes == 1 && !pool["placementPolicy"].is_null(), "One host takes no placement."),
        (nodes * chips != total, "The node count does not match the topology."),
        (nodes > 1 && chips != 4, "This machine type makes no multi-host slice."),
        (is_provision_only && surge > 0, "A provision_only pool takes no surge upgrade."),
        (
            !(1..=20).contains(&(surge + unavailable)),
            "Max surge and max unavailable must total 1 to 20.",
        ),
        (!has_known_words, "Unknown kubelet setting or network profile."),
    ];
    faults.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, why)| Err(why.into()))
}

/// Registers a node with the labels and taints that GKE derives from its pool.
pub fn add_node(cluster: &Cluster, name: &str, pool: &Value) -> Option<()> {
    let (config, (chips, topology)) = (&pool["config"], slice(pool)?);
    let mut labels = config["labels"].clone();
    (labels[NODE_POOL], labels[TOPOLOGY]) = (pool["name"].clone(), topology.into());
    labels["topology.kubernetes.io/zone"] = pool["locations"][0].clone();
    labels["kubernetes.io/os"] = "linux".into();
    if config["machineType"].as_str()?.starts_with("ct6e-") {
        labels[ACCELERATOR] = "tpu-v6e-slice".into();
    }
    if config["machineType"].as_str()?.starts_with("tpu7x-") {
        labels[ACCELERATOR] = "tpu7x".into();
        labels[format!("cloud.google.com/gke-tpu-partition-{topology}-id")] = pool["name"].clone();
    }
    let mut set = |key: &str, value: &str| labels[format!("cloud.google.com/{key}")] = value.into();
    set("gke-provisioning", if config["spot"] == true { "spot" } else { "standard" });
    if config["spot"] == true {
        set("gke-spot", "true");
    }
    if let Some(policy) = pool["placementPolicy"]["policyName"].as_str() {
        set("placement-policy-name", policy);
    }
    if let Some(path) = reservation(pool) {
        set("reservation-affinity", "specific");
        let whole = if path.starts_with("projects/") {
            path.into()
        } else {
            format!("reservations/{path}")
        };
        for pair in whole.split('/').collect::<Vec<_>>().chunks(2) {
            let key = match pair[0] {
                "projects" => "reservation-project",
                "reservations" => "reservation-name",
                "reservationBlocks" => "reservation-blocks",
                _ => "reservation-subblocks",
            };
            set(key, pair[1]);
        }
    }
    let room = json!({"google.com/tpu": chips.to_string()});
    let Some(taint) = config["taints"].get(0) else {
        cluster.add_node(name, &labels, &room);
        return Some(());
    };
    // It has no chips until it has its taint.
    cluster.add_node(name, &labels, &json!({}));
    let taint = json!({"key": taint["key"], "value": taint["value"], "effect": "NoSchedule"});
    let nodes = cluster.objects("v1", "Node", "");
    nodes.patch(name, &json!({"spec": {"taints": [taint]}}));
    nodes.patch_status(name, &json!({"capacity": room, "allocatable": room}));
    Some(())
}
