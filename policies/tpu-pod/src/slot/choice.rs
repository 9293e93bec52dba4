use slicegate_kit::Finding;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub replica: u32,
    pub host: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotSource {
    KubeRay,
    /// The pod already carries this policy's result.
    EarlierPass,
    /// Another webhook has given the pod this slot, and no other pod holds it.
    OtherWebhook,
    Lookup,
}

pub struct Choice {
    pub slot: Slot,
    pub source: SlotSource,
    /// The name that fences the slot.
    pub pod_name: Option<String>,
    pub warnings: Vec<Finding>,
    /// How often a slot that the cache proposed turned out to be held.
    pub found_taken: u32,
}

impl Choice {
    pub fn new(slot: Slot, source: SlotSource) -> Self {
        Self { slot, source, pod_name: None, warnings: Vec::new(), found_taken: 0 }
    }
}
