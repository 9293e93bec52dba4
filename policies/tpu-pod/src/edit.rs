//! Writes a placement into the pod.

use serde_json::Value;
use slicegate_kit::object::{list_at, map_at, non_empty};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::keys::{HOST, SHAPE, SLICE};
use slicegate_tpu::names;

use crate::affinity::SliceId;
use crate::codes::ADDRESS_REPLACED;
use crate::placement::Placement;
use crate::worker::labels_path;
use crate::{affinity, env};

/// Gives a warning for each value of the user's that had to go.
pub fn write(pod: &mut Value, placement: &Placement) -> Result<Vec<Finding>, Finding> {
    if let Some(name) = &placement.pod_name {
        map_at(pod, &FieldPath::new("/metadata"))?.insert("name".into(), name.as_str().into());
    }
    let name = placement.slice_name();
    let labels = map_at(pod, &labels_path())?;
    labels.insert(SLICE.into(), name.as_str().into());
    labels.insert(HOST.into(), placement.slot.host.to_string().into());
    if let Some(shape) = &placement.shape {
        let annotations = map_at(pod, &FieldPath::new("/metadata/annotations"))?;
        annotations.insert(SHAPE.into(), shape.as_str().into());
    }

    for (position, index) in placement.containers.iter().enumerate() {
        let path = FieldPath::new("/spec/containers").index(*index).key("env");
        env::write(list_at(pod, &path)?, placement, position);
    }
    if placement.hosts == 1 {
        return Ok(Vec::new());
    }
    if let Some(domain) = &placement.domain {
        let Placement { namespace, cluster, .. } = placement;
        affinity::add(pod, &SliceId { namespace, cluster, name: &name }, domain)?;
    }
    write_address(pod, placement)
}

fn write_address(pod: &mut Value, placement: &Placement) -> Result<Vec<Finding>, Finding> {
    let hostname = names::hostname(&placement.group, placement.slot.replica, placement.slot.host);
    let spec_path = FieldPath::new("/spec");
    let spec = map_at(pod, &spec_path)?;
    let mut warnings = Vec::new();
    for (key, value) in [("hostname", &hostname), ("subdomain", &placement.service)] {
        let old = spec.insert(key.into(), value.as_str().into());
        if let Some(old) = old.as_ref().and_then(non_empty).filter(|old| old != value) {
            let path = spec_path.key(key);
            let problem = format!(
                "{path} was {old:?}, and is now {value:?}, by which the slice's other hosts find this one."
            );
            warnings.push(
                ADDRESS_REPLACED.warning(&path, problem).with_fix("Remove it from the template."),
            );
        }
    }
    Ok(warnings)
}
