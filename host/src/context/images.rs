use std::sync::Arc;

use super::capabilities::{IMAGE_CONFIG, declared};
use crate::engine::Metadata;
use crate::oci::ImageConfigs;

/// Whether one policy may look container images up: its module must declare that it does, and
/// whoever runs the host must allow it.
pub struct ImageAccess(Result<Arc<ImageConfigs>, &'static str>);

impl ImageAccess {
    pub fn new(metadata: &Metadata, images: Option<Arc<ImageConfigs>>) -> Self {
        let covers = |name: &str| match name.strip_suffix('*') {
            Some(prefix) => IMAGE_CONFIG.starts_with(prefix),
            None => name == IMAGE_CONFIG,
        };
        Self(match declared(metadata).any(covers) {
            true => images.ok_or("Start slicegate with --image-lookups"),
            false => Err("Add it to hostCapabilities in the module's metadata"),
        })
    }

    /// A refusal starts with Kubewarden's words, which policies look for.
    pub fn granted(&self) -> Result<&ImageConfigs, String> {
        self.0.as_deref().map_err(|fix| {
            format!(
                "Policy has not been granted access to the '{IMAGE_CONFIG}' host capability. {fix}."
            )
        })
    }
}
