use serde_json::Value;

use super::meta::{Key, text, time};

/// The reasons of `watch`'s own Events. They repeat doctor, so they are no evidence.
pub const STUCK_REASON: &str = "SliceStuck";
pub const RECOVERED_REASON: &str = "SliceRecovered";

#[derive(Debug)]
pub(crate) struct Event {
    pub name: String,
    pub reason: String,
    pub message: String,
    pub is_warning: bool,
    /// When it last happened.
    pub time: Option<i64>,
}

impl Event {
    /// Reads either API's Event, and gives its subject too.
    pub fn read(event: &Value) -> (Key, Self) {
        let either =
            |old: &str, new: &str| if event[old].is_null() { &event[new] } else { &event[old] };
        let subject = either("involvedObject", "regarding");
        let times = [
            &event["series"]["lastObservedTime"],
            either("lastTimestamp", "deprecatedLastTimestamp"),
            &event["eventTime"],
            &event["metadata"]["creationTimestamp"],
        ];
        let namespace = text(&event["metadata"]["namespace"]);
        let read = Self {
            name: text(&event["metadata"]["name"]).into(),
            reason: text(&event["reason"]).into(),
            message: text(either("message", "note")).into(),
            is_warning: event["type"] == "Warning",
            time: times.into_iter().find_map(time),
        };
        (Key::new(namespace, text(&subject["kind"]), text(&subject["name"])), read)
    }

    /// An event that states no time counts as recent.
    pub fn is_since(&self, time: Option<i64>) -> bool {
        self.time.is_none() || self.time >= time
    }
}
