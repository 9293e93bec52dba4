//! Ray pods that no TPU webhook has written to.

use crate::case::Case;
use crate::cause::{Advice, Cause, SliceVerdict};
use crate::codes::UNTOUCHED_POD;
use crate::harm;
use crate::restart::{against_new_pods, ends, withheld};
use crate::slice::LiveSlice;
use crate::snapshot::Pod;
use crate::text::count;
use crate::workload::LiveWorkload;

/// One cause for each worker group that has such pods.
pub(crate) fn check<'a>(case: &Case, workload: &LiveWorkload<'a>) -> Vec<Cause<'a>> {
    let causes = workload.untouched.iter().map(|(group, pods)| {
        let message = format!(
            "No TPU webhook touched {} of group {group:?}: TPU_WORKER_ID or TPU_NAME is not set.",
            count(pods.len(), "pod")
        );
        let objection = against_new_pods(case, workload, pods, pods.len()).or_else(|| {
            let is_moot = workload.is_gone && case.webhooks.lacks_one_for(pods[0]);
            case.webhooks.doubt(pods).filter(|_| !is_moot)
        });
        let fix = match workload.is_gone {
            true => "Delete the pods. Their RayCluster is gone, so none will take their place.",
            false => "The webhook works now. Delete the pods. KubeRay creates them again.",
        };
        // A pod that has IDs of its own lacks only what Ray's autoscaler reads.
        let has_ids = |pod: &&Pod| {
            pod.worker.as_ref().is_some_and(|it| it.ids.as_ref().is_none_or(|ids| !ids.is_empty()))
        };
        let may_work = pods.iter().all(|pod| pod.is_running() && has_ids(pod));
        let objection = objection
            .or_else(|| may_work.then(|| "they run, and have worker IDs of their own".into()));
        let advice =
            match harm::to_pods(case, workload, pods).or_else(|| Some(withheld(&objection?))) {
                Some(refusal) => refusal,
                None => Advice {
                    fix: fix.into(),
                    command: case.kubectl.delete(pods),
                    ends: ends(workload, pods),
                },
            };
        Cause::new(UNTOUCHED_POD, pods, message, advice)
    });
    causes.collect()
}

/// The pods that a slice lacks are there, but in no slice.
pub(super) fn explains<'a>(slice: &LiveSlice) -> Option<SliceVerdict<'a>> {
    let is_explained = slice.is_short() && slice.workload.untouched.contains_key(slice.group_name);
    is_explained.then_some(SliceVerdict::Explained(UNTOUCHED_POD))
}
