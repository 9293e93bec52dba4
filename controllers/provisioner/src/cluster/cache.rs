//! A watch that keeps only a summary of each object, so that memory does not grow with pod specs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::StreamExt;
use kube::api::DynamicObject;
use kube::runtime::watcher::{Config, Error, Event};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, ResourceExt};
use prometheus_client::metrics::counter::Counter;
use serde_json::{Value, json};
use tokio::sync::SetOnce;
use tracing::warn;

type Summaries<T> = BTreeMap<(String, String), Rc<T>>;

pub struct WatchCache<T> {
    summaries: RefCell<Summaries<T>>,
    synced: SetOnce<()>,
    errors: Counter,
    is_optional: bool,
}

/// The object as the JSON that the API server sent.
pub fn to_json(object: DynamicObject) -> Value {
    let mut value = if object.data.is_object() { object.data } else { json!({}) };
    value["metadata"] = json!(object.metadata);
    if let Some(types) = object.types {
        (value["apiVersion"], value["kind"]) = (types.api_version.into(), types.kind.into());
    }
    value
}

impl<T> WatchCache<T> {
    pub fn new(errors: Counter) -> Self {
        Self { summaries: RefCell::default(), synced: SetOnce::new(), errors, is_optional: false }
    }

    /// A cluster without the kind's CRD has no such objects, and that is no fault.
    pub fn of_optional_kind(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// Notes that the cluster lacks the kind.
    pub fn set_empty(&self) {
        self.summaries.take();
        let _ = self.synced.set(());
    }

    pub fn has_synced(&self) -> bool {
        self.synced.initialized()
    }

    pub fn get(&self, namespace: &str, name: &str) -> Option<Rc<T>> {
        self.summaries.borrow().get(&(namespace.into(), name.into())).cloned()
    }

    pub fn all(&self) -> Vec<Rc<T>> {
        self.summaries.borrow().values().cloned().collect()
    }

    pub async fn synced(&self) {
        self.synced.wait().await;
    }

    /// Watches for ever. Objects for which `summarise` gives nothing are left out.
    pub async fn follow(
        &self,
        what: &str,
        api: Api<DynamicObject>,
        config: Config,
        summarise: impl Fn(&Value) -> Option<T>,
    ) {
        let key =
            |object: &DynamicObject| (object.namespace().unwrap_or_default(), object.name_any());
        let store = |summaries: &mut Summaries<T>, object: DynamicObject| {
            let key = key(&object);
            match summarise(&to_json(object)) {
                Some(summary) => summaries.insert(key, Rc::new(summary)),
                None => summaries.remove(&key),
            };
        };
        // Half a list would make JobSets look gone, so a new list is swapped in when whole.
        let mut relisted = Summaries::new();
        let mut events = watcher(api, config).default_backoff().boxed();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => relisted.clear(),
                Ok(Event::InitApply(object)) => store(&mut relisted, object),
                Ok(Event::InitDone) => {
                    self.summaries.replace(std::mem::take(&mut relisted));
                    let _ = self.synced.set(());
                }
                Ok(Event::Apply(object)) => store(&mut self.summaries.borrow_mut(), object),
                Ok(Event::Delete(object)) => {
                    drop(self.summaries.borrow_mut().remove(&key(&object)))
                }
                Err(Error::InitialListFailed(kube::Error::Api(status)))
                    if self.is_optional && status.code == 404 =>
                {
                    self.set_empty();
                }
                Err(error) => {
                    self.errors.inc();
                    let error = anyhow::Error::from(error);
                    let cause = error.root_cause().to_string();
                    warn!(error = error.to_string(), cause, "cannot watch {what}");
                }
            }
        }
    }
}
