use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// As in Kubewarden.
const LIFETIME: Duration = Duration::from_secs(5);
const MAX_ENTRIES: usize = 256;
const MAX_BYTES: usize = 8 << 20;

/// Answers to the calls that allow a cache, by question. They are kept as JSON, whose size is known.
pub struct Recent<T>(Mutex<HashMap<String, (Instant, String)>>, PhantomData<fn() -> T>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default(), PhantomData)
    }
}

impl<T: Serialize + DeserializeOwned> Recent<T> {
    pub fn find(&self, key: &str) -> Option<T> {
        let entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (_, json) = entries.get(key).filter(|(at, _)| at.elapsed() < LIFETIME)?;
        serde_json::from_str(json).ok()
    }

    pub fn remember(&self, key: String, answer: &T) {
        let Ok(json) = serde_json::to_string(answer) else { return };
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|_, (at, _)| at.elapsed() < LIFETIME);
        let held: usize = entries.iter().map(|(key, (_, json))| key.len() + json.len()).sum();
        if entries.len() < MAX_ENTRIES && held + key.len() + json.len() <= MAX_BYTES {
            entries.insert(key, (Instant::now(), json));
        }
    }
}
