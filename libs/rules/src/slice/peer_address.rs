//! An address that the user wrote, held against the hostnames that the workload's Jobs make.

use slicegate_kit::object::items;
use slicegate_kit::{Code, FieldPath};
use slicegate_tpu::env::COORDINATOR;
use slicegate_tpu::names::HOSTNAMES_VARIABLE;
use slicegate_workloads::program::{manager_host, pod_host};
use slicegate_workloads::{Group, Workload};

use crate::literal::literals;
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("peer-address");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::OwnLayout), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let workload = subject.workload;
    // The names of a schedule's runs, and a generated one, are not known yet.
    if workload.object["metadata"]["name"].is_null()
        || workload.kind.is_schedule
        || workload.groups.len() > 64
    {
        return;
    }
    for template in subject.slices() {
        let wrong = addresses(template)
            .into_iter()
            .find_map(|(host, path)| Some((right_host(workload, host)?, host, path)));
        if let Some((right, host, path)) = wrong {
            let problem = format!(
                "{path} names {host}, which is no pod of this {}, so the workers wait for it.",
                workload.noun
            );
            let fix = format!(
                "Its own pods have names such as {right}. If another workload has that pod, ignore this."
            );
            rulings.add(template.group, CODE.warning(&path, problem).with_fix(fix));
        }
    }
}

fn addresses<'a>(template: &TpuTemplate<'a>) -> Vec<(&'a str, FieldPath)> {
    let pod = &template.pod;
    let variables =
        [COORDINATOR, HOSTNAMES_VARIABLE].into_iter().flat_map(|name| literals(pod, name));
    let mut all: Vec<_> = variables
        .flat_map(|it| {
            it.value.split(',').filter_map(pod_host).map(move |host| (host, it.path.clone()))
        })
        .collect();
    for container in &pod.containers {
        let arguments =
            items(&pod.object()["spec"]["containers"][container.index]["args"]).iter().enumerate();
        all.extend(arguments.filter_map(|(index, it)| {
            Some((
                manager_host(it.as_str()?)?,
                pod.container_path(container).key("args").index(index),
            ))
        }));
    }
    all
}

/// A host that the workload does make, if `host` is meant to be one and is not.
fn right_host(workload: &Workload, host: &str) -> Option<String> {
    let (name, subdomain) = host.split_once('.')?;
    let (job, index) =
        name.rsplit_once('-').and_then(|(job, index)| Some((job, index.parse::<u32>().ok()?)))?;
    let (prefix, number) = job
        .rsplit_once('-')
        .and_then(|(it, n)| Some((it, n.parse::<u32>().ok()?)))
        .unwrap_or((job, 0));
    let groups = workload.groups.iter().filter(|it| it.job.is_some());
    let groups: Vec<_> =
        groups.filter_map(|it| Some((it, it.service.as_ref()?.name.as_str()))).collect();
    let has_job = |it: &Group| {
        it.slice_name(0) == job
            || number < it.slices.value
                && it.slice_name(u64::from(number) * it.slices_per_replica()) == job
    };
    if groups.iter().any(|(it, own)| *own == subdomain && has_job(it) && index < it.pods.value) {
        return None;
    }
    // A copy of another workload has the same groups under another name.
    let alike = groups
        .iter()
        .find(|(it, _)| it.name_path.is_some() && prefix.ends_with(&format!("-{}", it.name)));
    let (group, own) =
        alike.or(groups.iter().find(|(it, own)| *own == subdomain && has_job(it)))?;
    // A workload of one slice that numbers itself is a part of a larger whole.
    let is_part = workload.groups.len() == 1 && group.slices.value == 1 && *own != subdomain;
    (!is_part).then(|| format!("{}-0.{own}", group.slice_name(0)))
}
