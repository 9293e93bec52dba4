//! Whether a namespace's ResourceQuotas have room for more pods.

use crate::snapshot::{Key, Resources, Snapshot, amount, shown};

type Amount = fn(Resources) -> i128;

const LIMITED: [(&str, Amount); 7] = [
    ("requests.google.com/tpu", |it| it.chips),
    ("pods", |it| it.pods),
    ("count/pods", |it| it.pods),
    ("requests.cpu", |it| it.cpu),
    ("cpu", |it| it.cpu),
    ("requests.memory", |it| it.memory),
    ("memory", |it| it.memory),
];

/// A clause on the first quota that has no room for `pods` more pods of this size. A count below
/// one stands for pods that are deleted first. Quotas with scopes are left to their refusals.
pub(crate) fn shortage(
    snapshot: &Snapshot,
    namespace: &str,
    each: Resources,
    pods: i128,
) -> Option<String> {
    let quotas = snapshot.all("ResourceQuota", Some(namespace));
    let mut quotas =
        quotas.filter(|it| it["spec"]["scopes"].is_null() && it["spec"]["scopeSelector"].is_null());
    quotas.find_map(|quota| {
        LIMITED.iter().find_map(|(name, of)| {
            let hard =
                amount(&quota["spec"]["hard"][name]).or(amount(&quota["status"]["hard"][name]))?;
            let used = amount(&quota["status"]["used"][name])?;
            (of(each) > 0 && used.saturating_add(of(each).saturating_mul(pods)) > hard).then(|| {
                let [hard, used, each] = [hard, used, of(each)].map(|it| shown(name, it));
                let quota = Key::of(quota);
                format!(
                    "{quota} allows {hard} of {name}, {used} are in use, and each pod takes {each}"
                )
            })
        })
    })
}
