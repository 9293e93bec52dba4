//! Keeps one kind in the mirror as it is in the cluster.
//!
//! kube's `watcher` is not used: it does not say when a watch has opened, or has come back.

use std::cell::RefCell;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures::{AsyncBufReadExt, StreamExt};
use kube::Client;
use kube::api::WatchParams;
use serde::Deserialize;
use serde_json::Value;
use slicegate_runtime::client::describe;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::mirror::Mirror;
use crate::doctor::lister::{ListSource, Listed};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const SLOWEST_RETRY: Duration = Duration::from_secs(5);
/// How often a kind that is not installed is looked for.
const LOOK_AGAIN: Duration = Duration::from_secs(8);
/// The API server ends each watch after this long, so a dead connection shows soon after.
const WATCH_SECONDS: u32 = 60;
const ANSWER: Duration = Duration::from_secs(10);
const PULSE: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct WatchEvent {
    r#type: String,
    object: Value,
}

pub(super) struct Feed<'a> {
    pub source: ListSource,
    pub client: &'a Client,
    pub mirror: &'a RefCell<Mirror>,
}

impl Feed<'_> {
    /// Lists anew after any error, since changes may have been missed.
    pub async fn run(self) -> Infallible {
        let mut delay = FIRST_RETRY;
        loop {
            let started = Instant::now();
            let Err(trouble) = self.follow().await;
            self.mirror.borrow_mut().lose(&self.source, format!("{trouble:#}"));
            let ran_well = started.elapsed() > 4 * SLOWEST_RETRY;
            delay = if ran_well { FIRST_RETRY } else { SLOWEST_RETRY.min(2 * delay) };
            sleep(delay).await;
        }
    }

    async fn follow(&self) -> Result<Infallible> {
        let (api_version, mut version) = loop {
            match self.list().await? {
                Listed::Whole { api_version, version } => break (api_version, version),
                Listed::Refused(words) => bail!(words),
                Listed::NotInstalled => self.mirror.borrow_mut().regain(&self.source),
            }
            sleep(LOOK_AGAIN).await;
        };
        loop {
            let opened = Instant::now();
            let overdue = opened + Duration::from_secs(WATCH_SECONDS.into()) + ANSWER;
            let watch = timeout_at(overdue, self.watch(api_version, &mut version));
            watch.await.context("the watch has gone silent")??;
            // A proxy that ends each watch at once must not make this spin.
            sleep_until(opened + FIRST_RETRY).await;
        }
    }

    async fn list(&self) -> Result<Listed> {
        let Self { source, client, mirror } = self;
        mirror.borrow_mut().begin_list(source);
        let listed = source.list(client, |object| mirror.borrow_mut().put(source, object)).await;
        let is_whole = matches!(listed, Ok(Listed::Whole { .. } | Listed::NotInstalled));
        mirror.borrow_mut().end_list(source, is_whole);
        listed
    }

    /// Applies changes until the API server ends the watch, and moves `version` on.
    async fn watch(&self, api_version: &str, version: &mut String) -> Result<()> {
        let Self { source, client, mirror } = self;
        let params = WatchParams::default().labels(&source.labels).fields(&source.fields);
        let request =
            source.collection(api_version).watch(&params.timeout(WATCH_SECONDS), version)?;
        let stream = client.request_stream(request).await.map_err(|it| anyhow!(describe(it)))?;
        mirror.borrow_mut().regain(source);
        let mut lines = std::pin::pin!(stream.lines());
        while let Some(line) = lines.next().await {
            let line = line.context("the watch broke")?;
            let WatchEvent { r#type, object } =
                serde_json::from_str(&line).context("the watch sent what cannot be read")?;
            let Some(next) =
                object["metadata"]["resourceVersion"].as_str().filter(|_| r#type != "ERROR")
            else {
                bail!("the watch ended: {}", object["message"].as_str().unwrap_or(&r#type));
            };
            *version = next.into();
            match r#type.as_str() {
                "ADDED" | "MODIFIED" => mirror.borrow_mut().put(source, object),
                "DELETED" => mirror.borrow_mut().delete(source, &object),
                _ => {}
            }
        }
        Ok(())
    }
}

/// An API server that hangs leaves its watches open and silent, as a quiet cluster does.
pub(super) async fn take_pulse(client: &Client, tell: impl Fn(Option<String>)) -> Infallible {
    loop {
        tell(match timeout(ANSWER, client.apiserver_version()).await {
            // Any answer will do.
            Ok(Ok(_) | Err(kube::Error::Api(_))) => None,
            Ok(Err(error)) => Some(describe(error)),
            Err(_) => Some(format!("no answer in {ANSWER:?}")),
        });
        sleep(PULSE).await;
    }
}
