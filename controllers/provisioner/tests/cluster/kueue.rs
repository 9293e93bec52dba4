//! Preemption and changed flavors, with the test in Kueue's place.

use serde_json::json;

use crate::support::Rig;

const RESERVED: &[(&str, &str)] = &[("reservation-name", "r")];
/// No retry comes by itself.
const SLOW: [(&str, &str); 2] = [("BACKOFF_BASE_DELAY", "1h"), ("BACKOFF_MAX_DELAY", "1h")];

#[test]
fn a_preempted_jobset_gives_its_room_up_once_it_is_idle_and_its_successor_takes_it_at_once() {
    let rig = Rig::new();
    rig.gke.state().reservation_room = Some(1);
    let _provisioner = rig.start(&SLOW);
    let [low, high] = ["low", "high"].map(|name| rig.jobset(name).on_gke(RESERVED));
    rig.provision(&low);
    let saving = low.occupy();
    let queued = json!({"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "tpus"}}});
    low.jobsets().patch("low", &queued);
    low.evict();
    high.submit();
    rig.event("NodePoolCreationFailed", "the reservation is full");
    rig.event("NodePoolKept", &format!("{saving} is still on it"));
    rig.assert_nothing_is_deleted();

    low.pods().delete_now(&saving);
    rig.event("NodePoolDeletionStarted", "Kueue has evicted its JobSet");
    rig.event("NodePoolCreationSucceeded", &high.pool(0));
    assert_eq!(rig.gke.pool(&low.pool(0)), None);
}

#[test]
fn a_jobset_that_no_queue_suspended_keeps_its_pool_and_the_next_is_told_so() {
    let rig = Rig::new();
    rig.gke.state().reservation_room = Some(1);
    let _provisioner = rig.start(&SLOW);
    let [low, high] = ["low", "high"].map(|name| rig.jobset(name).on_gke(RESERVED));
    let pool = rig.provision(&low);
    low.evict();
    high.submit();
    let why = format!(
        "{pool} belongs to a suspended JobSet, and takes room in reservation r. \
         Set SUSPENDED_JOBSET_TTL"
    );
    assert_eq!(rig.event("NodePoolDoubtful", &why)["involvedObject"]["name"], high.pod_name(0, 0));
    rig.assert_nothing_is_deleted();
}

#[test]
fn a_job_with_the_selectors_of_two_flavors_keeps_its_pool() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[]);
    let jobset = rig.jobset("torn").on_gke(RESERVED);
    rig.provision(&jobset);
    jobset.on_gke(&[("gke-spot", "true")]).pend(0);
    rig.event("NodePoolCreationFailed", "a pool cannot be both");
    rig.assert_nothing_is_deleted();
}

#[test]
fn a_jobset_that_returns_on_a_static_pool_gives_its_own_back() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[]);
    let jobset = rig.jobset("moved");
    let pool = rig.provision(&jobset);
    jobset.evict();
    let mut spec = jobset.jobsets().get("moved").unwrap()["spec"].take();
    spec["suspend"] = false.into();
    let pod = &mut spec["replicatedJobs"][0]["template"]["spec"]["template"];
    pod["spec"]["nodeSelector"]["cloud.google.com/gke-nodepool"] = "static".into();
    jobset.jobsets().patch("moved", &json!({"spec": spec}));
    rig.event("NodePoolDeletionStarted", "its Job selects cloud.google.com/gke-nodepool=static");
    rig.wait_until_gone(&pool);
}
