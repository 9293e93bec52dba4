//! Jobs that get no pool, and what they are told.

use serde_json::json;

use crate::support::workload::JobSet;
use crate::support::{Rig, fetch};

#[test]
fn no_pool_is_bought_that_its_pod_cannot_fit() {
    let rig = Rig::new();
    let _provisioner = rig.start(&[]);
    let both = [("gke-spot", "true"), ("reservation-name", "r")];
    for (jobset, why) in [
        (rig.jobset("both").on_gke(&both), "a pool cannot be both"),
        (
            rig.jobset("role").selecting("node-role.kubernetes.io/tpu", "true"),
            "takes it from no one",
        ),
        (rig.jobset("arm").selecting("kubernetes.io/arch", "arm64"), "would have \"amd64\""),
    ] {
        jobset.submit();
        let event = rig.event("NodePoolCreationFailed", why);
        assert_eq!(event["involvedObject"]["name"], jobset.pod_name(0, 0));
    }
    let unindexed = rig.jobset("unindexed");
    let mut pod = unindexed.pod(0, 0);
    pod["metadata"]["annotations"]
        .as_object_mut()
        .unwrap()
        .remove("batch.kubernetes.io/job-completion-index");
    unindexed.create();
    unindexed.pend_as(0, &pod);
    rig.event("NodePoolCreationFailed", "completionMode is not Indexed");
    assert_eq!(rig.gke.calls("POST"), [""; 0]);
}

#[test]
fn jobs_of_other_controllers_are_left_to_them_and_are_no_failure() {
    const PREFIX: &str = "tpu-provisioner.cloud.google.com";
    let rig = Rig::new();
    let edited = |jobset: JobSet, edit: &dyn Fn(&mut serde_json::Value)| {
        jobset.create();
        let mut stored = jobset.jobsets().get(&jobset.name).unwrap();
        edit(&mut stored);
        jobset.jobsets().patch(&jobset.name, &stored);
        jobset.pend(0);
    };
    for map in ["labels", "annotations"] {
        edited(rig.jobset(map), &|it| {
            it["metadata"][map] = json!({format!("{PREFIX}/slice-autoprovisioning"): "true"})
        });
    }
    // The policy sees this label on the Job and gives no key, but the pods do not have it.
    edited(rig.jobset("opted-out"), &|it| {
        let labels = json!({format!("{PREFIX}/disable-autoprovisioning"): "true"});
        it["spec"]["replicatedJobs"][0]["template"]["metadata"] = json!({"labels": labels});
    });
    for (key, value) in
        [("compute-class", "tpus"), ("gke-flex-start", "true"), ("gke-queued", "true")]
    {
        rig.jobset(key).on_gke(&[(key, value)]).submit();
    }
    let provisioner = rig.start(&[]);
    for why in [
        "compute class",
        "flex-start nodes",
        "queued provisioning",
        "metadata.labels",
        "metadata.annotations",
    ] {
        assert_eq!(rig.event("NodePoolSkipped", why)["type"], "Normal");
    }
    rig.settle();
    assert_eq!(rig.gke.calls("POST"), [""; 0]);
    let metrics = fetch(&provisioner, "metrics", "/metrics");
    assert!(metrics.contains("NodePoolCreationFailed\"} 0\n"), "{metrics}");
    assert!(metrics.contains("provisioner_pending_jobs 0\n"), "{metrics}");
}
