//! Exclusive placement sends all pods of a slice to one value of a node label: that of the node on
//! which its first pod lands.

use slicegate_k8s::affinity::node_terms;
use slicegate_kit::object::items;
use slicegate_kit::{Code, Finding};
use slicegate_tpu::catalog::CHIPS_IN_DYNAMIC_POOL;
use slicegate_tpu::keys::{ACCELERATOR, COMPUTE_CLASS, NODE_POOL, TOPOLOGY, TPU_SLICE};
use slicegate_workloads::Group;
use slicegate_workloads::lws::Spec;
use slicegate_workloads::lws::keys::{EXCLUSIVE, SUBGROUP_EXCLUSIVE};

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("exclusive-placement");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for slices in subject.slices() {
        let led = slices
            .group
            .led
            .iter()
            .flat_map(|spec| [cpu_leader(slices, spec), one_pool(slices, spec)]);
        rulings.extend(slices.group, too_small(slices).into_iter().chain(led.flatten()));
    }
    subject.workload.groups.iter().for_each(|group| rulings.extend(group, no_first_pod(group)));
}

fn too_small(slices: &TpuTemplate) -> Option<Finding> {
    let (label, path) =
        slices.group.exclusive.as_ref().filter(|_| !slices.group.is_placed_by_labels)?;
    let (hosts, pod) = (slices.several_hosts()?, &slices.pod);
    let (why, fix) = if label == "kubernetes.io/hostname" {
        (
            format!("all {hosts} pods of a slice are sent to one host"),
            format!("Set it to {NODE_POOL}."),
        )
    } else if label == NODE_POOL {
        let (own, _) = pod.slice_topology().ok()??;
        let pool = pod.topology().ok()?.map(|(pool, _)| pool.chips());
        // Where the hardware has no dynamic slices, a slice larger than its pool is `sub-slice`.
        let is_dynamic = pool.is_none() || pod.check_slice_annotation().is_ok();
        // The selector of a formed slice may name its own shape.
        let pool = pool.filter(|_| !slices.selects(TPU_SLICE)).unwrap_or(CHIPS_IN_DYNAMIC_POOL);
        if own.chips() <= pool || !is_dynamic {
            return None;
        }
        let why = format!(
            "the {hosts} pods of the dynamic slice {own} are sent to one node pool, which has {} hosts",
            pool / pod.chips()
        );
        (why, "Remove it: the Slice keeps the pods together.".into())
    } else {
        return None;
    };
    Some(CODE.error(path, format!("{path} is {label}, so {why}.")).with_fix(fix))
}

/// It holds for a JobSet's jobs without TPUs too.
fn no_first_pod(group: &Group) -> Option<Finding> {
    group.job.as_ref().filter(|job| !job.is_indexed && !group.is_placed_by_labels)?;
    let ((_, by), path) = (group.exclusive.as_ref()?, group.path.key("completionMode"));
    let problem = format!(
        "{path} is NonIndexed, but {by} places each pod beside pod 0. There is none, so JobSet refuses them all."
    );
    Some(CODE.error(&path, problem).with_fix("Remove completionMode, or set it to Indexed."))
}

/// The workers follow the leader, wherever it lands.
fn cpu_leader(slices: &TpuTemplate, spec: &Spec) -> Option<Finding> {
    let by_subgroup = spec.subgroup_size.as_ref().filter(|_| !spec.is_leader_excluded());
    let (_, by) = spec
        .exclusive(EXCLUSIVE)
        .or_else(|| by_subgroup.and(spec.exclusive(SUBGROUP_EXCLUSIVE)))?;
    let expressions =
        || node_terms(&spec.leader.pod).iter().flat_map(|term| items(&term["matchExpressions"]));
    let selects = |key: &&str| {
        !spec.leader.pod["spec"]["nodeSelector"][key].is_null()
            || expressions().any(|each| each["key"] == *key)
    };
    if spec.leader_has_tpus()
        || [ACCELERATOR, TOPOLOGY, NODE_POOL, COMPUTE_CLASS].iter().any(selects)
        || slices.is_paused()
    {
        return None;
    }
    let path = spec.leader.path.join("/spec/nodeSelector");
    let problem = format!(
        "{path} selects no TPU nodes, and {by} sends the workers to where the leader lands, which may be a pool \
         without TPUs."
    );
    let fix = "Give the leader the workers' selectors and a toleration of google.com/tpu, or use subgroups with \
               LeaderExcluded.";
    Some(CODE.warning(&path, problem).with_fix(fix))
}

fn one_pool(slices: &TpuTemplate, spec: &Spec) -> Option<Finding> {
    let (_, path) = spec.exclusive(EXCLUSIVE).filter(|(label, _)| label == NODE_POOL)?;
    let subgroups = spec.members().checked_div(spec.subgroup_size.as_ref()?.value)?;
    let is_whole = matches!(
        (slices.pod.annotated_topology(), slices.pod.stated_hosts()),
        (Ok(None), Ok(None))
    );
    let problem = format!(
        "{path} is {NODE_POOL}, so the {subgroups} subgroups of a group are sent to one node pool, which is only one \
         slice."
    );
    let denial =
        CODE.error(&path, problem).with_fix(format!("Use {SUBGROUP_EXCLUSIVE} in its place."));
    (subgroups > 1 && is_whole && slices.several_hosts().is_some()).then_some(denial)
}
