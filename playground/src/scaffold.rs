//! `slicegate shapes` and `slicegate new`. js/src/scaffold.ts describes the JSON.

use serde::Deserialize;
use serde_json::{Value, json};
use slicegate_tpu::shapes::{self, Shape};
use slicegate_workloads::scaffold::{self, Kind, Size};

use crate::PlaygroundError::{self, NoSize, Refused};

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
}

impl OrderForm {
    pub fn write(self) -> Result<Value, PlaygroundError> {
        let Self { kind, accelerator, chips, topology, chips_per_pod, slices, name } = self;
        let size = match (chips, topology) {
            (Some(chips), None) => Size::Chips(chips),
            (None, Some(topology)) => Size::Topology(topology),
            _ => return Err(NoSize),
        };
        let kind = kind
            .parse()
            .map_err(|known| Refused(format!("There is no kind {kind:?}: {known}.")))?;
        let (slices, name) = (slices.unwrap_or(1), name.unwrap_or_else(|| "train".into()));
        let written = scaffold::Order { kind, accelerator, size, chips_per_pod, slices, name }
            .write()
            .map_err(Refused)?;
        Ok(json!({"yaml": written.yaml, "note": written.note}))
    }
}

/// What can be ordered.
pub fn catalog() -> Result<Value, PlaygroundError> {
    let shapes: Vec<_> =
        shapes::list(None, None).map_err(Refused)?.iter().map(Shape::to_json).collect();
    Ok(json!({"kinds": Kind::ALL.map(|kind| kind.to_string()), "shapes": shapes}))
}
