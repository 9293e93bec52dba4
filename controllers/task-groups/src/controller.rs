//! Wires the watches to the reconciler.

use std::convert::Infallible;
use std::future::ready;
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt};
use kube::ResourceExt;
use kube::api::DynamicObject;
use kube::runtime::controller::{Action, Config};
use kube::runtime::reflector::reflector;
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher::{self, Event, watcher};
use kube::runtime::{Controller, WatchStreamExt};
use task_group::Mode;
use tracing::{info, warn};

use crate::cluster::{Client, ObservedCache, Table, WatchedKind};
use crate::metrics::GroupMetrics;
use crate::observed::Summary;
use crate::reconcile::{GroupReconciler, lock, reference};

const GROUPS_AT_ONCE: u16 = 8;
/// A page is held whole while it is summarised, so this bounds the peak memory of a list.
const PAGE_SIZE: u32 = 200;

pub async fn run(
    client: Client,
    metrics: GroupMetrics,
    mode: Mode,
    max_retries: u32,
) -> Result<()> {
    let writer = Writer::new(WatchedKind::Group.resource());
    let groups = writer.as_reader();
    let reconciler = Arc::new(GroupReconciler {
        client,
        metrics,
        mode,
        max_retries,
        groups: groups.clone(),
        cache: Mutex::default(),
        failures: Mutex::default(),
    });

    let mut woken = stream::select_all([
        fill(&reconciler, WatchedKind::Namespace, |cache| &mut cache.namespaces),
        fill(&reconciler, WatchedKind::Pod, |cache| &mut cache.pods),
        fill(&reconciler, WatchedKind::TaskResource, |cache| &mut cache.resources),
    ]);
    while !lock(&reconciler.cache).is_synced() && woken.next().await.is_some() {}
    info!(?mode, "watching task groups");

    let tidy = reconciler.clone();
    let changed = changes(writer, watch(&reconciler, WatchedKind::Group), move |event| {
        forget_deleted(&tidy, event);
    });
    Controller::for_stream_with(changed, groups, WatchedKind::Group.resource())
        .reconcile_on(woken.flat_map(stream::iter).map(|name| reference(&name)))
        .with_config(Config::default().concurrency(GROUPS_AT_ONCE))
        .run(
            |group, reconciler: Arc<GroupReconciler>| async move {
                Ok::<_, Infallible>(reconciler.reconcile(group).await)
            },
            |_, _, _| Action::await_change(),
            reconciler,
        )
        // All that can go wrong here is a wake-up for a group that is gone.
        .for_each(|_| ready(()))
        .await;
    bail!("the watches ended")
}

/// Keeps the store current, shows each event to `inspect`, and gives the groups that need a pass.
///
/// The store takes in a list only when it is whole. A group that was woken by its page, as
/// `applied_objects` does it, would be missing or old in the store, and never be woken again.
fn changes(
    writer: Writer<DynamicObject>,
    events: impl Stream<Item = Event<DynamicObject>>,
    inspect: impl Fn(&Event<DynamicObject>),
) -> impl Stream<Item = watcher::Result<DynamicObject>> {
    let groups = writer.as_reader();
    let changed = reflector(writer, events.map(Ok)).filter_map(|event| ready(event.ok()));
    changed.inspect(inspect).flat_map(move |event| {
        let woken = match event {
            Event::Apply(group) => vec![Arc::new(group)],
            Event::InitDone => groups.state(),
            Event::Init | Event::InitApply(_) | Event::Delete(_) => Vec::new(),
        };
        stream::iter(woken).map(|group| Ok(Arc::unwrap_or_clone(group)))
    })
}

/// Keeps one table current, and gives the groups that each event wakes.
fn fill<T: Summary + 'static>(
    reconciler: &Arc<GroupReconciler>,
    kind: WatchedKind,
    table: fn(&mut ObservedCache) -> &mut Table<T>,
) -> BoxStream<'static, Vec<String>> {
    let shared = reconciler.clone();
    watch(reconciler, kind).map(move |event| table(&mut lock(&shared.cache)).update(event)).boxed()
}

/// Never ends: after an error it waits, and watches again.
fn watch(
    reconciler: &GroupReconciler,
    kind: WatchedKind,
) -> BoxStream<'static, Event<DynamicObject>> {
    let errors = reconciler.metrics.watch_errors.clone();
    watcher(reconciler.client.api(kind, ""), watcher::Config::default().page_size(PAGE_SIZE))
        .default_backoff()
        .modify(|object| object.metadata.managed_fields = None)
        .filter_map(move |event| {
            let log = |error| {
                errors.inc();
                let error = anyhow::Error::from(error);
                warn!(kind = kind.name(), cause = error.root_cause().to_string(), "{error}");
            };
            ready(event.map_err(log).ok())
        })
        .boxed()
}

fn forget_deleted(reconciler: &GroupReconciler, event: &Event<DynamicObject>) {
    match event {
        Event::Delete(group) => reconciler.forget_if_deleted(&group.name_any()),
        Event::InitDone => {
            let followed = lock(&reconciler.cache).groups();
            followed.iter().for_each(|group| reconciler.forget_if_deleted(group));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_group_that_a_second_list_brings_is_woken_once_the_store_has_it() {
        let writer = Writer::new(WatchedKind::Group.resource());
        let store = writer.as_reader();
        let group = |name| DynamicObject::new(name, &WatchedKind::Group.resource());
        let first_list = [Event::Init, Event::InitDone];
        let second_list = [Event::Init, Event::InitApply(group("missed")), Event::InitDone];
        let events = first_list.into_iter().chain(second_list).chain([Event::Apply(group("new"))]);
        let woken = changes(writer, stream::iter(events), |_| {}).map(|group| {
            let name = group.unwrap().name_any();
            store.get(&reference(&name)).map(|stored| stored.name_any())
        });
        assert_eq!(woken.collect::<Vec<_>>().await, [Some("missed".into()), Some("new".into())]);
    }
}
