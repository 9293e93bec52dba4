//! The rules of a LeaderWorkerSet's leader, subgroups and variables.

use slicegate_k8s::affinity::node_terms;
use slicegate_kit::object::items;
use slicegate_kit::{FieldPath, Finding, Severity};
use slicegate_tpu::env::{self, SLICE_NAME, WORKER_ID};
use slicegate_tpu::keys::{ACCELERATOR, COMPUTE_CLASS, NODE_POOL, TOPOLOGY};
use slicegate_tpu::names::{ADDRESSES_VARIABLE, HOSTNAMES_VARIABLE};
use slicegate_tpu::{TpuPod, count};
use slicegate_workloads::checks::{Report, literals, shared_value};
use slicegate_workloads::codes::FIXED_WORKER_ID;
use slicegate_workloads::is_pathways_worker;
use slicegate_workloads::lws::Spec;
use slicegate_workloads::lws::keys::{EXCLUSIVE, SUBGROUP_EXCLUSIVE};

use crate::codes::{EXCLUSIVE_PLACEMENT, LEADER_MISMATCH, LWS_VARIABLES, START_ORDER, SUBGROUPS};
use crate::ids::has_readiness_probe;
use crate::slice::Slices;
use crate::template;

pub fn check(slices: &Slices, report: &mut Report) {
    let spec = Spec::of(slices.object);
    let leader = slices.group.leader.as_ref().and_then(|leader| report.take(leader.tpu())?);
    if let Some(leader) = &leader {
        template::check(slices.object, slices.group, leader, report);
        report.extend(leader_mismatch(slices, leader));
    }
    report.extend(subgroups(slices, &spec));
    report.extend(one_list(slices, &spec));
    report.extend(cpu_leader(slices, &spec));
    if slices.several_hosts().is_none() {
        return;
    }
    report.extend(one_pool(slices, &spec));
    variables(slices, &spec, leader.as_ref(), report);
    if slices.object["spec"]["startupPolicy"] == "LeaderReady"
        && spec.leader_has_tpus()
        && has_readiness_probe(&spec.leader.pod)
    {
        let path = FieldPath::new("/spec/startupPolicy");
        let problem = format!(
            "{path} is LeaderReady, so the workers are made only once the leader passes its readiness probe, while it may be waiting for them."
        );
        report
            .add(START_ORDER.warning(&path, problem).with_fix("Set startupPolicy: LeaderCreated."));
    }
}

fn leader_mismatch(slices: &Slices, leader: &TpuPod) -> Option<Finding> {
    let shapes = [leader, &slices.pod].map(|pod| {
        Some((pod.slice_topology().ok()??.0.to_string(), pod.slice_topology().ok()??.1))
    });
    let kinds = [leader, &slices.pod]
        .map(|pod| pod.accelerator().ok()?.map(|(name, path)| (name.to_owned(), path)));
    // A slice of one pod has the leader in it alone.
    let is_shared = slices.group.pods.value > 1
        && (slices.several_hosts().is_some() || leader.hosts().is_ok_and(|hosts| hosts > Some(1)));
    [kinds, shapes].into_iter().filter(|_| is_shared).find_map(|[of_leader, of_workers]| {
        let ((own, path), (theirs, _)) = (of_leader?, of_workers?);
        let problem = format!("{path} is {own:?}, but the workers have {theirs:?}. The leader is in their slice, and no slice is both.");
        (own != theirs).then(|| LEADER_MISMATCH.error(&path, problem).with_fix("Give both templates the same selectors."))
    })
}

fn subgroups(slices: &Slices, spec: &Spec) -> Option<Finding> {
    let (size, each) = (spec.size.value, spec.subgroup_size.as_ref()?);
    let finding = if spec.is_leader_excluded() && spec.leader_has_tpus() {
        let path = Spec::path().join("/subGroupPolicy/subGroupPolicyType");
        let cause =
            if spec.has_own_leader() { "" } else { ", as it has no leaderTemplate of its own" };
        let problem = format!(
            "{path} is LeaderExcluded, but the leader asks for TPUs{cause}. It is in no subgroup, so LeaderWorkerSet's webhook refuses it."
        );
        SUBGROUPS
            .error(&path, problem)
            .with_fix("Give the leader a template without TPUs, or use LeaderWorker.")
    } else if spec.workers_have_tpus() && !spec.members().is_multiple_of(each.value) {
        let (path, members) = (&each.path, spec.members());
        let whose =
            if spec.leader_has_tpus() { "the leader among them" } else { "as the leader has none" };
        let problem = format!(
            "{path} is {}, which does not divide the {} with TPUs, {whose}. Their lists of peers would name the wrong pods.",
            each.value,
            count(members, "pod")
        );
        let fix = match (members + each.value / 2).checked_div(each.value) {
            Some(subgroups) => {
                let right = subgroups.max(1).saturating_mul(each.value) + (size - members);
                format!("Change size from {size} to {right}, or change subGroupSize.")
            }
            None => "Set it to the hosts of one slice.".into(),
        };
        SUBGROUPS.error(path, problem).with_fix(fix)
    } else {
        return None;
    };
    Some(slices.unless_self_managed(finding))
}

/// LeaderWorkerSet lists all pods of a group as one slice, whatever they are on.
fn one_list(slices: &Slices, spec: &Spec) -> Option<Finding> {
    let (field, pods) = (&slices.group.pods, slices.group.pods.value);
    if slices.is_self_managed()
        || is_pathways_worker(&slices.group.template.pod)
        || slices.hosts != Some(1)
    {
        return None;
    }
    let state = if pods > 1 {
        format!("each of the {pods} TPU pods is a slice of one host")
    } else if spec.size.value > 1
        && !spec.workers_have_tpus()
        && spec.subgroup_size.as_ref().is_none_or(|size| size.value > 1)
    {
        "only the leader has TPUs".into()
    } else {
        return None;
    };
    let problem = format!(
        "{} is {}, and {state}. But LeaderWorkerSet lists them all as peers in one slice.",
        field.path, field.given
    );
    Some(
        SUBGROUPS
            .warning(&field.path, problem)
            .with_fix("Set subGroupPolicy.subGroupSize: 1, with LeaderWorkerSet 0.10 or later."),
    )
}

/// Under exclusive placement the workers follow the leader, wherever it lands.
fn cpu_leader(slices: &Slices, spec: &Spec) -> Option<Finding> {
    let by_subgroup = spec
        .subgroup_size
        .as_ref()
        .filter(|_| !spec.is_leader_excluded())
        .and(spec.exclusive(SUBGROUP_EXCLUSIVE));
    let (_, by) = spec.exclusive(EXCLUSIVE).or(by_subgroup)?;
    let leader = &spec.leader.pod["spec"];
    let terms = node_terms(&spec.leader.pod);
    let expressions = || terms.iter().flat_map(|term| items(&term["matchExpressions"]));
    let selects = |key: &&str| {
        !leader["nodeSelector"][key].is_null() || expressions().any(|each| each["key"] == *key)
    };
    if spec.leader_has_tpus()
        || [ACCELERATOR, TOPOLOGY, NODE_POOL, COMPUTE_CLASS].iter().any(selects)
        || slices.is_paused()
    {
        return None;
    }
    let path = spec.leader.path.join("/spec/nodeSelector");
    let problem = format!(
        "{path} selects no TPU nodes, and {by} sends the workers to where the leader lands, which may be a pool without TPUs."
    );
    let fix = "Give the leader the workers' selectors and a toleration of google.com/tpu, or use subgroups with LeaderExcluded.";
    Some(EXCLUSIVE_PLACEMENT.warning(&path, problem).with_fix(fix))
}

fn one_pool(slices: &Slices, spec: &Spec) -> Option<Finding> {
    let (_, path) = spec.exclusive(EXCLUSIVE).filter(|(label, _)| label == NODE_POOL)?;
    let subgroups = spec.members().checked_div(spec.subgroup_size.as_ref()?.value)?;
    let is_part = !matches!(slices.pod.annotated_topology(), Ok(None))
        || !matches!(slices.pod.stated_hosts(), Ok(None));
    let problem = format!(
        "{path} is {NODE_POOL}, so the {subgroups} subgroups of a group are sent to one node pool, which is only one slice."
    );
    (subgroups > 1 && !is_part).then(|| {
        EXCLUSIVE_PLACEMENT
            .error(&path, problem)
            .with_fix(format!("Use {SUBGROUP_EXCLUSIVE} in its place."))
    })
}

fn variables(slices: &Slices, spec: &Spec, leader: Option<&TpuPod>, report: &mut Report) {
    let workers = &slices.pod;
    let sharing =
        slices.group.pods.value - u32::from(leader.is_some() && spec.subgroup_size.is_none());
    let fixed = literals(workers, WORKER_ID);
    for literal in fixed.iter().filter(|_| sharing > 1) {
        let by = format!("{sharing} pods of a slice");
        report.add_as(
            "fixed ID",
            slices.unless_self_managed(shared_value(
                FIXED_WORKER_ID,
                Severity::Error,
                literal,
                &by,
            )),
        );
    }
    let mut warn = |path: FieldPath, problem: String, fix: &str| {
        report.add(LWS_VARIABLES.warning(&path, format!("{path} {problem}.")).with_fix(fix));
    };
    for pod in [Some(workers), leader].into_iter().flatten() {
        let first = &pod.containers[0];
        let place = |name| {
            Some((
                name,
                pod.container_path(first).key("env").index(env::find(pod.env(first), name)?.0),
            ))
        };
        match (place(WORKER_ID), place(HOSTNAMES_VARIABLE)) {
            (Some(_), Some(_)) => continue,
            (Some(_), None) if pod.path == workers.path && sharing > 1 && !fixed.is_empty() => {
                continue;
            }
            (Some((name, path)), None) | (None, Some((name, path))) => {
                let other = if name == WORKER_ID { HOSTNAMES_VARIABLE } else { WORKER_ID };
                warn(
                    path,
                    format!(
                        "sets {name}, so LeaderWorkerSet adds no TPU variables, and {other} is missing"
                    ),
                    "Set both, or neither.",
                );
                continue;
            }
            (None, None) => {}
        }
        for (name, path) in [SLICE_NAME, ADDRESSES_VARIABLE].into_iter().filter_map(place) {
            warn(
                path,
                format!(
                    "sets {name}, which LeaderWorkerSet adds as well, and only one of the two counts"
                ),
                "Remove it.",
            );
        }
        if let Some(second) = pod.containers.get(1).filter(|_| spec.subgroup_size.is_some()) {
            let problem = "is a second TPU container, but with subgroups LeaderWorkerSet gives only the first an ID and peers";
            warn(
                pod.container_path(second),
                problem.into(),
                "Put all chips in one container, or use no subgroups.",
            );
        }
    }
    if let Some(leader) =
        leader.filter(|leader| leader.containers.len() != workers.containers.len())
    {
        let [own, theirs] = [leader, workers].map(|pod| pod.containers.len() as u64);
        let problem = format!(
            "has {}, and a worker has {theirs}, so their lists of peers differ",
            count(own, "TPU container")
        );
        warn(
            leader.path.join("/spec/containers"),
            problem,
            "Give both the same number of TPU containers.",
        );
    }
}
