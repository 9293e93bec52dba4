use serde_json::json;

use super::support::*;

#[test]
fn an_update_is_denied_only_for_a_fault_that_it_brings() {
    let (right, wrong) = (jobset(v6e()).slices(1), jobset(v6e()).pods(2).slices(1));
    let scaled = wrong.clone().slices(3);
    for new in [
        scaled,
        wrong.clone().with("/spec/suspend", true),
        wrong.clone().with("/metadata/finalizers", json!([])),
    ] {
        subject().update(&wrong, &new).is_warned("host-count", "parallelism is 2");
    }
    subject().update(&right, &wrong).is_denied("host-count", "parallelism is 2");
    subject().update(&wrong, &wrong.clone().pods(3)).is_denied("host-count", "parallelism is 3");

    let long = lws(v6e()).named(55).annotated(LWS_EXCLUSIVE, NODE_POOL);
    subject()
        .update(&long, &long.clone().with("/spec/replicas", 20))
        .is_warned("invalid-name", "StatefulSet");
}

#[test]
fn kueue_may_give_a_suspended_workload_any_selectors() {
    let queued = jobset(v6e().without(TOPOLOGY)).with("/spec/suspend", true).labelled(QUEUE, "q");
    let admitted = jobset(v6e().with(TOPOLOGY, "4x8")).labelled(QUEUE, "q");
    subject().update(&queued, &admitted).is_warned("host-count", "needs 8 pods");
    subject().update(&jobset(v6e()), &admitted).is_denied("host-count", "needs 8 pods");
}

#[test]
fn the_annotation_waives_a_denial_and_silences_a_warning() {
    let ignoring = |object: serde_json::Value| {
        object.annotated("slicegate.io/ignore", "host-count,dns-policy")
    };
    ignoring(jobset(v6e()).pods(2)).is_warned("host-count", "needs 4 pods");
    ignoring(jobset(v6e().with("/spec/hostNetwork", true))).is_clean();
}
