use slicegate_runtime::client::describe;

use super::WatchedKind;
use crate::observed::ObjectKey;
use crate::status::condition;

/// A request that failed. Its text goes into the group's condition.
#[derive(Debug, thiserror::Error)]
#[error("cannot {verb} {} {key}: {message}", kind.name())]
pub struct ClusterError {
    verb: &'static str,
    kind: WatchedKind,
    key: ObjectKey,
    /// The HTTP status, if there was an answer.
    pub(super) code: Option<u16>,
    pub(super) message: String,
}

impl ClusterError {
    pub(super) fn new(
        verb: &'static str,
        kind: WatchedKind,
        key: &ObjectKey,
        cause: Option<kube::Error>,
    ) -> Self {
        let (code, message) = match cause {
            Some(kube::Error::Api(status)) => (Some(status.code), status.message),
            Some(other) => (None, describe(other)),
            None => (None, "the API server did not answer in time".into()),
        };
        Self { verb, kind, key: key.clone(), code, message }
    }

    /// Whether an object came, went or changed since it was read. That is no fault: the next pass
    /// sees it as it is.
    pub fn is_race(&self) -> bool {
        matches!(self.code, Some(404 | 409))
    }

    /// Whether the API server is away or overloaded, which says nothing against the request.
    pub fn is_outage(&self) -> bool {
        matches!(self.code, None | Some(429 | 502..=504))
    }

    /// The condition that Kuscia keeps for this kind of failure, if it has one.
    pub fn condition(&self) -> Option<&'static str> {
        match (self.kind, self.verb) {
            (WatchedKind::Pod, _) => Some(condition::PODS_UPDATED),
            (WatchedKind::TaskResource, "get" | "list") => Some(condition::LISTED),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_that_got_no_answer_gives_the_root_cause() {
        let cause = anyhow::anyhow!("unknown issuer").context("cannot connect");
        let cause = Some(kube::Error::Service(cause.into()));
        let error =
            ClusterError::new("get", WatchedKind::Pod, &ObjectKey::new("north", "p"), cause);
        assert!(error.is_outage() && error.to_string().ends_with(": unknown issuer"), "{error}");
    }
}
