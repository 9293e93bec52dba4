//! Ray resources that fit their topology, and whose slices would still not start.

use serde_json::{Value, json};
use wasm_tests::Subject;

use crate::fixtures::*;
use crate::ray_topology::{accelerator, check, cluster, env, hosts, topology};

const HEAD: &str = "/spec/headGroupSpec";

#[track_caller]
fn assert_silent(resource: &Value) {
    assert_eq!(check(resource).findings, []);
}

#[test]
fn sub_slices_and_dynamic_slices_are_counted_by_their_annotation() {
    assert_silent(&cluster([(PART, "2x4".into()), hosts(2)]));
    let dynamic =
        [accelerator("tpu7x"), (TOPOLOGY, Value::Null), (PART, "4x4x8".into()), hosts(32)];
    assert_silent(&cluster(dynamic).labelled("kueue.x-k8s.io/queue-name", "q"));
    check(&cluster([(TOPOLOGY, Value::Null), (PART, "4x4".into())]))
        .assert_warned("nothing keeps its hosts together");
}

#[test]
fn kueue_keeps_a_slice_together_only_in_a_group_of_its_own() {
    let placed = |replicas: u32| {
        let by_kueue = "/template/metadata/annotations/kueue.x-k8s.io~1podset-required-topology";
        cluster([(by_kueue, "block".into()), ("/replicas", replicas.into())])
    };
    assert_silent(&placed(1));
    check(&placed(2)).assert_warned("replicas makes 2 slices, and Kueue places the pods of a Ray");
}

#[test]
fn a_head_with_tpus_is_a_slice_of_one_pod() {
    let with_head = |hosts| {
        let template = json!({"spec": group(hosts).pod()["spec"]});
        cluster([])
            .with("/spec/workerGroupSpecs", json!([]))
            .with(&format!("{HEAD}/template"), template)
    };
    assert_silent(&with_head(1));
    check(&with_head(4)).assert_denied("the head is one pod, so it waits for 3 peers");
    check(&with_head(1).without(&format!("{HEAD}/template{TOPOLOGY}")))
        .assert_denied("spec.headGroupSpec.template.spec.nodeSelector[\"cloud.google.com/gke-tpu-topology\"] is not set");
    let own_peers = variables(&[("TPU_WORKER_HOSTNAMES", "a,b,c,d")]);
    check(&with_head(4).with(&format!("{HEAD}/template/spec/containers/0/env"), own_peers))
        .assert_warned("the head is one pod");
    let suspended = with_head(4).with("/spec/suspend", true);
    Subject::new("ray-topology").update(&with_head(4), &suspended).assert_warned("one pod");
}

fn cron_job(cluster: Value) -> Value {
    let spec = json!({"schedule": "@daily", "jobTemplate": {"rayClusterSpec": cluster["spec"]}});
    cluster.with("/kind", "RayCronJob").with("/spec", spec)
}

#[test]
fn a_cron_job_is_checked_at_its_own_path() {
    assert_silent(&cron_job(cluster([])));
    check(&cron_job(cluster([hosts(3)])))
        .assert_denied("spec.jobTemplate.rayClusterSpec.workerGroupSpecs[0].numOfHosts is 3");
}

#[test]
fn a_name_that_is_not_yet_filled_in_is_a_warning() {
    check(&cluster([]).with("/metadata/name", "${ID}"))
        .assert_warned("a placeholder that was never filled in");
}

#[test]
fn a_slice_count_that_is_not_yet_filled_in_is_called_a_placeholder() {
    check(&cluster([env("MEGASCALE_NUM_SLICES", "${SLICES}")]))
        .assert_warned("a placeholder that was never filled in");
}

#[test]
fn each_kind_has_kuberays_limit_on_its_name() {
    let job = group(4).resource("RayJob", 1);
    for (resource, most) in [(cluster([]), 53), (job, 47), (cron_job(cluster([])), 36)] {
        let named = |length| resource.clone().with("/metadata/name", "c".repeat(length));
        assert_silent(&named(most));
        check(&named(most + 1)).assert_warned(&format!("may have {most}, so KubeRay 1."));
    }
    assert_silent(&cluster([("/groupName", "g".repeat(57).into())]));
}

#[test]
fn what_kuberay_refuses_is_a_warning_that_names_the_release() {
    let autoscaled = |cluster: Value| cluster.with("/spec/enableInTreeAutoscaling", true);
    let v2 = |cluster| autoscaled(cluster).with("/spec/autoscalerOptions/version", "v2");
    let cpus = || ("/rayStartParams/num-cpus", json!("4"));
    for (resource, warning) in [
        (cluster([]).with("/metadata/name", "70b"), "no DNS-1035 label, so KubeRay 1.4 and later"),
        (cluster([]).with("/metadata/name", "a.b"), "no DNS-1035 label"),
        (cluster([("/groupName", "g".repeat(58).into())]), "replica-name too long, so KubeRay 1.6"),
        (cluster([("/minReplicas", 101.into())]), "is 101, which is above maxReplicas, 100"),
        (cluster([("/maxReplicas", (-1).into())]), "maxReplicas is -1, so KubeRay 1.6"),
        (cluster([cpus(), ("/resources/TPU", "4".into())]), "is set beside the group's resources"),
        (cluster([]).with(&format!("{HEAD}/rayStartParams/labels"), "a=b"), "labels is set, so"),
        (cluster([("/labels/team", "a b".into())]), "labels.team is no valid label"),
        (autoscaled(cluster([("/suspend", true.into())])), "in a cluster that autoscales"),
        (v2(cluster([("/spec/restartPolicy", "Always".into())])), "is not Never, under autoscaler"),
        (cluster([("/idleTimeoutSeconds", 60.into())]), "is set without autoscaler v2"),
    ] {
        check(&resource).assert_warned(warning);
    }
    assert_silent(&cluster([cpus(), ("/suspend", true.into())]));
    assert_silent(&v2(cluster([("/idleTimeoutSeconds", 60.into())])));
    check(&cluster([]).with(&format!("{HEAD}/template/spec/containers"), json!([])))
        .assert_denied("headGroupSpec.template.spec.containers is empty");
    let no_tpus = cluster([]).with("/spec/workerGroupSpecs", json!([]));
    check(&no_tpus.with("/metadata/name", "70b")).assert_skipped("No worker group asks");
}

#[test]
fn what_was_copied_from_a_pod_is_named() {
    let labels = json!({"ray.io/replica-host-index": "1", "replicaIndex": "tpu-0", "team": "a"});
    for place in ["/metadata/labels", "/labels"] {
        check(&cluster([(place, labels.clone())]))
            .assert_warned("Remove ray.io/replica-host-index, replicaIndex.");
    }
    check(&cluster([env("TPU_WORKER_HOSTNAMES", "tpu-3-0.old-headless,tpu-3-1.old-headless")]))
        .assert_warned("sets the TPU_WORKER_HOSTNAMES of one slice");
    check(&cluster([env("MEGASCALE_SLICE_ID", "0"), ("/replicas", 2.into())]))
        .assert_warned("one fixed MEGASCALE_SLICE_ID, which all 2 slices");
    assert_silent(&cluster([env("TPU_WORKER_HOSTNAMES", "a,b,c,d"), ("/labels/team", "a".into())]));
}

#[test]
fn multislice_over_single_hosts_needs_a_coordinator_of_its_own() {
    let with = |pairs: &[(&str, &str)]| {
        let env = ("/spec/containers/0/env", variables(pairs));
        cluster([topology("2x2"), hosts(1), ("/replicas", 2.into()), env])
    };
    let slices = ("MEGASCALE_NUM_SLICES", "2");
    check(&with(&[slices])).assert_warned("get no coordinator that they can reach");
    assert_silent(&with(&[slices, ("MEGASCALE_COORDINATOR_ADDRESS", "mine")]));
}

#[test]
fn an_update_that_reshapes_slices_that_exist_is_warned_of() {
    let update = |old: &Value, new: &Value| Subject::new("ray-topology").update(old, new);
    let (old, new) = (cluster([]), cluster([topology("4x8"), hosts(8)]));
    update(&old, &new).assert_warned(
        "from 4 hosts (tpu-v5-lite-podslice 4x4) to 8 hosts (tpu-v5-lite-podslice 4x8). KubeRay keeps",
    );
    update(&old, &cluster([topology("4x8"), (PART, "4x4".into())])).assert_warned("4x4 of 4x8)");
    for (old, new) in [
        (cluster([("/replicas", 0.into())]), new.clone()),
        (old.clone().with("/spec/suspend", true), new.clone()),
        (old.clone(), new.with("/spec/upgradeStrategy/type", "Recreate")),
        (old, cluster([("/replicas", 5.into())])),
    ] {
        assert_eq!(update(&old, &new).findings, []);
    }
}

#[test]
fn the_ignore_annotation_waives_a_finding() {
    let waived = |codes: &str| {
        let resource = cluster([hosts(2), env("TPU_NAME", "mine")]);
        check(&resource.with("/metadata/annotations/slicegate.io~1ignore", codes))
    };
    let answer = waived("host-count,fixed-slice-name");
    answer.assert_warned("numOfHosts is 2");
    assert_eq!(answer.warnings.len(), 1);
    waived("fixed-slice-name").assert_denied("numOfHosts is 2");
}
