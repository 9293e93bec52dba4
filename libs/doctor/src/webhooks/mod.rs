//! Whether the API server would call the TPU webhook for the next pod, and get its help.

mod authority;
mod entry;
mod misses;

use std::collections::{BTreeMap, BTreeSet};

use self::entry::Webhook;
pub(crate) use self::entry::is_named_like_ours;
use crate::cause::Cause;
use crate::codes::WEBHOOK_DOWN;
use crate::kubectl::Kubectl;
use crate::settings::Settings;
use crate::snapshot::{Key, Pod, Snapshot};

const MUTATING: &str = "MutatingWebhookConfiguration";
const KINDS: [&str; 2] = [MUTATING, "ValidatingWebhookConfiguration"];

pub(crate) struct Webhooks<'a> {
    snapshot: &'a Snapshot,
    /// Those of the TPU webhook's configurations, with what is wrong with each, as a clause.
    all: Vec<(Webhook<'a>, Option<String>)>,
    /// When the newest Ray pod that a webhook touched was created, and the newest that none did.
    last_touched: Option<i64>,
    last_untouched: Option<i64>,
}

/// The namespace and name of each Service behind a TPU webhook. Its endpoints and its ConfigMap
/// say whether it works.
pub fn webhook_services(snapshot: &Snapshot, settings: &Settings) -> BTreeSet<(String, String)> {
    let services = recognised(snapshot, settings).filter_map(|webhook| webhook.service());
    services.map(|Key { namespace, name, .. }| (namespace, name)).collect()
}

fn recognised<'a>(
    snapshot: &'a Snapshot,
    settings: &Settings,
) -> impl Iterator<Item = Webhook<'a>> {
    let configurations = KINDS.iter().flat_map(|kind| snapshot.all(kind, None));
    let all = configurations.flat_map(|it| Webhook::all_in(it, snapshot, &settings.builtins));
    all.filter(|webhook| webhook.is_ours(&settings.webhooks))
}

fn ray_pods(snapshot: &Snapshot) -> impl Iterator<Item = &Pod> {
    let pods = snapshot.pods.values().filter(|pod| pod.is_live);
    pods.filter(|pod| pod.worker.as_ref().is_some_and(|it| it.workload.is_cluster_by_webhook()))
}

impl<'a> Webhooks<'a> {
    pub fn new(snapshot: &'a Snapshot, settings: &Settings, now: i64) -> Self {
        let all = recognised(snapshot, settings).map(|webhook| {
            let distrust = authority::problem(&webhook, now)
                .map(|(_, it)| format!("has a CA bundle that {it}"));
            let outage = webhook.is_down().then(|| "has no ready pod".to_owned());
            (webhook, distrust.or(outage))
        });
        let mut webhooks =
            Self { snapshot, all: all.collect(), last_touched: None, last_untouched: None };
        let [touched, untouched] = [true, false].map(|is_touched| {
            let pods = ray_pods(snapshot).filter(|pod| webhooks.callers(pod).next().is_some());
            let pods = pods
                .filter(|pod| pod.worker.as_ref().is_some_and(|it| it.is_admitted == is_touched));
            pods.filter_map(|pod| pod.created).max()
        });
        (webhooks.last_touched, webhooks.last_untouched) = (touched, untouched);
        webhooks
    }

    /// Whether that built-in policy is registered, and not only to watch.
    pub fn runs(&self, policy: &str) -> bool {
        self.all.iter().any(|(webhook, _)| {
            webhook.policy() == Some(policy) && webhook.only_monitors() != Some(true)
        })
    }

    fn mutators(&self) -> impl Iterator<Item = &Webhook<'a>> {
        self.all.iter().map(|(webhook, _)| webhook).filter(|webhook| webhook.may_serve_pods)
    }

    /// The mutators that the API server calls for a pod like this.
    fn callers(&self, pod: &Pod) -> impl Iterator<Item = &Webhook<'a>> {
        self.mutators().filter(move |webhook| webhook.miss(pod).is_none())
    }

    pub fn check(
        &self,
        settings: &Settings,
        now: i64,
        kubectl: &Kubectl,
        notes: &mut Vec<String>,
    ) -> Vec<Cause<'a>> {
        let pods: Vec<_> =
            ray_pods(self.snapshot).filter(|it| settings.reports(&it.namespace)).collect();
        let all: Vec<_> = self.all.iter().map(|(webhook, _)| webhook).collect();
        let configurations = all.chunk_by(|a, b| a.resource == b.resource);
        let mut causes: Vec<_> =
            configurations.filter_map(|it| authority::check(it, &pods, now, kubectl)).collect();

        let down = all.iter().filter(|webhook| webhook.is_down());
        for service in down.filter_map(|webhook| webhook.service()).collect::<BTreeSet<_>>() {
            let message = format!("The TPU webhook is down: {service} has no ready endpoint.");
            let fix = "Find out why its pods do not run. Until they do, new pods are refused or pass untouched.";
            causes.push(Cause::new(WEBHOOK_DOWN, &[], message, fix));
        }

        let mutators: Vec<_> = self.mutators().collect();
        let mut missed = BTreeMap::<_, Vec<&Pod>>::new();
        for pod in &pods {
            let misses = (mutators.iter().enumerate())
                .map(|(index, webhook)| Some((webhook.is_for_ray(), webhook.miss(pod)?, index)));
            if let Some((_, miss, index)) =
                misses.collect::<Option<Vec<_>>>().and_then(|it| it.into_iter().max())
            {
                // Each namespace is let in by a change of its own.
                let namespace = (miss == entry::Miss::NamespaceSelector).then_some(&pod.namespace);
                missed.entry((miss, index, namespace)).or_default().push(pod);
            }
        }
        let missed = missed.into_iter();
        causes.extend(
            missed.map(|((miss, index, _), pods)| {
                misses::cause(mutators[index], miss, &pods, kubectl)
            }),
        );

        if self.snapshot.has_read(MUTATING, "") {
            let is_absent =
                |name: &&String| KINDS.iter().all(|it| self.snapshot.get(it, "", name).is_none());
            let absent = settings.webhooks.iter().filter(is_absent);
            notes.extend(absent.map(|name| format!("No webhook configuration is named {name:?}.")));
            if mutators.is_empty() && !pods.is_empty() {
                notes.push(
                    "No registration of a TPU webhook was recognised, so new pods may go untouched. \
                     If there is one, name it with --webhook."
                        .into(),
                );
            }
        }
        causes
    }

    pub fn lacks_one_for(&self, pod: &Pod) -> bool {
        self.snapshot.has_read(MUTATING, "") && self.callers(pod).next().is_none()
    }

    /// Why a new pod like this would be refused or, if it `needs_help`, left untouched. A clause.
    pub fn objection(&self, pod: &Pod, needs_help: bool) -> Option<String> {
        let broken = self.all.iter().find_map(|(webhook, fault)| {
            let matters = webhook.fails_closed() || (needs_help && webhook.may_serve_pods);
            Some(format!("webhook {} {}", webhook.name(), fault.as_ref().filter(|_| matters)?))
        });
        if broken.is_some() || !needs_help {
            return broken;
        }
        let webhook = self.callers(pod).max_by_key(|webhook| webhook.is_for_ray())?;
        let (name, is_touched) =
            (webhook.name(), pod.worker.as_ref().is_some_and(|it| it.is_admitted));
        match webhook.only_monitors() {
            Some(true) => {
                Some(format!("webhook {name} is in monitor mode, so new ones would be untouched"))
            }
            None if webhook.policy().is_some() && !webhook.fails_closed() => Some(format!(
                "webhook {name} may be in monitor mode, as its failurePolicy is Ignore"
            )),
            _ if is_touched
                && self.last_untouched > self.last_touched
                && !webhook.is_known_to_work() =>
            {
                Some(format!("webhook {name} left the newest pod untouched"))
            }
            _ => None,
        }
    }

    /// These pods passed untouched. Unless something shows that the cause has gone, so would new ones.
    pub fn doubt(&self, pods: &[&Pod]) -> Option<String> {
        let Some(webhook) = self.callers(pods.first()?).max_by_key(|webhook| webhook.is_for_ray())
        else {
            return Some(
                "no registration of a TPU webhook was read, so new ones may be untouched too"
                    .into(),
            );
        };
        let newest = pods.iter().filter_map(|pod| pod.created).max();
        let is_since = |time: Option<i64>| newest.is_some() && time > newest;
        let works = webhook.is_known_to_work()
            || is_since(self.last_touched)
            || (webhook.fails_closed() && is_since(webhook.edited()));
        (!works).then(|| {
            format!(
                "webhook {} let them pass, so it may be down or in monitor mode",
                webhook.name()
            )
        })
    }
}
