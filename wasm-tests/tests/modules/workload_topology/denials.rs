use serde_json::{Value, json};

use super::support::*;

#[test]
fn a_wrong_count_gives_the_arithmetic_in_the_kinds_own_words() {
    assert_eq!(
        check(&jobset(v6e()).pods(2)).denial(),
        "spec.replicatedJobs[0].template.spec.parallelism is 2, but a slice of replicated job \
         \"workers\" needs 4 pods: topology 4x4 is 16 chips, at 4 chips per pod. Set parallelism: 4 \
         and completions: 4, or use topology 2x4. If the image itself splits the slice, give the \
         hosts of each part in the pod annotation slicegate.io/hosts."
    );
    let in_cron_job = "/spec/jobTemplate/spec/parallelism";
    for (object, text) in [
        (job(v6e()).without("/spec/parallelism"), "parallelism is not set, which means 1"),
        (job(v6e()).with("/spec/completions", 3), "completions is 3, so only 3 pods run at once"),
        (cron_job(v6e()).with(in_cron_job, 3), "spec.jobTemplate.spec.parallelism is 3"),
        (jobset(v6e()).pods(8), "parallelism is 8"),
        (
            jobset(v6e()).pods(1).slices(4).in_job("backoffLimit", 0),
            "completions: 4 and replicas: 1",
        ),
        (jobset(pathways_worker()).pods(6), "parallelism is 6"),
        (lws(v6e()).in_group("size", 5), "size is 5, counting the leader, which has TPUs too"),
        (lws(v6e()).in_group("leaderTemplate", cpu_leader()), "Set size: 5"),
        (lws(v6e()).subgroups(4, 2), "subGroupSize is 2"),
        (lws(v6e()).in_group("size", Value::Null), "size is not set, which means 1"),
    ] {
        object.is_denied("host-count", text);
    }
}

#[test]
fn what_a_template_cannot_have_is_denied_for_every_kind() {
    let requests = "/spec/containers/0/resources/requests/google.com~1tpu";
    let kinds: [fn(Value) -> Value; 7] =
        [job, cron_job, jobset, lws, stateful_set, deployment, pod];
    for (template, text) in [
        (template("tpu-v6e-slice", "2x2").with(CHIPS, 8), "fewer than the 8 that one pod asks for"),
        (v6e().with(CHIPS, 3), "which 3 chips per pod do not divide"),
        (v6e().with(CHIPS, 0.5), "not a whole number of chips"),
        (v6e().with(TOPOLOGY, "4X4"), "Write 4x4."),
        (v6e().with(TOPOLOGY, "v6e-16"), "is not positive whole numbers"),
        (v6e().with(TOPOLOGY, "<TOPOLOGY>"), "looks like a placeholder"),
        (v6e().with(requests, 4).without(CHIPS), "there is no limit"),
        (v6e().annotated(SLICE_TOPOLOGY, "2x8"), "does not fit in the 4x4"),
    ] {
        kinds.iter().for_each(|kind| check(&kind(template.clone())).assert_denied(text));
    }
}

#[test]
fn a_count_that_is_no_number_is_not_read_as_its_default() {
    job(v6e()).with("/spec/parallelism", "4").is_denied("wrong-type", "Remove the quotes.");
    lws(v6e()).in_group("size", -1).is_denied("wrong-type", "size is the number -1");
    jobset(v6e()).in_job("completions", "${HOSTS}").is_denied("placeholder", "never filled in");
}

#[test]
fn an_indexed_job_needs_completions() {
    let set = jobset(v6e()).in_job("completions", Value::Null);
    set.is_denied("completions", "Kubernetes then refuses each Job. Set completions: 4.");
    job(v6e()).without("/spec/completions").is_denied("completions", "Kubernetes refuses the Job");
}

#[test]
fn exclusive_placement_that_cannot_work() {
    let by = |label| jobset(v6e()).annotated(JOBSET_EXCLUSIVE, label);
    let unindexed = by(NODE_POOL).in_job("completionMode", "NonIndexed");
    check(&unindexed).assert_denied("places each pod beside pod 0. There is none");
    check(&unindexed.annotated("alpha.jobset.sigs.k8s.io/node-selector", "true")).admitted();

    let on_pod = jobset(v6e().annotated(JOBSET_EXCLUSIVE, "kubernetes.io/hostname"));
    let lws_by_host = lws(v6e()).annotated(LWS_EXCLUSIVE, "kubernetes.io/hostname");
    let large = jobset(dynamic("4x4x8")).pods(32).labelled(QUEUE, "q").slices(1);
    let subgroups = lws(v6e()).subgroups(8, 4).annotated(LWS_EXCLUSIVE, NODE_POOL);
    for (object, text) in [
        (by("kubernetes.io/hostname"), "all 4 pods of a slice are sent to one host"),
        (on_pod, "template.spec.template.metadata.annotations"),
        (lws_by_host, "sent to one host"),
        (large, "32 pods of the dynamic slice 4x4x8 are sent to one node pool, which has 16 hosts"),
        (subgroups, "the 2 subgroups of a group are sent to one node pool"),
    ] {
        object.is_denied("exclusive-placement", text);
    }
}

#[test]
fn subgroups_must_divide_the_pods_with_tpus() {
    lws(v6e())
        .subgroups(9, 4)
        .is_denied("subgroups", "the 9 pods with TPUs, the leader among them");
    let led = lws(v6e()).subgroups(8, 4).in_group("leaderTemplate", cpu_leader());
    led.is_denied("subgroups", "Change size from 8 to 9");
    lws(v6e()).subgroups(4, 0).is_warned("subgroups", "Set it to the hosts of one slice.");
    let excluded =
        lws(v6e()).subgroups(5, 4).in_group("subGroupPolicy/subGroupPolicyType", "LeaderExcluded");
    excluded.is_denied("subgroups", "as it has no leaderTemplate of its own");
}

#[test]
fn a_leader_is_in_its_workers_slice() {
    let led = |leader| lws(v6e()).in_group("leaderTemplate", leader);
    led(template("tpu-v6e-slice", "4x8"))
        .is_denied("leader-mismatch", "but the workers have \"4x4\"");
    led(template("tpu-v5-lite-podslice", "4x4")).is_denied("leader-mismatch", "\"tpu-v6e-slice\"");
    led(v6e().with(TOPOLOGY, "4X4")).is_denied("topology-spelling", "leaderTemplate");
}

#[test]
fn one_id_for_the_workers_of_a_leader_worker_set() {
    lws(v6e().env("TPU_WORKER_ID", "0"))
        .is_denied("fixed-worker-id", "which 4 pods of a slice would share");
}

#[test]
fn a_template_that_lays_its_slice_out_only_gets_warnings() {
    let by_variable = v6e().env("TPU_HOST_BOUNDS", "1,1,1");
    let by_script = v6e().with(ARGS, json!(["export TPU_PROCESS_BOUNDS=1,1,1; run"]));
    jobset(by_variable.clone()).pods(2).is_warned("host-count", "needs 4 pods");
    lws(by_script).in_group("size", 3).is_warned("host-count", "needs 4 pods");
    lws(by_variable).subgroups(9, 4).is_warned("subgroups", "does not divide");
    let shown = v6e().with(ARGS, json!(["echo $TPU_WORKER_HOSTNAMES; run"]));
    jobset(shown).pods(2).is_denied("host-count", "needs 4 pods");
    let both = variables(&[("TPU_WORKER_ID", "0"), ("TPU_WORKER_HOSTNAMES", "localhost")]);
    lws(v6e().with(ENV, both)).is_warned("fixed-worker-id", "one fixed TPU_WORKER_ID");
}

#[test]
fn each_kind_has_its_longest_name() {
    let coordinated = jobset(v6e()).with("/spec/coordinator/replicatedJob", "workers");
    let many = lws(v6e()).with("/spec/replicas", 11).annotated(LWS_EXCLUSIVE, NODE_POOL);
    for (object, longest, first_denied, text) in [
        (job(v6e()), 61, 62, "gives the hostname"),
        (cron_job(v6e()), 52, 53, "The limit is 52"),
        (jobset(v6e()), 45, 46, "The limit is 57, so no pods are made. Shorten it by 1 character."),
        (coordinated, 25, 26, "gives the coordinator label"),
        (pathways_job(), 22, 23, "gives the coordinator label"),
        (stateful_set(numbered()), 52, 54, "so its pods are refused"),
        (lws(v6e()), 50, 52, "gives the StatefulSet"),
        (many, 49, 51, "gives the StatefulSet"),
    ] {
        object.clone().named(longest).is_clean();
        object.named(first_denied).is_denied("invalid-name", text);
    }
    stateful_set(numbered()).named(53).is_warned("invalid-name", "for most templates");
    jobset(v6e()).with("/metadata/name", "1st").is_denied("invalid-name", "with a letter first");
    jobset(v6e())
        .with("/spec/network/subdomain", "a.b")
        .is_denied("invalid-name", "network.subdomain");
    jobset(v6e()).with("/metadata/name", "${NAME}").is_warned("placeholder", "never filled in");
}

#[test]
fn a_replicated_job_is_blamed_for_its_own_name() {
    jobset(v6e())
        .with("/spec/replicatedJobs/0/name", "TPU_workers")
        .is_denied("invalid-name", "spec.replicatedJobs[0].name gives the Job");
}

#[test]
fn two_replicated_jobs_cannot_share_a_name() {
    let entries = json!([replicated_job("a", 4, v6e()), replicated_job("a", 1, cpu_template())]);
    jobset(v6e())
        .with("/spec/replicatedJobs", entries)
        .is_denied("duplicate-group", "replicatedJobs[1].name");
}

#[test]
fn a_pathways_job_is_judged_by_its_two_fields() {
    let with = |key, value| pathways_job().with(&format!("/spec/workers/0/{key}"), value);
    with("topology", "4X4").is_denied("topology-spelling", "spec.workers[0].topology is \"4X4\"");
    with("topology", "1x1").is_denied("chips-per-pod", "spec.workers[0].type cannot make a slice");
    with("topology", "8x4").is_warned("topology-unknown", "spec.workers[0].topology is 8x4");
    with("type", "ct9-standard-4t")
        .is_warned("accelerator-unknown", "spec.workers[0].type is \"ct9-standard-4t\"");
    pathways_job()
        .without("/spec/workers/0/topology")
        .is_denied("missing-field", "topology is not set");
}
