//! The tables of slices and of node pools.

use std::collections::BTreeMap;

use slicegate_tpu::keys::{ACCELERATOR, TOPOLOGY};

use crate::case::Case;
use crate::cause::{Cause, Onset, SliceVerdict};
use crate::checks::logs;
use crate::report::{ChipCount, Holder, NodeRow, PoolRow, SliceFacts, SliceRow, State, Subject};
use crate::slice::LiveSlice;
use crate::snapshot::{Pod, text};
use crate::text::some_of;

pub(crate) fn slice<'a>(
    case: &Case<'a>,
    slice: &LiveSlice<'a>,
    verdict: &SliceVerdict,
) -> SliceRow {
    let (state, detail) = match verdict {
        SliceVerdict::Fine(state, detail) => (*state, detail.clone()),
        SliceVerdict::Stuck(causes) => {
            (State::Stuck, some_of(causes.iter().map(|cause| &cause.code)))
        }
        SliceVerdict::Explained(code) => (State::Stuck, code.to_string()),
    };
    let began = |cause: &Cause| match cause.onset {
        Onset::WithSlice => slice.changed(),
        Onset::At(time) => Some(time),
        Onset::Unknown => None,
    };
    let since = match verdict {
        SliceVerdict::Fine(..) => None,
        SliceVerdict::Stuck(causes) => causes.iter().filter_map(began).min(),
        SliceVerdict::Explained(_) => slice.changed(),
    };
    let holders = slice.pods.iter().chain(&slice.leaving).filter(|pod| pod.node.is_some());
    SliceRow {
        chips: holders.map(|pod| pod.requests.whole_chips()).sum(),
        stuck_seconds: since.map(|since| (case.now - since).max(0)),
        seen: if state == State::Running { logs::seen(case, slice) } else { String::new() },
        namespace: slice.workload.key.namespace.clone(),
        workload: slice.workload.key.resource(),
        name: slice.name.clone(),
        topology: slice.shape.topology.clone(),
        hosts: slice.shape.hosts.unwrap_or(slice.size() as u32),
        pods: slice.pods.len(),
        running: slice.pods.iter().filter(|pod| pod.is_running()).count(),
        pools: case.nodes.pools_of(&slice.pods).into_keys().map(String::from).collect(),
        state,
        detail,
        facts: facts(case, slice, verdict),
    }
}

fn facts(case: &Case, slice: &LiveSlice, verdict: &SliceVerdict) -> SliceFacts {
    let causes = match verdict {
        SliceVerdict::Stuck(causes) => causes.as_slice(),
        _ => &[],
    };
    let mut nodes = slice.all_pods().filter_map(|pod| case.nodes.of(pod));
    let uid = slice.workload.object.map(|it| text(&it["metadata"]["uid"]));
    SliceFacts {
        uid: uid.unwrap_or_default().into(),
        accelerator: nodes.find_map(|node| node.label(ACCELERATOR)).map(String::from),
        subjects: subjects(case, slice),
        causes: causes.iter().map(Cause::for_tenant).collect(),
        is_dated: causes.iter().any(|it| matches!(it.onset, Onset::At(_))),
    }
}

fn subjects(case: &Case, slice: &LiveSlice) -> Vec<Subject> {
    let Some(own) = slice.workload.object else {
        let first = slice.all_pods().next().and_then(|pod| {
            let (name, uid) = (pod.name.clone(), pod.worker.as_ref()?.uid.clone());
            Some(Subject { api_version: "v1".into(), kind: "Pod".into(), name, uid })
        });
        return first.into_iter().collect();
    };
    let makers = case.snapshot.lineage(slice.workload.key).skip(1);
    let top = makers.filter_map(|key| case.snapshot.workloads.get(key)).last();
    let subjects = [own].into_iter().chain(top).map(|object| {
        let metadata = &object["metadata"];
        let fields = [&object["apiVersion"], &object["kind"], &metadata["name"], &metadata["uid"]];
        let [api_version, kind, name, uid] = fields.map(|it| text(it).to_owned());
        Subject { api_version, kind, name, uid }
    });
    subjects.collect()
}

pub(crate) fn pools(case: &Case) -> Vec<PoolRow> {
    let mut pools = BTreeMap::new();
    for node in case.snapshot.nodes.values() {
        let holders: Vec<_> = case.nodes.holders(node).map(holder).collect();
        if !node.is_tpu() && holders.is_empty() {
            continue;
        }
        let name = node.pool().unwrap_or_default();
        let pool = pools.entry(name).or_insert_with(|| {
            let [accelerator, topology] =
                [ACCELERATOR, TOPOLOGY].map(|key| node.label(key).map(String::from));
            PoolRow { name: name.into(), accelerator, topology, nodes: Vec::new() }
        });
        pool.nodes.push(NodeRow {
            name: node.name.clone(),
            ready: node.is_ready,
            cordoned: node.is_cordoned,
            chips: node.chips().unwrap_or(0),
            holders,
        });
    }
    pools.into_values().collect()
}

/// Idle chips are known only if the pods of all namespaces were read.
pub(crate) fn chips(
    case: &Case,
    slices: &[SliceRow],
    pools: &[PoolRow],
) -> (ChipCount, Vec<String>) {
    let stuck = slices.iter().filter(|it| it.state == State::Stuck).map(|it| it.chips).sum();
    let is_known = case.snapshot.has_read("Node", "") && case.snapshot.has_read("Pod", "");
    let pools = if is_known { pools } else { &[] };
    let is_idle = |pool: &&PoolRow| {
        pool.idle_chips() > 0 && pool.nodes.iter().all(|it| it.holders.is_empty())
    };
    let idle = is_known.then(|| pools.iter().map(PoolRow::idle_chips).sum());
    (ChipCount { stuck, idle }, pools.iter().filter(is_idle).map(|it| it.name.clone()).collect())
}

fn holder(pod: &Pod) -> Holder {
    let worker = pod.worker.as_deref();
    Holder {
        namespace: pod.namespace.clone(),
        pod: pod.name.clone(),
        workload: worker.map_or_else(|| pod.key().resource(), |it| it.workload.resource()),
        slice: worker.and_then(|worker| worker.slice.clone()),
        chips: pod.requests.whole_chips(),
    }
}
