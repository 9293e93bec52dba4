//! Several hosts, and nothing that tells them apart.

use slicegate_kit::{Code, Finding};
use slicegate_tpu::env::WORKER_ID;
use slicegate_tpu::names::HOSTNAMES_VARIABLE as HOSTNAMES;
use slicegate_workloads::IdSource;
use slicegate_workloads::facts::IdObstacle;
use slicegate_workloads::program::{is_self_managed, sets_variable};

use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("no-worker-ids");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::WorkerIds), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for (slices, hosts) in
        subject.multi_host().filter(|(slices, _)| slices.group.ids == IdSource::User)
    {
        if !slices.is_self_managed() && !slices.is_pathways_worker() {
            rulings.extend(slices.group, judge(subject, slices, hosts));
        }
    }
    for claimed in subject.claimed.iter().filter(|claimed| claimed.hosts > Some(1)) {
        let (pod, path) = (&claimed.group.template.pod, &claimed.claim.path);
        if !sets_variable(pod, WORKER_ID) && !is_self_managed(pod) {
            let problem = format!(
                "{path} claims TPUs on a slice of several hosts, and for claimed chips nothing sets {WORKER_ID} or \
                 {HOSTNAMES}."
            );
            rulings.add(
                claimed.group,
                CODE.warning(path, problem).with_fix("Set both in the template."),
            );
        }
    }
}

fn judge(subject: &Subject, slices: &TpuTemplate, hosts: u32) -> Option<Finding> {
    if let Some(IdObstacle { path, state, fix }) = &slices.group.id_obstacle {
        let problem = format!(
            "{path} is {state}, so GKE gives the {hosts} hosts of a slice no {WORKER_ID} and no {HOSTNAMES}."
        );
        return Some(CODE.warning(path, problem).with_fix(*fix));
    }
    let (pod, kind) = (&slices.pod, subject.workload.kind.kind);
    let path = pod.container_path(&pod.containers[0]).key("env");
    let problem = format!(
        "{path} does not set {WORKER_ID}, and in a {kind} nothing else tells the {hosts} hosts of a slice apart."
    );
    let fix = format!(
        "Set it and {HOSTNAMES}, or use a JobSet or a LeaderWorkerSet. If each pod works alone, ignore this."
    );
    (!sets_variable(pod.object(), WORKER_ID)).then(|| CODE.warning(&path, problem).with_fix(fix))
}
