//! A review takes many times its size once it is parsed, so only a few large ones are judged at once.

use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::refusal::HttpRefusal;
use crate::overload::Overload;

/// A body up to this size never waits for a larger one.
const SMALL_BYTES: usize = 64 << 10;
/// What a value weighs beside its text, as it becomes a node of a tree.
const VALUE_WEIGHT: usize = 8;
/// The weight of all that are judged. A heavier one is judged alone.
const CAPACITY: usize = 4 << 20;
/// Several times what an object that fits in etcd has.
const MAX_VALUES: usize = 1_000_000;
const PATIENCE: Duration = Duration::from_secs(3);

pub struct LargeReviews(Semaphore);

impl LargeReviews {
    pub fn new() -> Self {
        Self(Semaphore::new(CAPACITY))
    }

    pub async fn wait_for_turn(
        &self,
        body: &[u8],
    ) -> Result<Option<SemaphorePermit<'_>>, HttpRefusal> {
        if body.len() <= SMALL_BYTES {
            return Ok(None);
        }
        let values = count_values(body);
        if values > MAX_VALUES {
            return Err(HttpRefusal::TooManyValues(MAX_VALUES));
        }
        let weight = (body.len() + VALUE_WEIGHT * values).min(CAPACITY);
        let turn = tokio::time::timeout(PATIENCE, self.0.acquire_many(weight as u32)).await;
        Ok(turn.map_err(|_| Overload::Memory)?.ok())
    }
}

/// The items of all lists and maps, where an empty one counts as one.
fn count_values(json: &[u8]) -> usize {
    let (mut values, mut in_string, mut is_escaped) = (0, false, false);
    for &byte in json {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_in_text_is_no_value() {
        assert_eq!(count_values(br#"{"a,":[1,"\",[{\\",3],"b":2}"#), 5);
    }
}
