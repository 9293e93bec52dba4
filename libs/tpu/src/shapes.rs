//! The slices that the catalog offers, for someone who knows only how many chips they want.

use serde_json::{Value, json};

use crate::catalog::{self, ACCELERATORS, Accelerator};
use crate::{Topology, count};

/// One way to run a topology.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub accelerator: &'static str,
    pub topology: Topology,
    pub chips_per_pod: u64,
    pub machine_type: String,
}

impl Shape {
    pub fn hosts(&self) -> u64 {
        self.topology.chips() / self.chips_per_pod
    }

    /// An entry of `slicegate shapes -o json`.
    pub fn to_json(&self) -> Value {
        json!({
            "accelerator": self.accelerator,
            "topology": self.topology.to_string(),
            "chips": self.topology.chips(),
            "hosts": self.hosts(),
            "chipsPerPod": self.chips_per_pod,
            "machineType": self.machine_type,
        })
    }
}

/// The shapes of one accelerator or of all, and of one size or of all. For each size, the most
/// compact topology and the fewest hosts come first. An error says what there is in their place.
pub fn list(accelerator: Option<&str>, chips: Option<u64>) -> Result<Vec<Shape>, String> {
    let accelerators = match accelerator {
        Some(name) => std::slice::from_ref(find(name)?),
        None => &ACCELERATORS,
    };
    let mut shapes = Vec::new();
    for known in accelerators {
        shapes.extend(
            known.topologies().iter().flat_map(|each| layouts(known, each).unwrap_or_default()),
        );
    }
    let Some(chips) = chips else { return Ok(shapes) };
    let sizes = || shapes.iter().map(|shape| shape.topology.chips());
    if !sizes().any(|size| size == chips) {
        let nearest = [
            sizes().filter(|size| *size < chips).max(),
            sizes().filter(|size| *size > chips).min(),
        ];
        let nearest: Vec<_> = nearest.iter().flatten().map(u64::to_string).collect();
        return Err(format!(
            "{} has no slice of {}. The nearest {} {}.",
            accelerator.unwrap_or("The catalog"),
            count(chips, "chip"),
            if nearest.len() == 1 { "size is" } else { "sizes are" },
            nearest.join(" and ")
        ));
    }
    shapes.retain(|shape| shape.topology.chips() == chips);
    Ok(shapes)
}

/// The shapes of one topology, the one with the fewest hosts first.
pub fn of_topology(accelerator: &str, topology: &str) -> Result<Vec<Shape>, String> {
    let known = find(accelerator)?;
    let parsed = topology.parse().map_err(|error| format!("The topology {topology:?} {error}."))?;
    layouts(known, &parsed)
        .map_err(|rule| format!("{topology} is not a known shape of {accelerator}: {rule}."))
}

fn layouts(known: &'static Accelerator, topology: &Topology) -> Result<Vec<Shape>, String> {
    let shape = |chips: &u64| Shape {
        accelerator: known.name,
        topology: topology.clone(),
        chips_per_pod: *chips,
        machine_type: known.machine_type(*chips),
    };
    Ok(known.host_sizes_for(topology)?.iter().rev().map(shape).collect())
}

fn find(name: &str) -> Result<&'static Accelerator, String> {
    catalog::find(name).ok_or_else(|| {
        let advice = match catalog::nearest(name) {
            Some(nearest) => format!("Did you mean {}?", nearest.name),
            None => {
                format!("Those are {}.", ACCELERATORS.each_ref().map(|known| known.name).join(", "))
            }
        };
        format!("{name:?} is not a known accelerator. {advice}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_size(accelerator: &str, chips: u64) -> Result<Vec<(String, u64)>, String> {
        let shapes = list(Some(accelerator), Some(chips))?;
        Ok(shapes.iter().map(|shape| (shape.topology.to_string(), shape.hosts())).collect())
    }

    #[test]
    fn the_most_compact_shape_comes_first() {
        let cubes = [("8x8x8".into(), 128), ("4x8x16".into(), 128), ("4x4x32".into(), 128)];
        assert_eq!(of_size("tpu7x", 512).unwrap(), cubes);
        assert_eq!(of_size("tpu-v6e-slice", 8).unwrap(), [("2x4".into(), 1), ("2x4".into(), 2)]);
    }

    #[test]
    fn a_size_that_does_not_exist_gets_its_neighbours() {
        let error = of_size("tpu7x", 100).unwrap_err();
        assert_eq!(error, "tpu7x has no slice of 100 chips. The nearest sizes are 64 and 128.");
        assert!(of_size("tpu-v6e-slice", 512).unwrap_err().ends_with("The nearest size is 256."));
        assert!(of_size("v6e", 4).unwrap_err().ends_with("Did you mean tpu-v6e-slice?"));
    }
}
