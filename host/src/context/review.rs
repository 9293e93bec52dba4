//! The gets of one review. Its policies share them, so that no object is read twice.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use slicegate_kit::context::Get;

use super::ContextSource;
use crate::overload::{self, Memory};
use crate::waiting::Allowance;

/// For all optional reads of a review together.
const OPTIONAL_TIME: Duration = Duration::from_millis(1500);

/// An object's JSON, or `None` if it does not exist.
type GetAnswer = Result<Option<Arc<str>>, String>;

#[derive(Default)]
struct Reads {
    done: RefCell<HashMap<[String; 4], Read>>,
    optional_time: Cell<Option<Allowance>>,
    is_optional_under_way: Cell<bool>,
}

struct Read {
    found: GetAnswer,
    is_uncached: bool,
    _memory: Memory,
}

tokio::task_local! {
    static READS: Reads;
}

/// Runs `work` as one review, or as a part of the one that is under way.
pub async fn one_review<T>(work: impl Future<Output = T>) -> T {
    if READS.try_with(|_| ()).is_ok() {
        work.await
    } else {
        READS.scope(Reads::default(), work).await
    }
}

pub fn waits_for_optional_read() -> bool {
    READS.try_with(|reads| reads.is_optional_under_way.get()) == Ok(true)
}

/// The whole object, as the next policy may want other fields of it. Only within [`one_review`].
pub async fn get(source: &dyn ContextSource, query: &Get) -> GetAnswer {
    let Get { api_version, kind, namespace, name, disable_cache, .. } = query.clone();
    let key = [api_version, kind, namespace.unwrap_or_default(), name];
    let known = READS.with(|reads| {
        let done = reads.done.borrow();
        let read = done.get(&key).filter(|read| read.is_uncached || !disable_cache);
        read.map(|read| read.found.clone())
    });
    if let Some(found) = known {
        return found;
    }
    let whole = Get { field_masks: None, optional: false, ..query.clone() };
    let read = source.get(&whole);
    let object = if query.optional {
        // This failure is not kept: a later policy may need the object, and wait longer.
        optionally(read).await.ok_or_else(|| out_of_time(&query.kind))?
    } else {
        read.await
    };
    let found: GetAnswer = object.map(|object| object.map(|object| object.to_string().into()));
    let mut memory = Memory::default();
    let json_bytes = found.as_ref().map_or(0, |json| json.as_deref().map_or(0, str::len));
    let bytes = json_bytes + key.iter().map(String::len).sum::<usize>();
    memory.resize(bytes).map_err(|overload| overload.to_string())?;
    let read = Read { found: found.clone(), is_uncached: disable_cache, _memory: memory };
    READS.with(|reads| reads.done.borrow_mut().insert(key, read));
    found
}

async fn optionally<T>(read: impl Future<Output = T>) -> Option<T> {
    let time = READS.with(|reads| {
        reads.is_optional_under_way.set(true);
        reads.optional_time.take()
    });
    let mut time = time.unwrap_or_else(|| Allowance::new(OPTIONAL_TIME));
    let answer = overload::excused(time.spend(read)).await;
    READS.with(|reads| {
        reads.is_optional_under_way.set(false);
        reads.optional_time.set(Some(time));
    });
    answer
}

fn out_of_time(kind: &str) -> String {
    let seconds = OPTIONAL_TIME.as_secs_f32();
    format!(
        "cannot get {kind}: the API server has taken the {seconds} s that such reads have together"
    )
}
