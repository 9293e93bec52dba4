//! What one policy may ask of the host. Whoever can push a tag can change what its module declares,
//! so such a module gets only what the config grants.

use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::json;

use super::Lookups;
use super::capabilities::{DNS_LOOKUP, IMAGE_LOOKUPS, IMPLIED, covers, declared, offered};
use crate::engine::{Metadata, ResourceKind};

/// What whoever runs the host has said. `None` leaves it to the module's metadata.
#[derive(Clone, Debug, Default)]
pub struct Granted {
    pub kinds: Option<Vec<ResourceKind>>,
    /// Names of callbacks, which may end in `*`.
    pub capabilities: Option<Vec<String>>,
    pub lookups: Arc<Lookups>,
    pub is_by_tag: bool,
}

pub struct Grants {
    pub kinds: Vec<ResourceKind>,
    capabilities: Vec<String>,
    /// The config lists the capabilities, so no others are implied.
    is_listed: bool,
    pub lookups: Arc<Lookups>,
}

impl Grants {
    /// Fails for a module by tag that declares more than has been decided on: without its reads,
    /// some policies admit everything.
    pub fn new(policy: &str, metadata: &Metadata, granted: Granted) -> Result<Self> {
        let Granted { kinds, capabilities, lookups, is_by_tag } = granted;
        let own: Vec<String> = declared(metadata).map(String::from).collect();
        let is_a_right =
            |name: &&str| !IMPLIED.contains(name) && lacking_flag(&lookups, name).is_none();
        let is_wanted = |name| own.iter().any(|pattern| covers(pattern, name));
        let mut lines = String::new();
        if kinds.is_none() && !metadata.context_aware_resources.is_empty() {
            lines +=
                &format!("\ncontextAwareResources: {}", json!(metadata.context_aware_resources));
        }
        if capabilities.is_none() && offered().filter(is_a_right).any(is_wanted) {
            lines += &format!("\nhostCapabilities: {}", json!(own));
        }
        if is_by_tag && !lines.is_empty() {
            bail!(
                "policy {policy} is pulled by a tag, which gives it no rights. Name it by its digest, \
                 or grant what it asks for in its entry of the config:{lines}"
            );
        }
        Ok(Self {
            kinds: kinds.unwrap_or_else(|| metadata.context_aware_resources.clone()),
            is_listed: capabilities.is_some(),
            capabilities: capabilities.unwrap_or(own),
            lookups,
        })
    }

    /// Older modules declare no capabilities, so unless the config lists some, a kind that may be
    /// read implies the calls that read it.
    pub fn require(&self, capability: &str) -> Result<(), String> {
        if let Some(flag) = lacking_flag(&self.lookups, capability) {
            return Err(refusal(capability, &format!("Start slicegate with {flag}")));
        }
        let is_implied = !self.is_listed && IMPLIED.contains(&capability);
        if is_implied || self.capabilities.iter().any(|pattern| covers(pattern, capability)) {
            return Ok(());
        }
        let place =
            if self.is_listed { "the config" } else { "the module's metadata, or in the config" };
        Err(refusal(capability, &format!("Add it to hostCapabilities in {place}")))
    }
}

/// The flag that would turn this callback on, if it is off.
fn lacking_flag(lookups: &Lookups, capability: &str) -> Option<&'static str> {
    if IMAGE_LOOKUPS.contains(&capability) && !lookups.access.image_lookups {
        Some("--image-lookups")
    } else if capability == DNS_LOOKUP && !lookups.access.dns_lookups {
        Some("--dns-lookups")
    } else {
        None
    }
}

/// It starts with Kubewarden's words, which policies look for.
fn refusal(capability: &str, fix: &str) -> String {
    format!("Policy has not been granted access to the '{capability}' host capability. {fix}.")
}
