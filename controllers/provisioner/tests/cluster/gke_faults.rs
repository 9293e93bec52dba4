//! GKE's errors and slow operations.

use serde_json::json;
use slicegate_harness::eventually;

use crate::support::gke::{error, has_operation};
use crate::support::{Rig, fetch};

const SLOW_RETRIES: (&str, &str) = ("BACKOFF_MAX_DELAY", "1h");

#[test]
fn slow_operations_hold_no_worker_and_a_restart_takes_them_up() {
    let rig = Rig::new();
    let mut jobset = rig.jobset("slow");
    jobset.jobs = 5;
    rig.gke.state().stalled = true;
    jobset.submit();
    let provisioner = rig.start(&[("CONCURRENCY", "1")]);
    eventually("all five are under way", || rig.gke.replies("POST", 200) == 5);
    drop(provisioner);

    let _provisioner = rig.start(&[]);
    rig.settle();
    rig.gke.state().stalled = false;
    for job in 0..5 {
        rig.event("NodePoolCreationSucceeded", &jobset.pool(job));
    }
    assert_eq!(rig.gke.calls("POST").len(), 5);
}

#[test]
fn a_busy_gke_is_asked_again_soon_and_is_no_failure() {
    let rig = Rig::new();
    rig.gke.state().refusals.insert("POST", has_operation());
    let _provisioner = rig.start(&[("BACKOFF_BASE_DELAY", "1h"), SLOW_RETRIES]);
    let mut jobset = rig.jobset("queued");
    jobset.jobs = 4;
    jobset.submit();
    rig.event("NodePoolCreationDelayed", "as GKE is busy: FAILED_PRECONDITION");
    {
        let mut gke = rig.gke.state();
        (gke.max_operations, gke.stalled) = (Some(1), true);
        gke.refusals.clear();
    }
    eventually("it meets the limit", || rig.gke.replies("POST", 429) > 0);
    rig.gke.state().stalled = false;
    eventually("all four are made", || rig.gke.replies("POST", 200) == 4);
    assert_eq!(rig.events("NodePoolCreationFailed", "queued").len(), 0);
}

#[test]
fn a_refusal_is_reported_and_retried_slowly_unless_the_job_changes() {
    let rig = Rig::new();
    rig.gke.state().refusals.insert("POST", error(403, "PERMISSION_DENIED", "Too little quota."));
    let _provisioner = rig.start(&[SLOW_RETRIES]);
    let jobset = rig.jobset("denied");
    jobset.submit();
    rig.event("NodePoolCreationFailed", "PERMISSION_DENIED: Too little quota.");
    rig.gke.state().refusals.clear();
    rig.settle();
    assert_eq!(rig.gke.calls("POST").len(), 1);

    jobset.clone().selecting("cloud.google.com/gke-spot", "true").pend(0);
    rig.event("NodePoolCreationSucceeded", &jobset.pool(0));
}

#[test]
fn a_name_that_turns_out_to_exist_is_compared_and_not_taken_over() {
    let rig = Rig::new();
    let jobset = rig.jobset("raced");
    let name = jobset.pool(0);
    rig.gke.state().pools.insert(name.clone(), json!({"name": name, "status": 2}));
    rig.gke.state().unlisted.push(name.clone());
    jobset.submit();
    let _provisioner = rig.start(&[]);
    eventually("it gets a 409", || rig.gke.replies("POST", 409) > 0);
    rig.gke.state().unlisted.clear();
    rig.event(
        "NodePoolCreationFailed",
        &format!("{name} is taken by a pool that this provisioner"),
    );
    rig.assert_nothing_is_deleted();
}

#[test]
fn failed_reads_and_deletes_are_retried_until_the_pool_has_gone() {
    let rig = Rig::new();
    let (provisioner, jobset) = (rig.start(&[]), rig.jobset("stubborn"));
    let pool = rig.provision(&jobset);
    let refuse = |call, reply| rig.gke.state().refusals = [(call, reply)].into();

    refuse("LIST", error(500, "INTERNAL", "The list broke."));
    jobset.complete();
    provisioner.wait_for_log("The list broke.");
    refuse("GET", error(500, "INTERNAL", "The get broke."));
    rig.event("NodePoolDeletionFailed", "The get broke.");
    assert!(!fetch(&provisioner, "metrics", "/metrics").contains("failed_passes_total 0\n"));
    refuse("DELETE", error(503, "UNAVAILABLE", "The delete broke."));
    rig.event("NodePoolDeletionFailed", "The delete broke.");
    refuse("DELETE", error(404, "NOT_FOUND", "Not found."));
    rig.event("NodePoolNotFound", &pool);

    rig.gke.state().failures.push_back("The operation broke.");
    rig.gke.state().refusals.clear();
    rig.event("NodePoolDeletionFailed", "The operation broke.");
    rig.event("NodePoolDeletionSucceeded", &pool);
    assert_eq!((rig.gke.pool(&pool), rig.gke.replies("DELETE", 200)), (None, 2));
}

#[test]
fn a_delete_is_never_repeated_without_new_checks() {
    let rig = Rig::new();
    let jobset = rig.jobset("once");
    let _provisioner = rig.start(&[]);
    let pool = rig.provision(&jobset);
    rig.gke.state().refusals.insert("DELETE", error(503, "UNAVAILABLE", "Try later."));
    jobset.complete();
    rig.event("NodePoolDeletionFailed", &pool);
    eventually("it has tried again", || rig.gke.replies("DELETE", 503) >= 3);
    // The checks begin with a read of the pool.
    let calls: Vec<_> = rig.gke.state().calls.iter().map(|(call, ..)| *call).collect();
    assert!(calls.windows(2).all(|pair| pair[1] != "DELETE" || pair[0] == "GET"), "{calls:?}");
}
