//! The cluster as the feeds have seen it.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};

use serde_json::Value;
use slicegate_doctor::{Coverage, LiveSnapshot, dump};

use super::event;
use super::ledger::Ledger;
use super::sight::{API_SERVER, FeedState, Sight};
use crate::doctor::lister::ListSource;

/// The webhook's config only adds to the findings, and the role may read just that of its own release.
const OPTIONAL_KIND: &str = "ConfigMap";

#[derive(Default)]
pub(super) struct Mirror {
    pub objects: LiveSnapshot,
    pub ledger: Ledger,
    /// Something has changed that can change the report.
    pub is_changed: bool,
    feeds: BTreeMap<ListSource, FeedContents>,
    api_server: FeedState,
    hasher: RandomState,
}

#[derive(Default)]
struct FeedContents {
    state: FeedState,
    /// Its last list came whole.
    is_listed: bool,
    /// By `namespace/name`: a hash of what doctor reads, and whether the newest list has it.
    held: HashMap<Box<str>, (u64, bool)>,
}

fn place_of(object: &Value) -> Box<str> {
    let part = |key: &str| object["metadata"][key].as_str().unwrap_or_default();
    format!("{}/{}", part("namespace"), part("name")).into()
}

impl Mirror {
    pub fn open(&mut self, source: ListSource) {
        self.feeds.insert(source, FeedContents::default());
    }

    pub fn close(&mut self, source: &ListSource) {
        self.end_list(source, false);
        self.feeds.remove(source);
    }

    pub fn begin_list(&mut self, source: &ListSource) {
        let feed = self.feeds.get_mut(source).into_iter();
        feed.flat_map(|it| it.held.values_mut()).for_each(|(_, is_listed)| *is_listed = false);
    }

    /// Drops what the list did not have. Of a kind that cannot be listed, doctor would see nothing.
    pub fn end_list(&mut self, source: &ListSource, is_whole: bool) {
        let Some(feed) = self.feeds.get_mut(source) else { return };
        self.is_changed |= std::mem::replace(&mut feed.is_listed, is_whole) != is_whole;
        // To forget what was said would be to say it all again.
        if is_whole || !event::is_own(source) {
            let gone = feed.held.extract_if(|_, (_, is_listed)| !(is_whole && *is_listed));
            for (place, _) in gone.collect::<Vec<_>>() {
                self.forget(source, &place);
            }
        }
    }

    pub fn put(&mut self, source: &ListSource, object: Value) {
        let (place, is_own) = (place_of(&object), event::is_own(source));
        let kept = if is_own { Some(object) } else { dump::trim(object, None) };
        let Some(object) = kept else { return self.remove(source, &place) };
        let Some(feed) = self.feeds.get_mut(source) else { return };
        // Most changes, such as a node's heartbeat, are to fields that doctor does not read.
        let hash = self.hasher.hash_one(&object);
        if feed.held.insert(place, (hash, true)).is_some_and(|(known, _)| known == hash) {
            return;
        }
        if is_own {
            self.ledger.enter(&object);
        } else {
            // A copy has no spare capacity where fields were trimmed away.
            let object = if source.kind == "Pod" { object } else { object.clone() };
            self.is_changed |= self.objects.put(object);
        }
    }

    pub fn delete(&mut self, source: &ListSource, object: &Value) {
        self.remove(source, &place_of(object));
    }

    fn remove(&mut self, source: &ListSource, place: &str) {
        if self.feeds.get_mut(source).and_then(|feed| feed.held.remove(place)).is_some() {
            self.forget(source, place);
        }
    }

    fn forget(&mut self, source: &ListSource, place: &str) {
        let (namespace, name) = place.split_once('/').unwrap_or_default();
        if event::is_own(source) {
            self.ledger.strike(namespace, name);
        } else {
            self.is_changed |= self.objects.remove(source.kind, namespace, name);
        }
    }

    pub fn regain(&mut self, source: &ListSource) {
        self.set_trouble(Some(source), None);
    }

    pub fn lose(&mut self, source: &ListSource, trouble: String) {
        self.set_trouble(Some(source), Some(trouble));
    }

    /// Without a source, it is the API server's.
    pub fn set_trouble(&mut self, source: Option<&ListSource>, trouble: Option<String>) {
        let state = match source.map(|it| self.feeds.get_mut(it)) {
            None => &mut self.api_server,
            Some(Some(feed)) => &mut feed.state,
            Some(None) => return,
        };
        match (&mut *state, trouble) {
            (FeedState::Live(_), None) => {}
            (FeedState::Down { trouble: known, .. }, Some(trouble)) => *known = trouble,
            (_, None) => (*state, self.is_changed) = (FeedState::Live(super::now()), true),
            (_, Some(trouble)) => {
                if source.is_some_and(|it| it.kind == OPTIONAL_KIND) {
                    tracing::warn!(
                        trouble,
                        "cannot read the webhook's config; name it with --config"
                    );
                }
                *state = FeedState::Down { since: super::now(), trouble };
            }
        }
    }

    pub fn sight(&self, now: i64) -> Sight {
        let counts = |kind, feed: &FeedContents| {
            kind != OPTIONAL_KIND || !matches!(feed.state, FeedState::Down { .. })
        };
        let feeds = self.feeds.iter().filter(move |(source, feed)| counts(source.kind, feed));
        let states = feeds.map(|(source, feed)| (source.kind, &feed.state));
        Sight::new(states.chain([(API_SERVER, &self.api_server)]), now)
    }

    pub fn coverage(&self, now: i64) -> Coverage {
        let mut coverage = Coverage { time: Some(now), ..Coverage::default() };
        for (source, _) in
            self.feeds.iter().filter(|(it, feed)| feed.is_listed && !event::is_own(it))
        {
            coverage.add(source.kind, source.namespace.as_deref());
        }
        coverage
    }
}
