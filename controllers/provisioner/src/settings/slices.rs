//! The settings of static pools and Slices.

use std::time::Duration;

use slicegate_kit::names::is_dns_label;
use slicegate_runtime::parse_duration;

use super::env::{Environment, boolean, number, positive_duration};

#[derive(Clone, Debug)]
pub struct SliceSettings {
    /// One switch turns on both, as in Google's provisioner.
    pub is_enabled: bool,
    /// Where the ConfigMap of static pools is.
    pub namespace: String,
    pub create_concurrency: usize,
    pub delete_concurrency: usize,
    pub create_timeout: Duration,
    pub recreate_conditions: Vec<RecreateCondition>,
    pub recreate_wait: Duration,
}

/// A state of a Slice's condition `Ready` for which it is made again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecreateCondition {
    pub reason: String,
    /// A part of the message; may be empty.
    pub text: String,
}

impl SliceSettings {
    pub(super) fn read(env: &mut Environment) -> Self {
        let seconds = Duration::from_secs;
        let namespace = |text: &str| {
            is_dns_label(text).then(|| text.into()).ok_or("expected a namespace".into())
        };
        Self {
            is_enabled: env.get("ENABLE_SLICE_CONTROLLER", boolean).unwrap_or(false),
            namespace: env.get("POD_NAMESPACE", namespace).unwrap_or("default".into()),
            create_concurrency: env
                .get("STATIC_NODEPOOL_CREATE_CONCURRENCY", number(1, 1000))
                .unwrap_or(3) as usize,
            delete_concurrency: env
                .get("STATIC_NODEPOOL_DELETE_CONCURRENCY", number(1, 1000))
                .unwrap_or(3) as usize,
            create_timeout: env
                .get("STATIC_NODEPOOL_CREATE_TIMEOUT", positive_duration)
                .unwrap_or(seconds(600)),
            recreate_conditions: env
                .get("SLICE_RECREATE_CONDITIONS", conditions)
                .unwrap_or_default(),
            recreate_wait: env
                .get("SLICE_CONDITIONAL_RECREATE_WAIT", parse_duration)
                .unwrap_or(seconds(60)),
        }
    }
}

/// A comma between quotes is a part of the message.
fn conditions(list: &str) -> Result<Vec<RecreateCondition>, String> {
    let mut is_quoted = false;
    let entries = list.split(|c| {
        is_quoted ^= c == '\'';
        c == ',' && !is_quoted
    });
    let condition = |entry: &str| {
        let (reason, text) =
            entry.split_once(':').map_or((entry, "''"), |(a, b)| (a.trim(), b.trim()));
        let is_word =
            !reason.is_empty() && reason.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let text =
            text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).filter(|_| is_word);
        let text = text.ok_or_else(|| {
            format!("expected Reason or Reason:'part of the message', not {entry:?}")
        })?;
        Ok(RecreateCondition { reason: reason.into(), text: text.into() })
    };
    entries.map(str::trim).filter(|entry| !entry.is_empty()).map(condition).collect()
}
