//! What is not seen of the cluster, and whether the rest is enough to judge by.

use std::collections::BTreeMap;

/// Stands among the kinds for the API server itself.
pub(super) const API_SERVER: &str = "APIServer";
/// After an outage the kinds come back one by one. For this many seconds, the others are waited for.
const STRAGGLING: i64 = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sight {
    /// Each kind, and why it is not seen, if it is not.
    pub kinds: BTreeMap<&'static str, Option<String>>,
    /// Too little is seen to examine the cluster, so the last states stand.
    pub is_dark: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) enum FeedState {
    #[default]
    Starting,
    /// Since when.
    Live(i64),
    Down {
        since: i64,
        trouble: String,
    },
}

impl Sight {
    pub(super) fn new<'a>(
        feeds: impl Iterator<Item = (&'static str, &'a FeedState)> + Clone,
        now: i64,
    ) -> Self {
        let is_vital = |kind| [API_SERVER, "Pod"].contains(&kind);
        let returns = feeds.clone().filter_map(|(kind, state)| match state {
            FeedState::Live(since) if is_vital(kind) => Some(*since),
            _ => None,
        });
        let (back, mut sight) = (returns.max().unwrap_or(now), Self::default());
        for (kind, state) in feeds {
            let (trouble, is_awaited) = match state {
                FeedState::Live(_) => (None, false),
                FeedState::Starting => (Some("it is still being read".into()), true),
                FeedState::Down { since, trouble } => {
                    (Some(trouble.clone()), is_vital(kind) || now - back.max(*since) < STRAGGLING)
                }
            };
            sight.is_dark |= is_awaited;
            let known = sight.kinds.entry(kind).or_default();
            *known = known.take().or(trouble);
        }
        sight
    }

    /// Each kind that is not seen, and why.
    pub fn troubles(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.kinds.iter().filter_map(|(kind, trouble)| Some((*kind, trouble.as_deref()?)))
    }

    pub fn is_whole(&self) -> bool {
        self.troubles().next().is_none()
    }

    pub(super) fn misses(&self, kind: &str) -> bool {
        self.kinds.get(kind).is_some_and(Option::is_some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_dark(pods: FeedState, nodes: FeedState, now: i64) -> bool {
        Sight::new([("Pod", &pods), ("Node", &nodes)].into_iter(), now).is_dark
    }

    #[test]
    fn only_pods_are_waited_for_without_end() {
        let down = |since| FeedState::Down { since, trouble: "refused".into() };
        assert!(is_dark(down(0), FeedState::Live(0), 1000));
        assert!(is_dark(FeedState::Live(0), FeedState::Starting, 1000));
        assert!(is_dark(FeedState::Live(0), down(990), 1000));
        assert!(is_dark(FeedState::Live(990), down(0), 1000));
        assert!(!is_dark(FeedState::Live(0), down(0), 1000));
    }
}
