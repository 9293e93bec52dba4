//! The pods of a slice against its hosts, in the words of each kind.

use slicegate_kit::object::annotation;
use slicegate_kit::{Finding, Mend};
use slicegate_tpu::codes::HOST_COUNT;
use slicegate_tpu::count;
use slicegate_workloads::bare_pod::POD_GROUP_SIZE;
use slicegate_workloads::checks::{HostCount, Report, host_count};
use slicegate_workloads::lws::Spec;
use slicegate_workloads::{Count, IdSource, is_pathways_worker};

use crate::slice::Slices;

/// Reports the counts that are no numbers. No rule can be run on those.
pub fn are_readable(slices: &Slices, report: &mut Report) -> bool {
    let group = slices.group;
    let mut counts = vec![group.slices.clone(), group.pods.clone()];
    counts.extend(slices.is_job().then(|| completions(slices)));
    if slices.kind == "LeaderWorkerSet" && group.pods.key() != "size" {
        counts.push(Spec::of(slices.object).size);
    }
    counts.iter().filter(|count| report.take(count.checked()).is_none()).count() == 0
}

fn completions(slices: &Slices) -> Count {
    Count::read(slices.group.spec, &slices.group.path, "completions", 1)
}

pub fn check(slices: &Slices, report: &mut Report) {
    let (group, pods) = (slices.group, slices.group.pods.value);
    let Some(hosts) = slices.several_hosts().filter(|hosts| *hosts != pods && pods > 0) else {
        return;
    };
    let fills_slices = pods.is_multiple_of(hosts);
    let finding = match group.ids {
        _ if slices.kind == "Pod" => return report.extend(pod_group(slices, hosts)),
        _ if fills_slices && is_pathways_worker(&group.template.pod) => return,
        IdSource::LeaderWorkerSet => slices.unless_self_managed(of_lws(slices, hosts)),
        IdSource::Gke => slices.unless_self_managed(of_job(slices, hosts)),
        _ if fills_slices => return,
        _ if slices.is_job() => Finding { mend: None, ..of_job(slices, hosts) }.into_warning(),
        _ => of_replicas(slices, hosts),
    };
    report.add_as(&format!("{pods} pods for {hosts} hosts"), finding);
}

fn denial(slices: &Slices, field: &Count, found: &str, hosts: u32, advice: HostCount) -> Finding {
    let (path, title, reason) = (&field.path, slices.group.title(), advice.reason);
    let problem = format!(
        "{path} is {found}, but a slice of {title} needs {}: {reason}.",
        count(hosts, "pod")
    );
    HOST_COUNT.error(path, problem).with_fix(advice.fix).with_mend(advice.mend)
}

fn of_job(slices: &Slices, hosts: u32) -> Finding {
    let (group, pods) = (slices.group, slices.group.pods.value);
    let (completions, mut field) = (completions(slices), group.pods.clone());
    let mut values = vec![(&group.pods.path, hosts)];
    let mut found = field.found();
    if slices.is_job() {
        let parallelism = field.given.as_u64().unwrap_or(1);
        values.retain(|_| parallelism != u64::from(hosts));
        values.extend((completions.value != hosts).then_some((&completions.path, hosts)));
        if parallelism > u64::from(pods) {
            found = format!(
                "{pods}, so only {} at once",
                if pods == 1 { "1 pod runs".into() } else { format!("{pods} pods run") }
            );
            field = completions.clone();
        }
    }
    let mut advice = host_count(&slices.pod, pods.into(), hosts, &values);
    // The hosts were counted in the wrong field.
    let jobs = group.slices.value;
    if pods == 1 && jobs > 1 && jobs.is_multiple_of(hosts) {
        values.push((&group.slices.path, jobs / hosts));
        let moved = host_count(&slices.pod, pods.into(), hosts, &values);
        advice.fix = format!(
            "Each replica is a Job and a slice of its own, so set parallelism: {hosts}, completions: {hosts} and replicas: {}.",
            jobs / hosts
        );
        advice.mend = match moved.mend {
            Mend::Set { values, .. } if jobs == hosts => Mend::Set { values, effect: None },
            _ => Mend::Ambiguous(format!("replicas could mean {jobs} slices or {jobs} hosts.")),
        };
    }
    denial(slices, &field, &found, hosts, advice)
}

fn of_lws(slices: &Slices, hosts: u32) -> Finding {
    let (field, spec) = (&slices.group.pods, Spec::of(slices.object));
    let (pods, given) = (field.value, field.given.as_u64());
    let stated = given.map_or_else(|| "not set, which means 1".into(), |given| given.to_string());
    let (found, right) = match (field.key(), spec.leader_has_tpus()) {
        ("subGroupSize", _) => (stated, hosts),
        (_, true) if pods == spec.size.value => {
            (format!("{stated}, counting the leader, which has TPUs too"), hosts)
        }
        (_, true) => (format!("{stated}, and only the leader has TPUs"), hosts),
        _ => (
            format!(
                "{stated}, which is {} besides a leader that has no TPUs",
                count(pods, "worker")
            ),
            hosts + 1,
        ),
    };
    let mut advice = host_count(&slices.pod, pods.into(), hosts, &[(&field.path, right)]);
    if field.key() == "subGroupSize" {
        advice.mend = Mend::Ambiguous("A new subGroupSize may need a new size too.".into());
    } else if spec.leader_has_tpus() && !spec.workers_have_tpus() && spec.has_own_leader() {
        advice.fix = format!("Give the workers TPUs too, and set size: {hosts}.");
        advice.mend = Mend::Ambiguous("The workers need TPUs as well.".into());
    } else if pods.is_multiple_of(hosts) {
        let slices = count(pods / hosts, "slice");
        advice.fix +=
            &format!(" For {slices} in each group, set subGroupPolicy.subGroupSize: {hosts}.");
        advice.mend = Mend::Ambiguous(format!("The group could be meant to have {slices}."));
    }
    denial(slices, field, &found, hosts, advice)
}

/// GKE's own guide has such a Deployment, so this never denies.
fn of_replicas(slices: &Slices, hosts: u32) -> Finding {
    let (field, pods) = (&slices.group.pods, slices.group.pods.value);
    let whole = pods.div_ceil(hosts).saturating_mul(hosts);
    let reason = host_count(&slices.pod, pods.into(), hosts, &[]).reason;
    let problem = format!(
        "{} is {}, which leaves a slice of {hosts} hosts partly empty: {reason}.",
        field.path,
        field.found()
    );
    let fix = format!(
        "Set replicas to a multiple of {hosts}, such as {whole}, unless each pod works alone."
    );
    HOST_COUNT.warning(&field.path, problem).with_fix(fix)
}

/// Only a Kueue group tells how many pods there are.
fn pod_group(slices: &Slices, hosts: u32) -> Option<Finding> {
    let pods: u32 = annotation(slices.object, POD_GROUP_SIZE)?.parse().ok()?;
    let path = slices.pod.path.join("/metadata/annotations").key(POD_GROUP_SIZE);
    let reason = host_count(&slices.pod, pods.into(), hosts, &[]).reason;
    let problem =
        format!("{path} is {pods}, which is fewer than the {hosts} hosts of a slice: {reason}.");
    // The group may have pods without TPUs too, so more pods than hosts say nothing.
    (pods < hosts).then(|| {
        HOST_COUNT.warning(&path, problem).with_fix(format!("Make a group of {hosts} pods."))
    })
}
