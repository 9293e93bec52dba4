//! Objects that are alike but for a number that counts up, kept as ranges of that number. A list
//! then has one item for each range, so its cost does not grow with their length.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// An object's place among its likes.
#[derive(Clone)]
pub struct RunPosition {
    /// All that the objects of a run have in common.
    pub series: Arc<str>,
    pub number: u32,
}

#[derive(Default)]
pub struct RunIndex(HashMap<Arc<str>, Series>);

#[derive(Default)]
struct Series {
    ids: BTreeMap<u32, u64>,
    /// Each run's first number, and the one after its last.
    ends: BTreeMap<u32, u32>,
}

pub struct Inserted {
    pub starts_run: bool,
    /// The object that started the next run, which is now part of this one.
    pub absorbed: Option<u64>,
}

impl RunIndex {
    /// `None` if another object has that position. `position` comes to share its series' text.
    pub fn insert(&mut self, position: &mut RunPosition, id: u64) -> Option<Inserted> {
        let (number, next) = (position.number, position.number.checked_add(1)?);
        let entry = self.0.entry(position.series.clone());
        position.series = entry.key().clone();
        let Series { ids, ends } = entry.or_default();
        if *ids.entry(number).or_insert(id) != id {
            return None;
        }
        let absorbed = ends.remove(&next);
        let before = ends.range(..number).next_back().filter(|(_, end)| **end == number);
        let start = before.map_or(number, |(start, _)| *start);
        ends.insert(start, absorbed.unwrap_or(next));
        Some(Inserted {
            starts_run: start == number,
            absorbed: absorbed.and(ids.get(&next).copied()),
        })
    }

    /// Gives the object that now starts the rest of the run.
    pub fn remove(&mut self, RunPosition { series, number }: &RunPosition) -> Option<u64> {
        let Series { ids, ends } = self.0.get_mut(series)?;
        ids.remove(number);
        let (&start, &end) = ends.range(..=number).next_back()?;
        if start == *number {
            ends.remove(&start);
        } else {
            ends.insert(start, *number);
        }
        let next = number + 1;
        if next < end {
            ends.insert(next, end);
            return ids.get(&next).copied();
        }
        if ids.is_empty() {
            self.0.remove(series);
        }
        None
    }

    /// The length of the run that starts here.
    pub fn length(&self, RunPosition { series, number }: &RunPosition) -> Option<u32> {
        Some(self.0.get(series)?.ends.get(number)? - number)
    }
}
