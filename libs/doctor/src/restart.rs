//! Advice to make a slice's pods anew. It has a command only where new pods would be right.

use slicegate_kit::object::label;
use slicegate_tpu::{env, keys};
use slicegate_workloads::Restart;

use crate::case::Case;
use crate::cause::Advice;
use crate::slice::LiveSlice;
use crate::snapshot::{Key, Pod};
use crate::text::{count, quoted};
use crate::workload::{LiveGroup, LiveWorkload};
use crate::{harm, quota};

/// For a fault that only new pods can mend: neither variables nor nodes change in a running one.
pub(crate) fn restart(case: &Case, slice: &LiveSlice) -> Advice {
    if let Some(refusal) = refusal(case, slice) {
        return refusal;
    }
    let (kind, maker) = (&slice.workload.key.kind, slice.workload.facts.controller);
    let fix = match slice.workload.facts.restart {
        _ if slice.workload.is_gone => {
            format!("Delete the slice's pods. Their {kind} is gone, so none will take their place.")
        }
        Restart::Owner(owner) => {
            format!("Delete the slice's {owner}. {maker} creates it again, and counts no failure.")
        }
        _ => {
            format!("Delete the slice's pods. {maker} creates them again, and they start together.")
        }
    };
    Advice { fix, command: command(case, slice), ends: ends(slice.workload, &slice.pods) }
}

/// The advice in place of a command, where deleting the slice's pods would not help or might harm.
pub(crate) fn refusal(case: &Case, slice: &LiveSlice) -> Option<Advice> {
    harm::to_slice(case, slice).or_else(|| Some(withheld(&objection(case, slice)?)))
}

pub(crate) fn withheld(objection: &str) -> Advice {
    format!("Do not delete the pods yet: {objection}. Mend that, and ask again.").into()
}

pub(crate) fn command(case: &Case, slice: &LiveSlice) -> String {
    let Some(owner) = owner_to_delete(slice).filter(|_| !slice.workload.is_gone) else {
        return case.kubectl.delete(&slice.pods);
    };
    let namespace = format!("--namespace={}", owner.namespace);
    let resource = format!("{}/{}", owner.kind.to_lowercase(), owner.name);
    case.kubectl.command(["delete", &namespace, "--cascade=foreground", &resource])
}

fn owner_to_delete<'a>(slice: &LiveSlice<'a>) -> Option<&'a Key> {
    let Restart::Owner(kind) = slice.workload.facts.restart else { return None };
    slice.pods.first()?.owner.as_ref().filter(|owner| owner.kind == kind)
}

/// What deleting these pods of the workload destroys.
pub(crate) fn ends(workload: &LiveWorkload, pods: &[&Pod]) -> String {
    let running = pods.iter().filter(|pod| pod.is_running()).count();
    let work = match running {
        0 => "No work runs in them yet.".into(),
        _ => format!("The work in the {running} that run is lost."),
    };
    let is_multislice =
        pods.iter().any(|pod| pod.worker.as_ref().is_some_and(|it| it.multislice.is_some()));
    let peers =
        if is_multislice { " The other slices of its multislice job stop too." } else { "" };
    format!("{} of {}. {work}{peers}", count(pods.len(), "pod"), workload.key)
}

/// Why new pods would not come, or would be no better, as a clause.
fn objection(case: &Case, slice: &LiveSlice) -> Option<String> {
    let workload = slice.workload;
    let of_kind = match workload.facts.restart {
        _ if workload.is_by_webhook() => fixed_id(slice).or_else(|| match slice.group {
            Some(group) => ray_group(group, slice),
            None => (slice.is_short() && !workload.is_gone).then(|| {
                "KubeRay would add the missing pods by itself, so something stops it".into()
            }),
        }),
        _ if workload.is_gone => None,
        Restart::Owner(kind) => owner_to_delete(slice)
            .is_none()
            .then(|| format!("they name no {kind}, which is what must be deleted")),
        Restart::CountedPods => counted(slice),
        Restart::Pods => None,
        Restart::Unknown => Some("nothing is known to create them again".into()),
    };
    of_kind.or_else(|| against_new_pods(case, workload, &slice.pods, slice.size()))
}

/// What stands in the way of any `wanted` pods that would take the place of `pods`.
pub(crate) fn against_new_pods(
    case: &Case,
    workload: &LiveWorkload,
    pods: &[&Pod],
    wanted: usize,
) -> Option<String> {
    let first = pods.first()?;
    let newest = pods.iter().filter_map(|pod| pod.created).max();
    let more = wanted as i128 - pods.len() as i128;
    let is_denied = |key| case.snapshot.denials.contains_key(key) || case.rulebook.denies(key);
    if case.snapshot.lineage(workload.key).any(is_denied) {
        Some("a policy would deny their workload".into())
    } else if let Some(shortage) =
        quota::shortage(case.snapshot, &first.namespace, first.requests, more)
    {
        Some(format!("new ones would be refused, as {shortage}"))
    } else if let Some(refusal) =
        workload.refusal.filter(|it| it.time.is_none() || it.time >= newest)
    {
        Some(format!("the last new one was refused with {}", quoted(refusal.message)))
    } else {
        // Where nothing will make pods again, they need no webhook.
        let is_missing =
            workload.is_by_webhook() && !workload.is_gone && case.webhooks.lacks_one_for(first);
        let missing = || is_missing.then(|| "no TPU webhook is registered for them".into());
        let of_webhook = case.webhooks.objection(first, workload.is_by_webhook()).or_else(missing);
        of_webhook.or_else(|| no_maker(case, workload, pods))
    }
}

/// Why nothing may make these pods again. A workload that the cluster was seen not to have is no
/// obstacle: its pods are leftovers, and the advice says that none will take their place.
fn no_maker(case: &Case, workload: &LiveWorkload, pods: &[&Pod]) -> Option<String> {
    let Key { namespace, kind, .. } = workload.key;
    if workload.object.is_some() {
        let first = pods.first()?;
        let group = &first.worker.as_ref()?.group;
        let is_dropped =
            workload.is_by_webhook() && !first.is_head && workload.group(group).is_none();
        return is_dropped.then(|| {
            format!(
                "their {kind} has no worker group {group:?} with TPUs, so no new ones would come"
            )
        });
    }
    // The garbage collector removes a pod whose owner is gone, so an owner reference vouches for it.
    let is_vouched_for = !workload.is_gone && pods.iter().all(|pod| pod.owner.is_some());
    (!is_vouched_for && !case.snapshot.has_listed(kind, namespace))
        .then(|| format!("their {kind} was not read, and nothing shows that new ones would come"))
}

/// A webhook derives the ID and the hostname from one number. So if only the hostnames differ,
/// the ID came with the template.
fn fixed_id(slice: &LiveSlice) -> Option<String> {
    let (_, first) = slice.workers().next()?;
    let mut others = slice.workers().skip(1);
    let is_fixed = first.ids.as_ref().is_some_and(|ids| !ids.is_empty())
        && others.clone().all(|(_, other)| other.ids == first.ids)
        && others.any(|(_, other)| other.hostname != first.hostname);
    is_fixed.then(|| format!("all have the same {}, so their template sets it", env::WORKER_ID))
}

fn ray_group(group: &LiveGroup, slice: &LiveSlice) -> Option<String> {
    let template = &group.model.template;
    let pod = template.tpu().ok()??;
    let is_set = |name| {
        let mut containers = pod.containers.iter().enumerate();
        containers.any(|(position, container)| env::is_set(pod.env(container), name, position))
    };
    let variables =
        [env::WORKER_ID, env::SLICE_NAME].into_iter().chain(crate::snapshot::PEER_LISTS);
    let labels = [keys::SLICE, keys::HOST, keys::RAY_REPLICA_INDEX, keys::RAY_HOST_INDEX];
    let fixed = (variables.filter(|name| is_set(name)))
        .chain(labels.into_iter().filter(|key| label(&template.pod, key).is_some()))
        .next();
    let wanted = group.layout.slices.saturating_mul(group.layout.pods.into());
    if let Some(name) = fixed {
        Some(format!("{} sets {name}, so new ones would get the same", template.path))
    } else if group.shape.hosts.is_some_and(|hosts| hosts != group.layout.pods) {
        Some(format!(
            "{} is {}, for {}",
            group.model.pods.path,
            group.layout.pods,
            count(slice.hosts(), "host")
        ))
    } else if group.live_pods < wanted {
        Some(format!(
            "KubeRay has made only {} of the group's {wanted} pods, so see that it runs",
            group.live_pods
        ))
    } else {
        None
    }
}

fn counted(slice: &LiveSlice) -> Option<String> {
    let facts = slice.group.and_then(|group| group.model.job.as_ref());
    let Some((job, facts)) = slice.workload.object.zip(facts) else {
        return Some(
            "their Job was not read, and each would count against its backoffLimit".into(),
        );
    };
    let limit = u64::from(facts.backoff_limit.value);
    let failed =
        job["status"]["failed"].as_u64().unwrap_or(0).saturating_add(slice.pods.len() as u64);
    let has_rules =
        ["podFailurePolicy", "backoffLimitPerIndex"].iter().any(|it| !job["spec"][it].is_null());
    (failed > limit || has_rules)
        .then(|| "the Job counts each as a failure, and could fail for good. Submit it anew".into())
}
