//! `slicegate shapes` and `slicegate new`. js/src/scaffold.ts describes the JSON.

use std::num::NonZeroU16;

use serde::Deserialize;
use serde_json::{Value, json};
use slicegate_tpu::shapes::{self, Shape};
use slicegate_workloads::scaffold::{self, Extras, ScaffoldKind, Size};

use crate::PlaygroundError::{self, Refused, TwoSizes};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OrderForm {
    kind: String,
    accelerator: String,
    chips: Option<u64>,
    topology: Option<String>,
    chips_per_pod: Option<u64>,
    slices: Option<u32>,
    name: Option<String>,
    namespace: Option<String>,
    queue: Option<String>,
    reservation: Option<String>,
    #[serde(default)]
    spot: bool,
    image: Option<String>,
    #[serde(default)]
    command: Vec<String>,
    port: Option<NonZeroU16>,
}

impl OrderForm {
    pub fn write(self) -> Result<Value, PlaygroundError> {
        let Self { kind, accelerator, chips, topology, chips_per_pod, slices, name, .. } = self;
        let Self { namespace, queue, reservation, spot, image, command, port, .. } = self;
        let extras = Extras {
            namespace,
            queue,
            reservation,
            spot,
            image,
            command,
            port: port.map(u16::from),
        };
        if chips.is_some() && topology.is_some() {
            return Err(TwoSizes);
        }
        let size = topology.map(Size::Topology).or(chips.map(Size::Chips));
        let kind: ScaffoldKind = kind
            .parse()
            .map_err(|known| Refused(format!("There is no kind {kind:?}: {known}.")))?;
        let (slices, name) =
            (slices.unwrap_or(1), name.unwrap_or_else(|| kind.usual_name().into()));
        let order =
            scaffold::Order { kind, accelerator, size, chips_per_pod, slices, name, extras };
        let written = order.write().map_err(Refused)?;
        Ok(json!({"yaml": written.yaml, "note": written.note}))
    }
}

/// What can be ordered.
pub fn catalog() -> Result<Value, PlaygroundError> {
    let shapes: Vec<_> =
        shapes::list(None, None).map_err(Refused)?.iter().map(Shape::to_json).collect();
    Ok(json!({"kinds": ScaffoldKind::ALL.map(|kind| kind.to_string()), "shapes": shapes}))
}
