//! Which pods get a pool.

use serde_json::json;
use slicegate_harness::{Faults, Process, Proxy, eventually};

use crate::support::workload::{JobSet, TOPOLOGY};
use crate::support::{Rig, gke};

#[test]
fn an_impossible_shape_gets_one_warning_and_blocks_no_other() {
    let rig = Rig::new();
    let (mut remainder, mut unlisted) =
        (rig.jobset("odd"), rig.jobset("wide").selecting(TOPOLOGY, "4x4"));
    (remainder.chips, unlisted.chips) = (3, 8);
    remainder.submit();
    unlisted.submit();
    let _provisioner = rig.start(&[("CONCURRENCY", "1")]);
    rig.provision(&rig.jobset("sound"));

    let why = "topology 2x4 is 8 chips, which 3 chips per pod do not divide";
    let event = rig.event("NodePoolCreationFailed", why);
    assert_eq!(event["type"], "Warning");
    let pod = remainder.pods().get("odd-workers-0-0").unwrap();
    assert_eq!(event["involvedObject"]["uid"], pod["metadata"]["uid"]);
    rig.event("NodePoolDoubtful", "its hosts have 4 chips, not 8");
    rig.event("NodePoolCreationFailed", "INVALID_ARGUMENT: This machine type makes no multi-host");
    rig.settle();
    assert_eq!(rig.events("NodePoolCreationFailed", why).len(), 1);
    assert_eq!(rig.gke.state().pools.len(), 1);
}

#[test]
fn jobs_whose_keys_begin_alike_get_a_pool_each() {
    let rig = Rig::new();
    let mut jobset = JobSet::new(rig.cluster, "default", "train-36", &rig.resource);
    jobset.jobs = 16;
    assert_eq!((&jobset.key(6)[..5], &jobset.key(15)[..5]), ("1cc83", "1cc83"));
    jobset.create();
    let _provisioner = rig.start(&[]);
    for job in [6, 15] {
        jobset.pend(job);
        rig.event("NodePoolCreationSucceeded", &jobset.pool(job));
    }
    rig.assert_nothing_is_deleted();
    assert_eq!(rig.gke.state().pools.len(), 2);
}

#[test]
fn a_job_never_takes_the_pool_of_another_with_the_same_name() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[]);
    let first = rig.jobset("clash");
    let pool = rig.provision(&first);
    let mut second = first.clone().selecting(TOPOLOGY, "4x4");
    second.forged_key = Some(format!("{}0000", &first.key(0)[..12]));
    second.pend(0);
    rig.event("NodePoolCreationFailed", &format!("name {pool} is taken by Job {}/", rig.namespace));
    rig.assert_nothing_is_deleted();
}

#[test]
fn a_retry_does_not_act_on_a_pod_that_has_been_scheduled() {
    let (rig, unavailable) = (Rig::new(), gke::error(503, "UNAVAILABLE", "Try later."));
    let (proxy, jobset) = (Proxy::start(rig.cluster), rig.jobset("late"));
    rig.gke.state().refusals.insert("POST", unavailable);
    jobset.submit();
    let _provisioner = Process::spawn(&mut rig.command_via(&proxy.kubeconfig, &[]));
    eventually("it retries", || rig.gke.replies("POST", 503) >= 2);

    proxy.inject(Faults { watches_paused: true, ..Faults::default() });
    jobset.pods().patch_status("late-workers-0-0", &json!({"phase": "Running", "conditions": []}));
    rig.settle();
    rig.gke.state().refusals.clear();
    let reads = || proxy.requests().iter().filter(|it| it.contains("late-workers-0-0")).count();
    let before = reads();
    eventually("the stale watch proposes the pod again", || reads() > before + 1);
    assert_eq!(rig.gke.replies("POST", 200), 0);
}

#[test]
fn a_pod_that_outlives_its_jobset_gets_no_pool() {
    let rig = Rig::new();
    let ended = rig.jobset("ended");
    ended.submit();
    ended.complete();
    rig.jobset("orphan").pend(0);
    let _provisioner = rig.start(&[]);
    let pool = rig.provision(&rig.jobset("alive"));
    rig.settle();
    assert_eq!(rig.gke.calls("POST"), [pool]);
}

#[test]
fn a_pod_picks_its_node_account_only_from_the_allowlist() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[("GCP_NODE_SERVICE_ACCOUNT_ALLOWLIST", "a@x, b@x")]);
    rig.jobset("refused").annotated("node-service-account", "admin@x").submit();
    let pool = rig.provision(&rig.jobset("allowed").annotated("node-service-account", "b@x"));
    rig.event("NodePoolCreationFailed", "\"admin@x\", which is not allowed");
    assert_eq!(rig.gke.pool(&pool).unwrap()["config"]["serviceAccount"], "b@x");
    assert_eq!(rig.gke.calls("POST"), [pool]);
}

#[test]
fn the_cap_holds_a_job_back_until_a_pool_has_gone() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[("MAX_NODE_POOLS", "1")]);
    let (first, second) = (rig.jobset("first"), rig.jobset("second"));
    rig.provision(&first);
    second.submit();
    rig.event("NodePoolLimitReached", "MAX_NODE_POOLS (1) is reached");
    assert_eq!(rig.gke.calls("POST"), [first.pool(0)]);
    first.complete();
    rig.event("NodePoolCreationSucceeded", &second.pool(0));
    assert_eq!(rig.gke.pool(&first.pool(0)), None);
}

#[test]
fn a_dry_run_only_reports_and_a_pause_still_cleans_up() {
    let rig = Rig::new();
    let (old, new) = (rig.jobset("old"), rig.jobset("new"));
    let provisioner = rig.start(&[]);
    let pool = rig.provision(&old);
    drop(provisioner);
    old.complete();
    new.submit();

    let provisioner = rig.start(&[("DRY_RUN", "true")]);
    rig.event("NodePoolDryRun", &format!("would delete node pool {pool}"));
    rig.event("NodePoolDryRun", &format!("would create node pool {} (2 nodes", new.pool(0)));
    rig.assert_nothing_is_deleted();
    drop(provisioner);

    let _provisioner = rig.start(&[("PAUSE_CREATION", "true")]);
    rig.event("NodePoolCreationDelayed", "PAUSE_CREATION is set");
    rig.wait_until_gone(&pool);
    assert_eq!(rig.gke.calls("POST"), [pool]);
}
