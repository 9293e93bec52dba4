use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;
use slicegate_kit::context::{ContextError, Get};

/// As in Kubewarden.
const LIFETIME: Duration = Duration::from_secs(5);
const MAX_ENTRIES: usize = 256;

type Reply = Result<Option<Value>, String>;

/// Answers to the gets that allow a cache. It keeps found objects and refusals, never an absence.
#[derive(Default)]
pub struct RecentGets(Mutex<HashMap<String, (Instant, Reply)>>);

fn key(query: &Get) -> Option<String> {
    (!query.disable_cache).then(|| format!("{query:?}"))
}

impl RecentGets {
    pub fn find(&self, query: &Get) -> Option<Reply> {
        let key = key(query)?;
        let entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.get(&key).filter(|(at, _)| at.elapsed() < LIFETIME).map(|(_, reply)| reply.clone())
    }

    pub fn remember(&self, query: &Get, reply: &Reply) {
        let lasts = match reply {
            Ok(object) => object.is_some(),
            Err(error) => ContextError(error.clone()).is_refusal(),
        };
        let Some(key) = key(query).filter(|_| lasts) else { return };
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|_, (at, _)| at.elapsed() < LIFETIME);
        if entries.len() < MAX_ENTRIES {
            entries.insert(key, (Instant::now(), reply.clone()));
        }
    }
}
