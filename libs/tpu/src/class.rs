//! GKE's compute classes. A pod may select only a class, whose priorities name the hardware.

use serde_json::Value;
use slicegate_k8s::affinity::{node_selector, node_terms, values_in};
use slicegate_kit::Context;
use slicegate_kit::context::Get;
use slicegate_kit::names::is_dns_subdomain;
use slicegate_kit::object::{items, non_empty};

use crate::keys::{ACCELERATOR, ACCELERATOR_COUNT, COMPUTE_CLASS, TOPOLOGY};

pub const API_VERSION: &str = "cloud.google.com/v1";
pub const KIND: &str = "ComputeClass";
/// More shapes than this are not looked at.
const MAX_SHAPES: usize = 8;

pub struct ComputeClass {
    pub name: String,
    /// Those of its priorities, each once, in their order.
    pub shapes: Vec<ClassShape>,
    /// Some priority names no TPU shape, or there are too many.
    is_open: bool,
}

#[derive(PartialEq)]
pub struct ClassShape {
    pub accelerator: String,
    pub topology: String,
    /// The chips of a node.
    pub chips: Option<u64>,
}

/// The class that a pod or template leaves its topology to.
pub fn selected_by(pod: &Value) -> Option<&str> {
    let selected =
        |wanted| node_selector(pod).find(|(key, _)| *key == wanted).map(|(_, value)| value);
    let class = selected(COMPUTE_CLASS).filter(|name| is_dns_subdomain(name))?;
    let has_topology = selected(TOPOLOGY).is_some()
        || node_terms(pod).iter().any(|it| values_in(it, TOPOLOGY).is_some());
    (!has_topology).then_some(class)
}

impl ComputeClass {
    /// `None` also where the class cannot be read.
    pub fn of(pod: &Value, context: &dyn Context) -> Option<Self> {
        let name = selected_by(pod)?;
        let query =
            Get { namespace: None, disable_cache: false, ..Get::new(API_VERSION, KIND, "", name) };
        let object = context.get(&query.masked(&["spec.priorities.tpu"])).ok()??;
        let mut class = Self { name: name.into(), shapes: Vec::new(), is_open: false };
        let own = pod["spec"]["nodeSelector"][ACCELERATOR].as_str();
        for priority in items(&object["spec"]["priorities"]) {
            match ClassShape::read(&priority["tpu"]) {
                Some(shape)
                    if class.shapes.contains(&shape)
                        || own.is_some_and(|it| it != shape.accelerator) => {}
                Some(shape) if class.shapes.len() < MAX_SHAPES => class.shapes.push(shape),
                _ => class.is_open = true,
            }
        }
        Some(class)
    }

    /// The shape that a pod gets, whichever priority GKE takes.
    pub fn only_shape(&self) -> Option<&ClassShape> {
        self.shapes.first().filter(|_| self.shapes.len() == 1 && !self.is_open)
    }
}

impl ClassShape {
    fn read(tpu: &Value) -> Option<Self> {
        let [accelerator, topology] =
            ["type", "topology"].map(|key| non_empty(&tpu[key]).map(String::from));
        Some(Self { accelerator: accelerator?, topology: topology?, chips: tpu["count"].as_u64() })
    }

    /// The pod, with the labels of this shape's nodes among its selectors.
    pub fn given_to(&self, pod: &Value) -> Value {
        let mut pod = pod.clone();
        let selector = &mut pod["spec"]["nodeSelector"];
        selector[ACCELERATOR] = self.accelerator.as_str().into();
        selector[TOPOLOGY] = self.topology.as_str().into();
        if let Some(chips) = self.chips {
            selector[ACCELERATOR_COUNT] = chips.to_string().into();
        }
        pod
    }
}
