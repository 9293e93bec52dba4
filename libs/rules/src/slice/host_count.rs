//! The pods of a slice against its hosts. It denies where the IDs that the pods will get are known.

use slicegate_kit::{Finding, Mend};
use slicegate_tpu::codes::HOST_COUNT as CODE;
use slicegate_tpu::names::HOSTNAMES_VARIABLE;
use slicegate_tpu::{MAX_HOSTS, count, env};
use slicegate_workloads::{Count, IdSource, lws};

use super::recount::{Recount, reason};
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Claimed, Subject, TpuTemplate};

pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::OwnLayout), check);

/// The Go webhook's wording, which people search for.
const MISMATCH: &str = "Number of workers in worker group not equal to specified topology";

fn check(subject: &Subject, rulings: &mut Rulings) {
    let heads = subject.templates.iter().filter(|template| template.group.is_head);
    for slices in subject.slices().chain(heads) {
        let numbers = (slices.group.pods.value, slices.hosts.unwrap_or(0));
        judge(slices)
            .into_iter()
            .for_each(|finding| rulings.add_by_numbers(slices.group, numbers, finding));
    }
    subject.claimed.iter().for_each(|claimed| rulings.extend(claimed.group, of_claims(claimed)));
}

fn judge(slices: &TpuTemplate) -> Option<Finding> {
    let (group, pods) = (slices.group, slices.group.pods.value);
    if slices.is_by_webhook() {
        return if group.is_head { of_head(slices) } else { of_worker_group(slices) };
    }
    let hosts = slices.several_hosts().filter(|hosts| *hosts != pods && pods > 0)?;
    let fills_slices = pods.is_multiple_of(hosts);
    match (group.ids, &group.led) {
        _ if group.is_bare_pod() => of_pod_group(slices, hosts),
        _ if fills_slices && (group.ids == IdSource::User || slices.is_pathways_worker()) => None,
        (_, Some(spec)) => Some(slices.unless_self_managed(of_led_group(slices, spec, hosts))),
        (IdSource::Gke, _) => {
            of_job(slices, hosts).map(|denial| slices.unless_self_managed(denial))
        }
        _ => Some(match of_job(slices, hosts) {
            Some(denial) => Finding { mend: None, ..denial }.into_warning(),
            None => of_replicas(slices, hosts),
        }),
    }
}

fn denial(
    slices: &TpuTemplate,
    field: &Count,
    found: &str,
    hosts: u32,
    recount: Recount,
) -> Finding {
    let (path, title, pods) = (&field.path, slices.group.title(), count(hosts, "pod"));
    let problem =
        format!("{path} is {found}, but a slice of {title} needs {pods}: {}.", reason(&slices.pod));
    CODE.error(path, problem).with_fix(recount.fix).with_mend(recount.mend)
}

fn of_worker_group(slices: &TpuTemplate) -> Option<Finding> {
    let field @ Count { path, value: pods, .. } = &slices.group.pods;
    let Some(hosts) = slices.hosts else {
        let problem = format!("{path} is {pods}, but a slice has 1 to {MAX_HOSTS} hosts.");
        let finding = CODE.error(path, problem).with_fix("Set it to the hosts in one slice.");
        return (!(1..=MAX_HOSTS).contains(pods)).then_some(finding);
    };
    (hosts != *pods).then(|| {
        let Recount { fix, mend } = Recount::new(slices, hosts, vec![(field, hosts)]);
        let (found, title, reason) = (field.found(), slices.group.title(), reason(&slices.pod));
        let problem =
            format!("{MISMATCH}: {path} is {found}, but {title} needs {hosts}: {reason}.");
        CODE.error(path, problem).with_fix(fix).with_mend(mend)
    })
}

/// tpu-pod makes the head host 0 of a slice that gets no other pod.
fn of_head(head: &TpuTemplate) -> Option<Finding> {
    let (hosts, pod) = (head.several_hosts()?, &head.pod);
    let path =
        pod.slice_topology().ok().flatten().map_or_else(|| pod.path.clone(), |(_, path)| path);
    let problem = format!(
        "{path} makes a slice of {hosts} hosts, but the head is one pod, so it waits for {} that never exist.",
        count(hosts - 1, "peer")
    );
    let fix = "Move the TPUs to a worker group, or give the head a topology of one host.";
    let denial = CODE.error(&path, problem).with_fix(fix);
    // A list of the user's own can name pods that the policies know nothing of.
    let lists_peers = env::is_set(pod.env(&pod.containers[0]), HOSTNAMES_VARIABLE, 0);
    Some(if lists_peers { denial.into_warning() } else { denial })
}

fn of_job(slices: &TpuTemplate, hosts: u32) -> Option<Finding> {
    let (job, pods) = (slices.group.job.as_ref()?, slices.group.pods.value);
    let (parallelism, completions) = (&job.parallelism, &job.completions);
    // More completions than run at once are work to get through, and no count of hosts.
    let is_sweep = completions.value > parallelism.value.max(hosts);
    let fields = [Some(parallelism), (!is_sweep).then_some(completions)].into_iter().flatten();
    let values = fields.filter(|field| field.value != hosts).map(|field| (field, hosts));
    let recount = Recount::new(slices, hosts, values.collect());
    if parallelism.value == pods {
        return Some(denial(slices, parallelism, &parallelism.found(), hosts, recount));
    }
    let running = if pods == 1 { "1 pod runs".into() } else { format!("{pods} pods run") };
    Some(denial(slices, completions, &format!("{pods}, so only {running} at once"), hosts, recount))
}

fn of_led_group(slices: &TpuTemplate, spec: &lws::Spec, hosts: u32) -> Finding {
    let (field, pods) = (&slices.group.pods, slices.group.pods.value);
    let is_subgroup = field.path != spec.size.path;
    let mut stated = if field.given.is_null() {
        "not set, which means 1".into()
    } else {
        field.given.to_string()
    };
    if field.step > 1 {
        stated += &format!(", which makes {}", count(spec.size.value, "pod"));
    }
    let (found, right) = if is_subgroup {
        (stated, hosts)
    } else if !spec.leader_has_tpus() {
        (
            format!(
                "{stated}, which is {} besides a leader that has no TPUs",
                count(pods, "worker")
            ),
            hosts + 1,
        )
    } else if pods == spec.size.value {
        (format!("{stated}, counting the leader, which has TPUs too"), hosts)
    } else {
        (format!("{stated}, and only the leader has TPUs"), hosts)
    };
    let mut recount = Recount::new(slices, hosts, vec![(field, right)]);
    if is_subgroup {
        recount.mend = Mend::Ambiguous("A new subGroupSize may need a new size too.".into());
    } else if spec.leader_has_tpus() && !slicegate_tpu::requests_tpu(&spec.worker.pod) {
        recount.fix = format!(
            "Give the workers TPUs too, and set {}: {}.",
            field.key(),
            hosts.saturating_mul(field.step)
        );
        recount.mend = Mend::Ambiguous("The workers need TPUs as well.".into());
    } else if pods.is_multiple_of(hosts) && field.path == lws::Spec::path().key("size") {
        let slices = count(pods / hosts, "slice");
        recount.fix +=
            &format!(" For {slices} in each group, set subGroupPolicy.subGroupSize: {hosts}.");
        recount.mend = Mend::Ambiguous(format!("The group could be meant to have {slices}."));
    }
    denial(slices, field, &found, hosts, recount)
}

/// GKE's own guide has such a Deployment, so this never denies.
fn of_replicas(slices: &TpuTemplate, hosts: u32) -> Finding {
    let field @ Count { path, value: pods, .. } = &slices.group.pods;
    let (found, reason) = (field.found(), reason(&slices.pod));
    let problem =
        format!("{path} is {found}, which leaves a slice of {hosts} hosts partly empty: {reason}.");
    let whole = pods.div_ceil(hosts).saturating_mul(hosts);
    let fix = format!(
        "Set {} to a multiple of {hosts}, such as {whole}, unless each pod works alone.",
        field.key()
    );
    CODE.warning(path, problem).with_fix(fix)
}

/// Only a Kueue group tells how many pods there are. It may have pods without TPUs too, so more
/// pods than hosts say nothing.
fn of_pod_group(slices: &TpuTemplate, hosts: u32) -> Option<Finding> {
    let Count { path, value: pods, .. } =
        slices.group.pod_group.as_ref().filter(|size| size.value < hosts)?;
    let problem = format!(
        "{path} is {pods}, which is fewer than the {hosts} hosts of a slice: {}.",
        reason(&slices.pod)
    );
    Some(CODE.warning(path, problem).with_fix(format!("Make a group of {hosts} pods.")))
}

/// The claim is another object, so this never denies.
fn of_claims(Claimed { group, topology, hosts, .. }: &Claimed) -> Option<Finding> {
    let (hosts, topology) = ((*hosts)?, topology.as_ref()?);
    // A leader's claim is not read, so it may or may not be a host.
    let size = group.led.as_ref().map(|spec| &spec.size);
    let field @ Count { path, value: pods, .. } = size.unwrap_or(&group.pods);
    let fits = pods.is_multiple_of(hosts)
        || size.is_some() && *pods > 1 && (pods - 1).is_multiple_of(hosts);
    let problem = format!(
        "{path} is {}, but a slice of {} needs {hosts} pods: topology {topology} has that many hosts, and each pod \
         claims one.",
        field.found(),
        group.title()
    );
    let finding = CODE.warning(path, problem).with_fix(format!("Run {hosts} pods in each slice."));
    (!fits && !group.is_bare_pod() && group.unreadable.is_none()).then_some(finding)
}
