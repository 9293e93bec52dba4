//! The part of GKE's v1 API that a request to create a pool may use.

use serde_json::Value;

/// Each field's path, and its type. `[]` steps into a list. An enum gives values and their numbers.
pub const FIELDS: &[(&str, &str)] = &[
    ("parent", "string"),
    ("nodePool.name", "string"),
    ("nodePool.initialNodeCount", "int32"),
    ("nodePool.locations[]", "string"),
    ("nodePool.management.autoRepair", "boolean"),
    ("nodePool.management.autoUpgrade", "boolean"),
    ("nodePool.maxPodsConstraint.maxPodsPerNode", "int64"),
    ("nodePool.upgradeSettings.maxSurge", "int32"),
    ("nodePool.upgradeSettings.maxUnavailable", "int32"),
    ("nodePool.networkConfig.acceleratorNetworkProfile", "string"),
    ("nodePool.config.kubeletConfig.cpuManagerPolicy", "string"),
    ("nodePool.config.kubeletConfig.topologyManager.policy", "string"),
    ("nodePool.config.kubeletConfig.topologyManager.scope", "string"),
    ("nodePool.placementPolicy.type", "COMPACT=1"),
    ("nodePool.placementPolicy.tpuTopology", "string"),
    ("nodePool.placementPolicy.policyName", "string"),
    ("nodePool.networkConfig.additionalNodeNetworkConfigs[].network", "string"),
    ("nodePool.networkConfig.additionalNodeNetworkConfigs[].subnetwork", "string"),
    ("nodePool.config.bootDiskKmsKey", "string"),
    ("nodePool.config.diskType", "string"),
    ("nodePool.config.enableConfidentialStorage", "boolean"),
    ("nodePool.config.gcfsConfig.enabled", "boolean"),
    ("nodePool.config.labels", "object"),
    ("nodePool.config.machineType", "string"),
    (
        "nodePool.config.reservationAffinity.consumeReservationType",
        "SPECIFIC_RESERVATION=3 ANY_RESERVATION_THEN_FAIL=4",
    ),
    ("nodePool.config.reservationAffinity.key", "string"),
    ("nodePool.config.reservationAffinity.values[]", "string"),
    ("nodePool.config.secondaryBootDisks[].diskImage", "string"),
    ("nodePool.config.secondaryBootDisks[].mode", "CONTAINER_IMAGE_CACHE=1"),
    ("nodePool.config.serviceAccount", "string"),
    ("nodePool.config.shieldedInstanceConfig.enableIntegrityMonitoring", "boolean"),
    ("nodePool.config.shieldedInstanceConfig.enableSecureBoot", "boolean"),
    ("nodePool.config.spot", "boolean"),
    ("nodePool.config.tags[]", "string"),
    ("nodePool.config.taints[].effect", "NO_SCHEDULE=1"),
    ("nodePool.config.taints[].key", "string"),
    ("nodePool.config.taints[].value", "string"),
];

/// Fails on the first field of `value` that is unknown or has the wrong type.
pub fn check(value: &Value, path: &str) -> Result<(), String> {
    let kind = FIELDS.iter().find(|(known, _)| *known == path).map(|(_, kind)| *kind);
    let is_valid = match (kind, value) {
        (None, Value::Object(map)) => {
            let below = |key| format!("{path}.{key}").trim_start_matches('.').to_owned();
            return map.iter().try_for_each(|(key, value)| check(value, &below(key)));
        }
        (None, Value::Array(list)) => {
            return list.iter().try_for_each(|item| check(item, &format!("{path}[]")));
        }
        (None, _) => false,
        (Some("string"), _) => value.is_string(),
        (Some("boolean"), _) => value.is_boolean(),
        (Some("int32"), _) => value.is_i64(),
        (Some("int64"), _) => value.as_str().is_some_and(|text| text.parse::<i64>().is_ok()),
        (Some("object"), _) => {
            value.as_object().is_some_and(|it| it.values().all(Value::is_string))
        }
        (Some(choice), _) => choice.split(' ').any(|it| it.ends_with(&format!("={value}"))),
    };
    is_valid.then_some(()).ok_or(format!("invalid field {path}: {value}"))
}
