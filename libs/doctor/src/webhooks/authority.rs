//! Whether the API server can still trust a webhook.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use slicegate_kit::Code;
use slicegate_kit::object::{annotation, non_empty};
use x509_parser::pem::Pem;

use super::entry::Webhook;
use crate::cause::{Advice, Cause};
use crate::codes::{WEBHOOK_CA_EXPIRED, WEBHOOK_CA_INVALID};
use crate::kubectl::Kubectl;
use crate::snapshot::{Pod, helm_release};
use crate::text::date;

/// What is wrong with a webhook's `caBundle`, as the end of a sentence.
pub(super) fn problem(webhook: &Webhook, now: i64) -> Option<(Code, String)> {
    let client = &webhook.spec["clientConfig"];
    let Some(bundle) = non_empty(&client["caBundle"]) else {
        // A URL may have a certificate from a public authority. A Service's name cannot.
        return client["service"].is_object().then(|| (WEBHOOK_CA_INVALID, "is empty".into()));
    };
    let bundle = BASE64_STANDARD.decode(bundle).unwrap_or_default();
    let ends = Pem::iter_from_buffer(&bundle)
        .map_while(Result::ok)
        .filter_map(|pem| Some(pem.parse_x509().ok()?.validity().not_after.timestamp()));
    // During a rotation the bundle holds the old authority too, so the last to expire counts.
    let Some(end) = ends.max() else {
        return Some((WEBHOOK_CA_INVALID, "holds no certificate".into()));
    };
    (end < now).then(|| (WEBHOOK_CA_EXPIRED, format!("expired at {}", date(end))))
}

/// One cause for the webhooks of a configuration, which mostly share their authority.
pub(super) fn check<'a>(
    webhooks: &[&Webhook],
    pods: &[&'a Pod],
    now: i64,
    kubectl: &Kubectl,
) -> Option<Cause<'a>> {
    let broken: Vec<_> = webhooks.iter().copied().filter(|it| problem(it, now).is_some()).collect();
    let first = broken.first()?;
    let (code, cause) = problem(first, now)?;
    let is_hit = |pod: &&Pod| broken.iter().any(|webhook| webhook.miss(pod).is_none());
    let pods: Vec<_> = pods.iter().copied().filter(is_hit).collect();
    let effect = match first.fails_closed() {
        true => "new objects are refused",
        false => "new objects pass untouched",
    };
    let message = format!("The CA bundle of {} {cause}, so {effect}.", first.resource);
    Some(Cause::new(code, &pods, message, advice(first, &broken, kubectl)))
}

fn advice(first: &Webhook, broken: &[&Webhook], kubectl: &Kubectl) -> Advice {
    let certificate = annotation(first.configuration, "cert-manager.io/inject-ca-from");
    if let Some((namespace, name)) = certificate.and_then(|text| text.split_once('/')) {
        let words = ["renew", &format!("--namespace={namespace}"), "--", name];
        let fix = "See that cert-manager and its CA injector run, and renew the certificate.";
        return Advice::run(fix, kubectl.command_of("cmctl", words));
    }
    if let Some(release) = helm_release(first.configuration) {
        let change = match first.policy() {
            Some(_) => {
                "With certificates.source: secret, set certificates.caBundle to the new authority. \
                 With self-signed, delete the release's TLS Secret. Then upgrade the release."
            }
            None => "Give its chart a valid certificate, and upgrade the release.",
        };
        return format!("{release} owns the registration. {change}").into();
    }
    let edits =
        broken.iter().flat_map(|webhook| webhook.edit("clientConfig/caBundle", json!("@CA@")));
    // The patch is in single quotes, which close around the substitution.
    let command = first
        .patch(edits, kubectl)
        .replace(r#""@CA@""#, r#""'"$(base64 < ca.crt | tr -d '\n')"'""#);
    Advice::run(
        "Give the webhook a valid certificate, save its authority as ca.crt, and register that.",
        command,
    )
}
