//! What looks wrong, and is not.

use serde_json::{Value, json};

use super::support::*;

#[test]
fn a_right_workload_of_each_kind_has_no_finding() {
    for object in [job(v6e()), cron_job(v6e()), jobset(v6e()).slices(3), lws(v6e()), pathways_job()]
    {
        object.is_clean();
    }
    [stateful_set, deployment, pod].iter().for_each(|kind| kind(numbered()).is_clean());
}

#[test]
fn on_one_host_each_pod_is_a_slice() {
    let single = || template("tpu-v6e-slice", "2x2");
    job(single()).with("/spec/completions", 100).is_clean();
    jobset(single())
        .pods(3)
        .with("/spec/replicatedJobs/0/replicas", 5)
        .in_job("backoffLimit", 4)
        .is_clean();
    [stateful_set, deployment]
        .iter()
        .for_each(|kind| kind(single()).with("/spec/replicas", 7).is_clean());
}

#[test]
fn a_slice_need_not_be_one_pool() {
    let part = template("tpu-v6e-slice", "16x16").annotated(SLICE_TOPOLOGY, "4x4");
    let replicas = "/spec/replicatedJobs/0/replicas";
    let block = "cloud.google.com/gke-tpu-slice-4x4-id";
    jobset(part.clone()).with(replicas, 2).is_warned("no-placement", block);
    jobset(part.clone()).with(replicas, 2).annotated(JOBSET_EXCLUSIVE, block).is_clean();
    let by_subgroup = "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology";
    lws(part).subgroups(8, 4).annotated(by_subgroup, block).is_clean();
    jobset(v6e().with(TOPOLOGY, "8x8").with(STATED_HOSTS, "4")).is_clean();
    jobset(dynamic("4x8x8")).pods(64).with(replicas, 2).labelled(QUEUE, "q").is_clean();

    let slice = "cloud.google.com/gke-tpu-slice";
    let by_hand =
        dynamic("4x4x8").with("/spec/nodeSelector/cloud.google.com~1gke-tpu-slice", "mine");
    jobset(by_hand).pods(32).is_clean();
    jobset(dynamic("4x4x8")).pods(32).annotated(JOBSET_EXCLUSIVE, slice).is_clean();
    let partition = "/spec/nodeSelector/cloud.google.com~1gke-tpu-partition-2x2x4-state";
    jobset(template("tpu7x", "").without(TOPOLOGY).with(partition, "HEALTHY")).is_clean();
}

#[test]
fn a_compute_class_names_the_hardware() {
    let class = json!({"cloud.google.com/compute-class": "tpus"});
    jobset(v6e().with("/spec/nodeSelector", class)).pods(3).is_clean();
}

#[test]
fn a_pod_on_tpu_nodes_with_no_chips_is_no_worker() {
    check(&deployment(cpu_leader())).assert_skipped("No container asks for google.com/tpu");
    check(&deployment(v6e()).with("/kind", "DaemonSet"))
        .assert_skipped("Only a new or changed workload");
    lws(v6e())
        .in_group("size", 5)
        .in_group("leaderTemplate", cpu_leader())
        .annotated(LWS_EXCLUSIVE, NODE_POOL)
        .is_clean();
}

#[test]
fn two_containers_share_a_host() {
    for kind in [jobset, lws] {
        kind(two_containers(template("tpu7x", "2x2x4"))).is_clean();
    }
}

#[test]
fn pathways_workers_may_fill_several_slices() {
    jobset(pathways_worker()).pods(8).slices(1).is_clean();
}

#[test]
fn a_paused_workload_is_never_denied_for_its_count() {
    jobset(v6e()).in_job("parallelism", 0).is_clean();
    lws(v6e()).with("/spec/replicas", 0).is_clean();
    deployment(numbered()).with("/spec/replicas", 0).is_clean();
    jobset(v6e()).pods(2).slices(0).is_warned("host-count", "needs 4 pods");
}

#[test]
fn claims_beside_chips_are_network_devices() {
    let claims = json!([{"name": "nic", "resourceClaimTemplateName": "all-netdev"}]);
    jobset(v6e().with("/spec/resourceClaims", claims)).is_clean();
}

#[test]
fn what_a_checked_object_makes_is_skipped_but_for_a_train_jobs_jobset() {
    let owned = |object: Value, version, kind| {
        let owner = json!({"apiVersion": version, "kind": kind, "name": "a", "controller": true});
        object.with("/metadata/ownerReferences", json!([owner]))
    };
    let (wrong_job, wrong_set) = (job(v6e()).with("/spec/parallelism", 3), jobset(v6e()).pods(3));
    let workers = stateful_set(v6e()).labelled("leaderworkerset.sigs.k8s.io/name", "a");
    for object in [
        owned(wrong_job.clone(), "jobset.x-k8s.io/v1alpha2", "JobSet"),
        owned(wrong_job.clone(), "batch/v1", "CronJob"),
        owned(wrong_set.clone(), "pathways-job.pathways.domain/v1", "PathwaysJob"),
        owned(workers.with("/spec/replicas", 3), "v1", "Pod"),
        owned(pod(v6e()), "example.com/v1", "Anything"),
    ] {
        check(&object).assert_skipped("is checked through what made it");
    }
    for label in ["ray.io/cluster", "job-name", "leaderworkerset.sigs.k8s.io/name"] {
        pod(v6e().with(CHIPS, 3)).labelled(label, "a").is_denied("chips-per-pod", "do not divide");
    }
    owned(wrong_set, "trainer.kubeflow.org/v1alpha1", "TrainJob").is_denied("host-count", "is 3");
    owned(wrong_job, "kubeflow.org/v1beta1", "Trial").is_denied("host-count", "is 3");
}

#[test]
fn no_field_of_any_type_makes_it_fail() {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        let children: Vec<(String, &Value)> = match value {
            Value::Object(map) => {
                map.iter().map(|(key, item)| (key.replace('/', "~1"), item)).collect()
            }
            Value::Array(list) => {
                list.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect()
            }
            _ => Vec::new(),
        };
        children.into_iter().for_each(|(key, item)| pointers(item, format!("{at}/{key}"), all));
        all.push(at);
    }
    let odd = [json!(0), json!(i32::MAX), json!("é"), json!([null])];
    let subject = subject().context([runtime(v6e())]);
    let led = lws(v6e()).subgroups(8, 4).in_group("leaderTemplate", v6e());
    for object in [jobset(v6e()).slices(2), led, pathways_job(), train_job()] {
        let mut all = Vec::new();
        pointers(&object["spec"], "/spec".into(), &mut all);
        for (pointer, value) in
            all.iter().flat_map(|pointer| odd.iter().map(move |odd| (pointer, odd)))
        {
            let mut object = object.clone();
            *object.pointer_mut(pointer).unwrap() = value.clone();
            let message = subject.create_as_kubewarden(&object).message.unwrap_or_default();
            assert!(!message.starts_with("policy "), "{pointer} = {value}: {message}");
        }
    }
}
