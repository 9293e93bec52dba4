use std::sync::Arc;

use slicegate_kit::object::items;

use crate::engine::Metadata;
use crate::oci::ImageConfigs;

const CAPABILITY: &str = "oci/v1/oci_manifest_config";

/// Whether one policy may look container images up: its module must declare that it does, and
/// whoever runs the host must allow it.
pub struct ImageAccess(Result<Arc<ImageConfigs>, &'static str>);

impl ImageAccess {
    pub fn new(metadata: &Metadata, images: Option<Arc<ImageConfigs>>) -> Self {
        let declared = metadata.other.get("hostCapabilities").map_or(&[][..], items);
        let covers = |name: &str| match name.strip_suffix('*') {
            Some(prefix) => CAPABILITY.starts_with(prefix),
            None => name == CAPABILITY,
        };
        Self(match declared.iter().filter_map(|name| name.as_str()).any(covers) {
            true => images.ok_or("Start slicegate with --image-lookups"),
            false => Err("Add it to hostCapabilities in the module's metadata"),
        })
    }

    /// A refusal starts with Kubewarden's words, which policies look for.
    pub fn granted(&self) -> Result<&ImageConfigs, String> {
        self.0.as_deref().map_err(|fix| {
            format!(
                "Policy has not been granted access to the '{CAPABILITY}' host capability. {fix}."
            )
        })
    }
}
