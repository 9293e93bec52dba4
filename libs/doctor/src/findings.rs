//! Causes into findings, each given once.

use std::collections::HashMap;

use slicegate_kit::Code;

use crate::cause::Cause;
use crate::report::{Fault, SliceRow};
use crate::snapshot::{Key, Pod, Worker};

#[derive(Default)]
pub(crate) struct Findings<'a> {
    found: Vec<Found<'a>>,
    indices: HashMap<(Code, String, Option<&'a Key>), usize>,
    first: HashMap<(Code, Option<&'a Key>), usize>,
}

struct Found<'a> {
    cause: Cause<'a>,
    /// Absent for a cause that is no one workload's, or no one slice's.
    workload: Option<&'a Key>,
    slice: Option<&'a str>,
    /// The chips that its slices hold, and the seconds for which the first has been stuck.
    cost: (u64, i64),
}

impl<'a> Findings<'a> {
    pub fn add(
        &mut self,
        cause: Cause<'a>,
        workload: Option<&'a Key>,
        slice: Option<&'a str>,
    ) -> usize {
        let workload = workload.filter(|_| !cause.is_shared);
        let likeness = cause.likeness.map_or_else(|| cause.message.clone(), String::from);
        let key = (cause.code.clone(), likeness, workload);
        let index = *self.indices.entry(key).or_insert(self.found.len());
        match self.found.get_mut(index) {
            Some(_) if cause.is_shared => {}
            Some(found) => {
                found.cause.pods.extend(cause.pods);
                found.slice = None;
            }
            None => self.found.push(Found {
                cause,
                workload,
                slice: slice.filter(|_| workload.is_some()),
                cost: (0, 0),
            }),
        }
        self.first.entry((self.found[index].cause.code.clone(), workload)).or_insert(index);
        index
    }

    /// The first finding with this code on the workload.
    pub fn find(&self, code: &Code, workload: &'a Key) -> Option<usize> {
        self.first.get(&(code.clone(), Some(workload))).copied()
    }

    pub fn cause(&self, index: usize) -> &Cause<'a> {
        &self.found[index].cause
    }

    /// Counts a stuck slice towards the cost of a finding.
    pub fn charge(&mut self, index: usize, slice: &SliceRow) {
        let (chips, seconds) = &mut self.found[index].cost;
        *chips += slice.chips;
        *seconds = slice.stuck_seconds.unwrap_or(0).max(*seconds);
    }

    /// Puts the costliest first, after the `kept` findings that others depend on.
    pub fn rank(&mut self, kept: usize) {
        self.found[kept..].sort_by_key(|it| std::cmp::Reverse(it.cost));
    }

    pub fn len(&self) -> usize {
        self.found.len()
    }

    pub fn into_faults(self) -> Vec<Fault> {
        self.found.into_iter().map(Found::into_fault).collect()
    }
}

impl Found<'_> {
    /// Places it as narrowly as its pods allow.
    fn into_fault(self) -> Fault {
        let Cause { code, message, mut pods, advice, policy, .. } = self.cause;
        pods.sort_by_key(|pod| (&pod.namespace, &pod.name));
        pods.dedup_by_key(|pod| (&pod.namespace, &pod.name));
        let workload = self.workload.or_else(|| shared(&pods, |pod| Some(&worker(pod)?.workload)));
        let namespace = workload
            .map(|key| &key.namespace)
            .or_else(|| shared(&pods, |pod| Some(&pod.namespace)));
        let slice = match self.workload {
            Some(_) => self.slice,
            None => {
                shared(&pods, |pod| worker(pod)?.slice.as_deref()).filter(|_| workload.is_some())
            }
        };
        let names = pods.iter().map(|pod| match namespace {
            Some(_) => pod.name.clone(),
            None => format!("{}/{}", pod.namespace, pod.name),
        });
        Fault {
            check: code.clone(),
            code,
            namespace: namespace.cloned(),
            cluster: workload.filter(|key| key.is_cluster_by_webhook()).map(|key| key.name.clone()),
            workload: workload.map(Key::resource),
            slice: slice.map(String::from),
            pods: names.collect(),
            message,
            fix: advice.fix,
            command: advice.command,
            ends: advice.ends,
            policy,
        }
    }
}

fn worker(pod: &Pod) -> Option<&Worker> {
    pod.worker.as_deref()
}

/// The value that all the pods have.
fn shared<'a, T: PartialEq + Copy>(
    pods: &[&'a Pod],
    of: impl Fn(&'a Pod) -> Option<T>,
) -> Option<T> {
    let first = of(pods.first()?)?;
    pods.iter().all(|pod| of(pod) == Some(first)).then_some(first)
}
