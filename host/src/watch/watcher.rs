//! The loop: it lets the feeds work, examines the cluster when that is due, and tells of it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::StreamExt;
use futures::future::{AbortHandle, abortable};
use futures::stream::FuturesUnordered;
use kube::Client;
use prometheus_client::registry::Registry;
use serde_json::Value;
use slicegate_doctor::{Report, Settings, Snapshot, examine, webhook_services};
use slicegate_runtime::{Election, Role, probes};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::event::{self, COMPONENT, Record};
use super::feed::{Feed, take_pulse};
use super::herald::Herald;
use super::metrics::Metrics;
use super::mirror::Mirror;
use super::pace::Pace;
use super::sight::Sight;
use super::tracker::{Change, Tracker};
use crate::doctor::lister::ListSource;
use crate::doctor::sources;

const TICK: Duration = Duration::from_millis(500);
/// The most writes under way at once.
const WRITES: usize = 32;

pub(crate) struct Options {
    pub client: Client,
    pub settings: Settings,
    pub metrics_address: Vec<SocketAddr>,
    /// Without it, nothing is written, and no Lease is taken.
    pub writes_events: bool,
    pub lease_namespace: Option<String>,
}

/// Tells the snapshot what the policies would deny.
pub(crate) trait Auditor {
    async fn audit(&mut self, snapshot: &mut Snapshot, settings: &Settings);
}

/// Where people read along.
pub(crate) trait Screen {
    fn show_sight(&mut self, sight: &Sight, now: i64);
    fn show_report(&mut self, report: &Report, changes: &[Change], now: i64);
}

/// Runs until SIGTERM or SIGINT.
pub(crate) async fn run(
    options: Options,
    auditor: impl Auditor,
    screen: impl Screen,
) -> Result<()> {
    let Options { client, settings, metrics_address, writes_events, lease_namespace } = options;
    let [term, interrupt] = [SignalKind::terminate(), SignalKind::interrupt()].map(signal);
    let (mut term, mut interrupt) = (term?, interrupt?);
    let (mirror, metrics) = (RefCell::default(), Metrics::default());
    metrics.figures().sight = Mirror::default().sight(super::now());
    if !metrics_address.is_empty() {
        serve(&metrics_address, metrics.clone())?;
    }
    let stop = CancellationToken::new();
    let election = writes_events.then(|| {
        let election = Election::in_namespace(client.clone(), COMPONENT, lease_namespace);
        tokio::spawn(contend(election, metrics.clone(), stop.clone()))
    });
    let (tracker, herald, writes) = Default::default();
    let mut watcher = Watcher {
        client: &client,
        mirror: &mirror,
        settings,
        metrics,
        auditor,
        screen,
        tracker,
        herald,
        writes,
        pace: Pace::new(),
    };
    tokio::select! {
        _ = term.recv() => {}
        _ = interrupt.recv() => {}
        () = watcher.run() => {}
    }
    watcher.writes.shutdown().await;
    stop.cancel();
    if let Some(election) = election {
        election.await?;
    }
    Ok(())
}

async fn contend(mut election: Election, metrics: Metrics, stop: CancellationToken) {
    stop.run_until_cancelled(election.contend(|role| metrics.figures().role = role)).await;
    election.release().await;
}

fn serve(addresses: &[SocketAddr], metrics: Metrics) -> Result<()> {
    let listener = probes::bind(addresses).context("--metrics-address")?;
    info!("serving metrics on http://{}", listener.local_addr()?);
    let mut registry = Registry::default();
    registry.register_collector(Box::new(metrics.clone()));
    let registry = Arc::new(registry);
    let readiness = move || match metrics.figures().sight.troubles().next() {
        Some((kind, trouble)) => Err(format!("{kind} is not seen: {trouble}")),
        None => Ok(()),
    };
    let page = axum::routing::get(async move || probes::metrics(&registry));
    tokio::spawn(
        axum::serve(listener, probes::routes(readiness).route("/metrics", page)).into_future(),
    );
    Ok(())
}

struct Watcher<'a, A, S> {
    client: &'a Client,
    mirror: &'a RefCell<Mirror>,
    settings: Settings,
    metrics: Metrics,
    auditor: A,
    screen: S,
    tracker: Tracker,
    herald: Herald,
    writes: JoinSet<(Value, Result<()>)>,
    pace: Pace,
}

impl<A: Auditor, S: Screen> Watcher<'_, A, S> {
    async fn run(&mut self) {
        let (client, mirror) = (self.client, self.mirror);
        let (mut feeds, mut handles) = (FuturesUnordered::new(), BTreeMap::<_, AbortHandle>::new());
        let pulse = take_pulse(client, |trouble| mirror.borrow_mut().set_trouble(None, trouble));
        let (mut pulse, mut last) = (std::pin::pin!(pulse), Instant::now());
        loop {
            let wanted = self.sources();
            for (source, handle) in handles.extract_if(.., |source, _| !wanted.contains(source)) {
                handle.abort();
                mirror.borrow_mut().close(&source);
            }
            for source in wanted {
                handles.entry(source.clone()).or_insert_with(|| {
                    mirror.borrow_mut().open(source.clone());
                    let (feed, handle) = abortable(Feed { source, client, mirror }.run());
                    feeds.push(feed);
                    handle
                });
            }
            self.step(std::mem::replace(&mut last, Instant::now()).elapsed()).await;
            let work = async { tokio::join!(&mut pulse, feeds.by_ref().count()) };
            _ = tokio::time::timeout(TICK, work).await;
        }
    }

    /// Doctor's kinds, our own Events, and what stands behind each webhook that is registered now.
    fn sources(&self) -> BTreeSet<ListSource> {
        let webhooks = webhook_services(self.mirror.borrow().objects.snapshot(), &self.settings);
        let of_webhooks = webhooks.iter().flat_map(|(namespace, name)| {
            [sources::webhook_config(namespace, name), sources::webhook_endpoints(namespace, name)]
        });
        let all = [sources::pods(), sources::services(), event::own()].into_iter();
        all.chain(sources::of_cluster())
            .chain(sources::of_namespaces())
            .chain(sources::workloads())
            .chain(slicegate_workloads::referred_types().filter_map(sources::referred))
            .chain(of_webhooks)
            .collect()
    }

    /// The feeds rest meanwhile, so the mirror can be taken out of its cell.
    async fn step(&mut self, elapsed: Duration) {
        let (mut mirror, now) = (self.mirror.take(), super::now());
        let sight = mirror.sight(now);
        self.screen.show_sight(&sight, now);
        self.collect_writes(&mut mirror);
        if sight.is_dark {
            // The last report must not speak for the first moment after this.
            self.pace = Pace::new();
        } else {
            self.metrics.figures().spend(elapsed.as_secs_f64());
            let is_new_sight = self.metrics.figures().sight != sight;
            mirror.is_changed |= is_new_sight;
            if self.pace.is_due(mirror.is_changed, now) {
                self.examine(&mut mirror, &sight, now).await;
            }
            if !mirror.is_changed {
                self.tracker.confirmed = now;
                self.announce(&mirror, &sight, now);
            }
        }
        self.metrics.figures().sight = sight;
        self.mirror.replace(mirror);
    }

    async fn examine(&mut self, mirror: &mut Mirror, sight: &Sight, now: i64) {
        let (started, coverage) = (Instant::now(), mirror.coverage(now));
        let snapshot = mirror.objects.covering(coverage);
        self.auditor.audit(snapshot, &self.settings).await;
        let report = examine(snapshot, &self.settings);
        let changes = self.tracker.update(report.slices.clone(), now, sight, &mirror.ledger);
        self.metrics.figures().show(&self.tracker, &report, now);
        self.screen.show_report(&report, &changes, now);
        (mirror.is_changed, self.pace) =
            (false, Pace::after(started.elapsed(), report.holds_until));
    }

    fn announce(&mut self, mirror: &Mirror, sight: &Sight, now: i64) {
        let is_leader = self.metrics.figures().role == Role::Leader;
        let limit = if is_leader { WRITES.saturating_sub(self.writes.len()) } else { 0 };
        for event in self.herald.due(&self.tracker, &mirror.ledger, now, sight.is_whole(), limit) {
            let client = self.client.clone();
            self.writes.spawn(async move {
                let result = event::write(&client, &event).await;
                (event, result)
            });
        }
    }

    fn collect_writes(&mut self, mirror: &mut Mirror) {
        while let Some(Ok((event, result))) = self.writes.try_join_next() {
            let Err(error) = result else {
                self.metrics.figures().written += 1;
                mirror.ledger.enter(&event);
                continue;
            };
            self.metrics.figures().unwritten += 1;
            let namespace = event["metadata"]["namespace"].as_str().unwrap_or_default();
            let workload = Record::read(&event).unwrap_or_default().workload;
            warn!(namespace, workload, "cannot write an Event: {error:#}");
            self.herald.refund(&(namespace.into(), workload));
        }
    }
}
