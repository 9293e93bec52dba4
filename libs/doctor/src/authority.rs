//! Whether the API server can still trust a webhook.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use slicegate_kit::object::non_empty;
use x509_parser::pem::Pem;

use super::Check;

/// What is wrong with the `caBundle` of a webhook's `clientConfig`, as the end of a sentence.
pub(super) fn problem(client: &Value, now: SystemTime) -> Option<(Check, String)> {
    let Some(bundle) = non_empty(&client["caBundle"]) else {
        // A URL may have a certificate from a public authority. A Service's name cannot.
        return client["service"].is_object().then(|| (Check::WebhookCaInvalid, "is empty".into()));
    };
    let bundle = BASE64_STANDARD.decode(bundle).unwrap_or_default();
    let ends = Pem::iter_from_buffer(&bundle)
        .map_while(Result::ok)
        .filter_map(|pem| Some(pem.parse_x509().ok()?.validity().not_after.timestamp()));
    // During a rotation the bundle holds the old authority too, so the last to expire counts.
    let Some(end) = ends.max() else {
        return Some((Check::WebhookCaInvalid, "holds no certificate".into()));
    };
    let now = now.duration_since(UNIX_EPOCH).ok()?.as_secs();
    let time = jiff::Timestamp::from_second(end).ok()?;
    (end < now as i64).then(|| (Check::WebhookCaExpired, format!("expired at {time}")))
}
