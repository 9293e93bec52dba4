//! A certificate that the server makes for itself, so that no render of the chart has to.
//!
//! The replicas agree through a Secret: the first to write it wins. Each keeps the authority in the
//! `caBundle` of the registrations, and puts it there before it serves the certificate.

mod issue;

use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use futures::stream::{self, StreamExt};
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::core::GroupVersionKind;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use self::issue::Issued;
use super::tls::{CertificateSource, Pair};

/// Helm may create the role and the Secret after the pod.
const PATIENCE: Duration = Duration::from_secs(20);
const RETRY: Duration = Duration::from_secs(1);
/// For one pass over the three objects.
const PASS_LIMIT: Duration = Duration::from_secs(10);
/// For every API server to see a new bundle.
const SPREAD: Duration = Duration::from_secs(3);
/// With no event, only a renewal can be due.
const IDLE: Duration = Duration::from_secs(3600);

pub struct OwnCertificate {
    pub namespace: String,
    pub secret: String,
    /// The name of the Service, and of both webhook configurations.
    pub webhook: String,
}

struct Keeper {
    names: OwnCertificate,
    secrets: Api<DynamicObject>,
    registrations: [Api<DynamicObject>; 2],
}

impl OwnCertificate {
    /// Returns once the registrations trust the certificate, and keeps them so in the background.
    pub(super) async fn keep(self, client: Client) -> Result<CertificateSource> {
        let resource =
            |group, kind| ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind));
        let kinds = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
        let keeper = Keeper {
            secrets: Api::namespaced_with(client.clone(), &self.namespace, &resource("", "Secret")),
            registrations: kinds.map(|kind| {
                Api::all_with(client.clone(), &resource("admissionregistration.k8s.io", kind))
            }),
            names: self,
        };
        let started = Instant::now();
        let issued = loop {
            match keeper.pass(None).await {
                Ok(issued) => break issued,
                Err(error) if started.elapsed() > PATIENCE => return Err(error),
                Err(error) => wait_after(&error).await,
            }
        };
        let (served, receiver) = watch::channel(issued.pair.clone());
        tokio::spawn(keeper.follow(issued, served));
        Ok(CertificateSource::Own(receiver))
    }
}

impl Keeper {
    async fn follow(self, mut in_use: Issued, served: watch::Sender<Pair>) {
        let registrations = self.registrations.iter().map(|api| (api, &self.names.webhook));
        let watched = registrations.chain([(&self.secrets, &self.names.secret)]);
        let watches = watched.map(|(api, name)| {
            let only = watcher::Config::default().fields(&format!("metadata.name={name}"));
            watcher(api.clone(), only).default_backoff().map(drop).boxed()
        });
        let mut events = stream::select_all(watches.collect::<Vec<_>>()).ready_chunks(64);
        loop {
            match self.pass(Some(&in_use)).await {
                Ok(issued) if issued.pair == in_use.pair => _ = timeout(IDLE, events.next()).await,
                Ok(issued) => {
                    sleep(SPREAD).await;
                    served.send_replace(issued.pair.clone());
                    in_use = issued;
                }
                Err(error) => wait_after(&error).await,
            }
        }
    }

    /// Gives the Secret's certificate, which the registrations now trust beside the one `in_use`.
    async fn pass(&self, in_use: Option<&Issued>) -> Result<Issued> {
        let pass = async {
            let stored = self.stored().await;
            // Whatever has become of the Secret, calls must go on.
            if let Some(issued) = stored.as_ref().ok().or(in_use) {
                let in_use = in_use.unwrap_or(issued);
                let [first, second] = &self.registrations;
                tokio::try_join!(
                    self.publish(first, issued, in_use),
                    self.publish(second, issued, in_use)
                )?;
            }
            stored
        };
        timeout(PASS_LIMIT, pass).await.context("the API server gave no answer")?
    }

    async fn stored(&self) -> Result<Issued> {
        let OwnCertificate { namespace, secret: name, webhook } = &self.names;
        let host = format!("{webhook}.{namespace}.svc");
        let failed = |verb| format!("cannot {verb} the Secret {namespace}/{name}");
        loop {
            let mut secret = self.secrets.get(name).await.with_context(|| failed("get"))?;
            if let Some(issued) = Issued::read(&secret.data["data"], &host, SystemTime::now()) {
                return Ok(issued);
            }
            let issued = Issued::new(&host, SystemTime::now())?;
            secret.data["data"] = issued.data();
            if write(&self.secrets, name, &secret).await.with_context(|| failed("update"))? {
                tracing::info!(secret = name, "made a certificate");
                return Ok(issued);
            }
        }
    }

    async fn publish(
        &self,
        api: &Api<DynamicObject>,
        issued: &Issued,
        in_use: &Issued,
    ) -> Result<()> {
        let OwnCertificate { namespace, webhook: name, .. } = &self.names;
        let failed = |verb| format!("cannot {verb} the webhook configuration {name}");
        // The chart leaves out a configuration for which it has no policy.
        while let Some(mut found) = api.get_opt(name).await.with_context(|| failed("get"))? {
            let mut is_changed = false;
            let webhooks = found.data.get_mut("webhooks").and_then(|all| all.as_array_mut());
            for client in webhooks.into_iter().flatten().map(|each| &mut each["clientConfig"]) {
                if client["service"]["name"] == *name
                    && client["service"]["namespace"] == *namespace
                    && let Some(bundle) =
                        issued.bundle(&client["caBundle"], in_use, SystemTime::now())
                {
                    client["caBundle"] = bundle.into();
                    is_changed = true;
                }
            }
            if !is_changed || write(api, name, &found).await.with_context(|| failed("update"))? {
                break;
            }
        }
        Ok(())
    }
}

/// False if somebody else wrote the object since it was read.
async fn write(api: &Api<DynamicObject>, name: &str, object: &DynamicObject) -> Result<bool> {
    let params = PostParams { field_manager: Some("slicegate".into()), ..PostParams::default() };
    match api.replace(name, &params, object).await {
        Ok(_) => Ok(true),
        Err(kube::Error::Api(status)) if status.code == 409 => Ok(false),
        Err(error) => Err(error.into()),
    }
}

async fn wait_after(error: &anyhow::Error) {
    tracing::warn!(cause = format!("{error:#}"), "cannot keep the certificate; trying again");
    sleep(RETRY).await;
}
