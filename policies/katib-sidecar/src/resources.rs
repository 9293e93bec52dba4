//! A collector's requests and limits.

use serde_json::{Map, Value};
use slicegate_k8s::Quantity;

/// Each resource, with its default request and limit.
const DEFAULT_RESOURCES: [(&str, [&str; 2]); 3] = [
    ("cpu", ["50m", "500m"]),
    ("memory", ["10Mi", "100Mi"]),
    ("ephemeral-storage", ["500Mi", "5Gi"]),
];

/// The collector's resources with Katib's defaults. A fault begins with the field's name.
pub fn with_defaults(given: &Map<String, Value>) -> Result<Value, String> {
    let mut resources = Value::Object(given.clone());
    for (name, [request, limit]) in DEFAULT_RESOURCES {
        let request = settle(&mut resources, "requests", name, request)?;
        let limit = settle(&mut resources, "limits", name, limit)?;
        if request.zip(limit).is_some_and(|(request, limit)| request > limit) {
            let (request, limit) = (&resources["requests"][name], &resources["limits"][name]);
            return Err(format!(
                "resources.requests.{name} is {request}, above the limit of {limit}; set both"
            ));
        }
    }
    Ok(resources)
}

/// Gives an absent or zero amount its default, and removes a negative one.
fn settle(
    resources: &mut Value,
    side: &str,
    name: &str,
    default: &str,
) -> Result<Option<Quantity>, String> {
    if resources[side].is_null() {
        resources[side] = Value::Object(Map::new());
    }
    let amounts = resources[side].as_object_mut();
    let amounts = amounts.ok_or_else(|| format!("resources.{side} is not a map"))?;
    let amount = match amounts.get(name).filter(|amount| !amount.is_null()) {
        Some(amount) => Quantity::from_json(amount)
            .map_err(|error| format!("resources.{side}.{name} is {amount}, which is {error}"))?,
        None => Quantity::default(),
    };
    Ok(match amount.nanos() {
        ..0 => amounts.remove(name).and(None),
        0 => {
            amounts.insert(name.into(), default.into());
            default.parse().ok()
        }
        1.. => Some(amount),
    })
}
