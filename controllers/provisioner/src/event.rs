//! What the provisioner tells people. Each event is a log line, and goes to Kubernetes.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use tracing::{info, warn};

/// Events expire after an hour, so a state that lasts is told again before that.
const REMINDER: Duration = Duration::from_secs(30 * 60);
const MAX_MESSAGE_BYTES: usize = 1000;

/// The object that an event is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectRef {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    pub uid: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    CreationStarted,
    CreationSucceeded,
    CreationFailed,
    CreationDelayed,
    DeletionStarted,
    DeletionSucceeded,
    DeletionFailed,
    DeletionDelayed,
    NotFound,
    DryRun,
    LimitReached,
    Doubtful,
    Unhealthy,
    Kept,
    Skipped,
    ConfigInvalid,
    // These have no prefix, as in Google's provisioner.
    SliceCreated,
    SliceCreateFailed,
    SliceCreateSkipped,
    SliceDeleted,
    SliceDeleteFailed,
    SliceDryRun,
    JobSetSuspended,
    JobSetSuspendFailed,
    JobSetUnsuspended,
    JobSetUnsuspendFailed,
}

#[derive(Clone, Debug)]
pub struct PoolEvent {
    /// Without one, the event is about the provisioner's own namespace.
    pub subject: Option<ObjectRef>,
    pub reason: Reason,
    pub message: String,
}

pub struct Recorder {
    events: Vec<PoolEvent>,
    /// What was last said of a lasting state, by subject, pool and reason.
    said: BTreeMap<(Option<ObjectRef>, String, Reason), (String, SystemTime)>,
    /// The least time between two wordings of one state.
    gap: Duration,
}

impl ObjectRef {
    pub fn of(kind: &'static str, object: &Value) -> Self {
        let field = |name: &str| object["metadata"][name].as_str().unwrap_or_default().to_owned();
        Self { kind, namespace: field("namespace"), name: field("name"), uid: field("uid") }
    }
}

impl Reason {
    pub const ALL: [Self; 26] = [
        Self::CreationStarted,
        Self::CreationSucceeded,
        Self::CreationFailed,
        Self::CreationDelayed,
        Self::DeletionStarted,
        Self::DeletionSucceeded,
        Self::DeletionFailed,
        Self::DeletionDelayed,
        Self::NotFound,
        Self::DryRun,
        Self::LimitReached,
        Self::Doubtful,
        Self::Unhealthy,
        Self::Kept,
        Self::Skipped,
        Self::ConfigInvalid,
        Self::SliceCreated,
        Self::SliceCreateFailed,
        Self::SliceCreateSkipped,
        Self::SliceDeleted,
        Self::SliceDeleteFailed,
        Self::SliceDryRun,
        Self::JobSetSuspended,
        Self::JobSetSuspendFailed,
        Self::JobSetUnsuspended,
        Self::JobSetUnsuspendFailed,
    ];

    pub fn name(self) -> String {
        format!("{}{self:?}", if self < Self::SliceCreated { "NodePool" } else { "" })
    }

    pub fn is_warning(self) -> bool {
        use Reason::*;
        matches!(
            self,
            CreationFailed
                | DeletionFailed
                | LimitReached
                | Doubtful
                | Unhealthy
                | Kept
                | ConfigInvalid
        ) || matches!(
            self,
            SliceCreateFailed | SliceDeleteFailed | JobSetSuspendFailed | JobSetUnsuspendFailed
        )
    }
}

impl Recorder {
    pub fn new(gap: Duration) -> Self {
        Self { events: Vec::new(), said: BTreeMap::new(), gap }
    }

    /// Tells of something that has just happened.
    pub fn record(&mut self, subject: Option<&ObjectRef>, reason: Reason, mut message: String) {
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        message = message.replace(char::is_control, " ");
        let pod = subject.filter(|subject| subject.kind == "Pod");
        let pod = pod.map(|pod| format!("{}/{}", pod.namespace, pod.name));
        match reason.is_warning() {
            true => warn!(reason = reason.name(), pod, "{message}"),
            false => info!(reason = reason.name(), pod, "{message}"),
        }
        self.events.push(PoolEvent { subject: subject.cloned(), reason, message });
    }

    /// Tells of a state that lasts, unless it was told lately.
    pub fn record_state(
        &mut self,
        subject: Option<&ObjectRef>,
        pool: &str,
        reason: Reason,
        message: String,
        now: SystemTime,
    ) {
        let key = (subject.cloned(), pool.to_owned(), reason);
        let is_news =
            self.said.get(&key).is_none_or(|(said, at)| *said != message && now >= *at + self.gap);
        if is_news {
            self.said.insert(key, (message.clone(), now));
            self.record(subject, reason, message);
        }
    }

    pub fn take(&mut self, now: SystemTime) -> Vec<PoolEvent> {
        self.said.retain(|_, (_, at)| now < *at + REMINDER);
        std::mem::take(&mut self.events)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lasting_state_is_told_when_it_changes_and_before_its_event_expires() {
        let mut recorder = Recorder::new(Duration::from_secs(60));
        let told = [(0, "a"), (5, "b"), (70, "a"), (75, "b"), (1875, "b"), (1880, "b")].map(
            |(seconds, message)| {
                let now = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
                recorder.record_state(None, "pool", Reason::Kept, message.into(), now);
                recorder.take(now).len()
            },
        );
        assert_eq!(told, [1, 0, 0, 1, 0, 1]);
    }

    #[test]
    fn a_message_is_one_line_that_fits_an_event() {
        let mut recorder = Recorder::new(Duration::ZERO);
        recorder.record(None, Reason::Kept, format!("a\nb{}", "é".repeat(900)));
        let message = recorder.take(SystemTime::UNIX_EPOCH).remove(0).message;
        assert!(message.starts_with("a bé") && message.len() == 999);
    }

    #[test]
    fn every_reason_is_in_the_manual() {
        let manual = include_str!("../../../docs/provisioner-events.md");
        for name in Reason::ALL.map(Reason::name) {
            assert!(manual.contains(&format!("`{name}`")), "{name} is not documented");
        }
    }
}
