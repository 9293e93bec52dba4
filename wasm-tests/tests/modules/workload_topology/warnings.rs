use serde_json::{Value, json};

use super::support::*;

#[test]
fn hosts_that_nothing_gives_ids() {
    let no_dns = jobset(v6e()).with("/spec/network/enableDNSHostnames", false);
    for (object, text) in [
        (job(v6e()).without("/spec/completionMode"), "completionMode is not Indexed"),
        (job(v6e()).without("/spec/template/spec/subdomain"), "subdomain is not set"),
        (jobset(v6e()).in_job("completionMode", "NonIndexed"), "completionMode is NonIndexed"),
        (no_dns.clone(), "enableDNSHostnames is false"),
        (stateful_set(v6e()), "in a StatefulSet nothing else tells the 4 hosts"),
        (deployment(v6e()), "in a Deployment"),
        (pod(v6e()), "in a Pod"),
    ] {
        object.is_warned("no-worker-ids", text);
    }
    no_dns.in_job("template/spec/subdomain", "own").is_clean();
    job(v6e().env("TPU_WORKER_HOSTNAMES", "a,b,c,d")).without("/spec/completionMode").is_clean();
}

#[test]
fn replicas_that_leave_a_slice_partly_empty_are_never_denied() {
    for kind in [stateful_set, deployment] {
        kind(numbered())
            .with("/spec/replicas", 3)
            .is_warned("host-count", "a multiple of 4, such as 4");
    }
    let grouped = pod(numbered()).annotated("kueue.x-k8s.io/pod-group-total-count", "2");
    grouped.is_warned("host-count", "fewer than the 4 hosts");
}

#[test]
fn one_id_in_a_job_or_a_stateful_set() {
    for kind in [job, stateful_set] {
        kind(v6e().env("TPU_WORKER_ID", "0"))
            .is_warned("fixed-worker-id", "all 4 hosts of a slice");
    }
}

#[test]
fn a_leader_worker_set_lists_single_hosts_as_one_slice() {
    let single = || template("tpu-v6e-slice", "2x2");
    lws(single()).is_warned("subgroups", "Set subGroupPolicy.subGroupSize: 1");
    lws(cpu_template())
        .in_group("leaderTemplate", single())
        .is_warned("subgroups", "only the leader has TPUs");
    lws(single()).in_group("subGroupPolicy/subGroupSize", 1).is_clean();
    lws(single()).in_group("size", 1).is_clean();
}

#[test]
fn completions_above_the_hosts() {
    job(v6e()).with("/spec/completions", 8).is_warned("completions", "from index 4 on");
}

#[test]
fn several_slices_need_placement() {
    let two = |template| jobset(template).with("/spec/replicatedJobs/0/replicas", 2);
    two(v6e()).is_warned("no-placement", "alpha.jobset.sigs.k8s.io/exclusive-topology");
    lws(v6e()).with("/spec/replicas", 2).is_warned("no-placement", LWS_EXCLUSIVE);
    let entries = json!([replicated_job("a", 4, v6e()), replicated_job("b", 4, v6e())]);
    jobset(v6e()).with("/spec/replicatedJobs", entries).is_warned("no-placement", "makes 2 slices");

    let affinity = "/spec/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution";
    two(v6e().with(affinity, json!([{"topologyKey": NODE_POOL}]))).is_clean();
    two(v6e().annotated("kueue.x-k8s.io/podset-required-topology", NODE_POOL))
        .is_warned("queue-topology", "one node pool that holds all 2 slices");
    let each = v6e().annotated("kueue.x-k8s.io/podset-slice-required-topology", NODE_POOL);
    two(each.annotated("kueue.x-k8s.io/podset-slice-size", "4")).is_clean();
    jobset(v6e().annotated("kueue.x-k8s.io/podset-unconstrained-topology", "true"))
        .is_warned("no-placement", "lets Kueue put its pods on any nodes");
    two(v6e().annotated(SLICE_TOPOLOGY, "4x4")).is_clean();
    subject().settings(json!({"jobKey": true})).create(&two(v6e())).is_clean();
}

#[test]
fn host_networking_needs_the_clusters_dns() {
    let on_host = v6e().with("/spec/hostNetwork", true);
    jobset(on_host.clone()).is_warned("dns-policy", "Set dnsPolicy: ClusterFirstWithHostNet.");
    jobset(on_host.with("/spec/dnsPolicy", "ClusterFirstWithHostNet")).is_clean();
}

#[test]
fn peers_that_wait_for_a_pod_that_waits_for_them() {
    lws(v6e().probed())
        .with("/spec/startupPolicy", "LeaderReady")
        .is_warned("start-order", "LeaderCreated");
    stateful_set(numbered().probed())
        .without("/spec/podManagementPolicy")
        .is_warned("start-order", "Parallel");
    lws(v6e()).with("/spec/startupPolicy", "LeaderReady").is_clean();
}

#[test]
fn a_leader_that_draws_its_workers_to_a_cpu_pool() {
    let led = || lws(v6e()).in_group("leaderTemplate", cpu_template()).in_group("size", 5);
    for object in [led().annotated(LWS_EXCLUSIVE, NODE_POOL), led().subgroups(5, 4)] {
        object.is_warned("exclusive-placement", "selects no TPU nodes");
    }
    led()
        .subgroups(5, 4)
        .in_group("subGroupPolicy/subGroupPolicyType", "LeaderExcluded")
        .is_clean();
}

#[test]
fn variables_that_stop_or_double_those_of_a_leader_worker_set() {
    let split = || two_containers(template("tpu7x", "2x2x4"));
    for (object, text) in [
        (lws(numbered()), "TPU_WORKER_HOSTNAMES is missing"),
        (lws(v6e().env("TPU_WORKER_HOSTNAMES", "a")), "TPU_WORKER_ID is missing"),
        (lws(v6e().env("TPU_NAME", "a")), "sets TPU_NAME, which LeaderWorkerSet adds as well"),
        (lws(v6e().env("TPU_PROCESS_ADDRESSES", "a")), "sets TPU_PROCESS_ADDRESSES"),
        (lws(split()).subgroups(4, 4), "gives only the first an ID"),
        (
            lws(split()).in_group("leaderTemplate", template("tpu7x", "2x2x4")),
            "has 1 TPU container, and a worker has 2",
        ),
    ] {
        object.is_warned("lws-variables", text);
    }
}

fn after_a_head(head: Value, workers: Value) -> Value {
    let entries = json!([replicated_job("head", 1, head), replicated_job("workers", 4, workers)]);
    jobset(v6e()).with("/spec/replicatedJobs", entries).annotated(JOBSET_EXCLUSIVE, NODE_POOL)
}

#[test]
fn multislice_values_that_do_not_fit() {
    let count = |value| jobset(v6e().env("MEGASCALE_NUM_SLICES", value)).slices(2);
    count("3").is_warned("slice-count", "but the JobSet has 2 slices");
    count("2").is_clean();
    let from = |name, label: &str| v6e().env_from(name, &format!("jobset.sigs.k8s.io/{label}"));
    let alone = jobset(from("MEGASCALE_COORDINATOR_ADDRESS", "coordinator"));
    alone.is_clean();
    let coordinated = alone.slices(2);
    for (object, text) in [
        (jobset(v6e().env("MEGASCALE_SLICE_ID", "0")).slices(2), "all 2 slices would share"),
        (
            after_a_head(cpu_template(), from("MEGASCALE_NUM_SLICES", "global-replicas")),
            "counts replicated job \"head\" too",
        ),
        (
            after_a_head(cpu_template(), from("MEGASCALE_SLICE_ID", "job-global-index")),
            "counts replicated job \"head\" first",
        ),
        (coordinated.clone(), "spec.coordinator is not set"),
    ] {
        object.is_warned("multislice-variables", text);
    }
    coordinated.with("/spec/coordinator/replicatedJob", "workers").is_clean();
    jobset(from("MEGASCALE_NUM_SLICES", "global-replicas")).slices(2).is_clean();
}

#[test]
fn multislice_that_gke_does_not_support() {
    let unlike = after_a_head(template("tpu-v6e-slice", "2x4"), v6e()).pods(2);
    let single = template("tpu-v6e-slice", "2x2").env("MEGASCALE_NUM_SLICES", "2");
    for (object, text) in [
        (unlike, "slices of different shapes: another is tpu-v6e-slice 2x4"),
        (jobset(single).pods(1).slices(2), "slices of one host"),
        (jobset(template("tpu-v3-slice", "4x4")).slices(2), "over that generation"),
    ] {
        object.is_warned("multislice-unsupported", text);
    }
    let retried = |template| jobset(template).slices(2).in_job("backoffLimit", Value::Null);
    retried(v6e()).is_warned("backoff-limit", "backoffLimit is not set, which means 6");
    retried(pathways_worker()).is_clean();
}

#[test]
fn a_pathways_head_that_disagrees_with_its_workers() {
    let head = |count, shape| {
        cpu_leader().with(
            ARGS,
            json!([format!("--instance_count={count}"), format!("--instance_type=tpuv6e:{shape}")]),
        )
    };
    after_a_head(head(2, "4x4"), pathways_worker())
        .is_warned("pathways-arguments", "Write --instance_count=1");
    after_a_head(head(1, "4x8"), pathways_worker())
        .is_warned("pathways-arguments", "Write --instance_type=tpuv6e:4x4");
    let served = |head| {
        lws(pathways_worker())
            .subgroups(9, 4)
            .with("/spec/replicas", 3)
            .in_group("leaderTemplate", head)
    };
    served(head(1, "4x4")).is_warned("pathways-arguments", "workers make 2 slices");
    served(head(2, "4x4")).is_clean();
}

#[test]
fn kueue_may_admit_a_part_of_a_slice() {
    job(v6e())
        .annotated("kueue.x-k8s.io/job-min-parallelism", "2")
        .is_warned("partial-slice", "only a part of a slice of 4");
    let sized = |size| jobset(v6e().annotated("kueue.x-k8s.io/podset-slice-size", size)).slices(2);
    sized("3").is_warned("partial-slice", "does not divide the 8 pods");
    sized("4").is_clean();
}

#[test]
fn a_slice_annotation_needs_a_pool_or_something_that_forms_the_slice() {
    let part = jobset(v6e().without(TOPOLOGY).annotated(SLICE_TOPOLOGY, "4x4"));
    part.is_warned("sub-slice", "For a part of a pool, select the pool's topology.");
    part.labelled(QUEUE, "q").is_clean();

    let key = "tpu-provisioner.cloud.google.com/slice-autoprovisioning";
    jobset(dynamic("2x2x4")).annotated(key, "true").is_clean();
    jobset(dynamic("2x2x4")).labelled(key, "false").is_warned("no-queue", "Add the label");
}

#[test]
fn hardware_that_is_not_named_or_not_known() {
    let terms = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";
    let choice = json!({"key": "cloud.google.com/gke-tpu-topology", "operator": "In", "values": ["4x4", "4x8"]});
    let untold = || v6e().without(TOPOLOGY);
    for (template, code, text) in [
        (untold(), "topology-missing", "gke-tpu-topology\"] is not set"),
        (
            untold().with(terms, json!([{"matchExpressions": [choice]}])),
            "topology-choice",
            "\"4x4\", \"4x8\"",
        ),
        (v6e().without(ACCELERATOR), "accelerator-missing", "GKE refuses a TPU pod without it"),
        (
            v6e().with(ACCELERATOR, "tpu-v6e-16"),
            "accelerator-unknown",
            "Did you mean tpu-v6e-slice?",
        ),
        (template("tpu7x-standard-4t", "2x2x4"), "accelerator-unknown", "Did you mean tpu7x?"),
        (v6e().with(TOPOLOGY, "2x8"), "topology-unknown", "not a known shape"),
        (template("tpu-v6e-slice", "4x8").with(CHIPS, 8), "host-size", "has 4 per host"),
        (dynamic("2x2x4"), "no-queue", "Add the label kueue.x-k8s.io/queue-name"),
    ] {
        jobset(template).is_warned(code, text);
    }
}
