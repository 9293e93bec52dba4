//! The JSON of the waPC operations, as in Kubewarden, with slicegate's additions.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Context, Finding, Policy, Request, Settings};

/// The input of `validate`.
#[derive(Deserialize)]
pub struct Call<S> {
    request: Request,
    settings: Option<S>,
    /// Sent by slicegate's own host only.
    #[serde(default)]
    pub slicegate: HostFeatures,
}

/// What the host offers beyond Kubewarden's contract.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HostFeatures {
    /// Lists honour `disable_cache`.
    pub uncached_lists: bool,
    /// The reply may hold `findings`.
    pub findings: bool,
}

/// The output of `validate`.
#[derive(Debug, Serialize)]
pub struct Reply {
    accepted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mutated_object: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Finding>,
}

impl<S: Settings> Call<S> {
    pub fn answer<P: Policy<Settings = S>>(self, context: &dyn Context) -> Reply {
        let decision = P::admit(self.request, &self.settings.unwrap_or_default(), context);
        let accepted = decision.allowed();
        Reply {
            accepted,
            message: decision.message(),
            code: (!accepted).then_some(400),
            warnings: decision.warnings(),
            mutated_object: decision.object.filter(|_| accepted),
            findings: if self.slicegate.findings { decision.findings } else { Vec::new() },
        }
    }
}

/// Parses and checks the input of `validate_settings`.
pub fn read_settings<S: Settings>(payload: &str) -> Result<S, String> {
    let settings = serde_json::from_str::<Option<S>>(payload).map_err(|error| {
        // The place is one in JSON that the host made, not in the user's file.
        let text = error.to_string();
        text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).to_owned()
    })?;
    let settings = settings.unwrap_or_default();
    settings.check().map(|()| settings)
}
