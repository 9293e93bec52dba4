use serde_json::json;
use slicegate_harness::Scratch;
use slicegate_harness::ray::{Group, env, slot};

use wasm_tests::workloads;

use crate::support::{command, example, piped, planned_pods, slicegate};

#[test]
fn a_slice_is_shown_host_by_host() {
    let output = slicegate(&["plan", "examples/ray-cluster.yaml"]).exits(0).prints(
        "slice tpu-0: 4 hosts, 16 chips, tpu-v6e-slice 4x4
  WORKER ID  CHIPS  HOSTNAME
  0          4      tpu-0-0.train-headless
  1          4      tpu-0-1.train-headless
  2          4      tpu-0-2.train-headless
  3          4      tpu-0-3.train-headless
",
    );
    assert_eq!(output.stderr, "");
}

#[test]
fn every_example_gets_the_same_slots_with_and_without_index_labels() {
    for (name, expected) in [
        ("ray-job.yaml", vec![(0, 0), (0, 1)]),
        ("ray-service.yaml", vec![(0, 0), (1, 0)]),
        ("tpu7x.yaml", vec![(0, 0), (0, 2)]),
        ("multislice.yaml", (0..8).map(|pod| (pod / 4, pod % 4)).collect()),
    ] {
        for flags in [&[][..], &["--no-index-labels"]] {
            let slots: Vec<_> = planned_pods(example(name), flags).iter().map(slot).collect();
            assert_eq!(slots, expected, "{name} {flags:?}");
        }
    }
    slicegate(&["plan", "examples/tpu7x.yaml"])
        .prints("  2,3        4      tpu-0-1.split-headless");
    slicegate(&["plan", "examples/multislice.yaml"]).prints("4x4, multislice ID 1");
}

#[test]
fn two_slices_of_64_hosts_get_each_id_once_from_context_alone() {
    let manifest =
        example("multislice.yaml").replace("4x4", "16x16").replace("Hosts: 4", "Hosts: 64");
    let pods = planned_pods(manifest, &["--no-index-labels"]);
    let slots: Vec<_> = pods.iter().map(slot).collect();
    assert_eq!(slots, (0..128).map(|pod| (pod / 64, pod % 64)).collect::<Vec<_>>());
    assert!(
        pods.iter().all(|pod| pod["metadata"]["labels"]["ray.io/replica-host-index"].is_null())
    );
    let peers: Vec<_> = env(&pods[127], "TPU_WORKER_HOSTNAMES").unwrap().split(',').collect();
    assert_eq!((peers.len(), peers[63]), (64, "tpu-1-63.pretrain-headless"));
}

#[test]
fn a_ray_cron_job_is_planned_as_one_of_its_runs() {
    let mut cron_job = Group::new("ml", 4).resource("RayJob", 1);
    cron_job["spec"] = json!({"schedule": "@daily", "jobTemplate": cron_job["spec"]});
    cron_job["kind"] = "RayCronJob".into();
    let pods = planned_pods(cron_job.to_string(), &[]);
    assert_eq!(Vec::from_iter(pods.iter().map(slot)), [(0, 0), (0, 1), (0, 2), (0, 3)]);
    assert!(pods[0]["spec"]["subdomain"].as_str().unwrap().starts_with("ray-00000000-"));
}

#[test]
fn index_labels_in_a_template_fail_the_plan_where_kuberay_does_not_replace_them() {
    let mut cluster = Group::new("ml", 4).resource("RayCluster", 1);
    cluster["spec"]["workerGroupSpecs"][0]["template"]["metadata"]["labels"] =
        json!({"ray.io/worker-group-replica-index": "0", "ray.io/replica-host-index": "2"});
    let advice = "Remove ray.io/worker-group-replica-index, ray.io/replica-host-index.";
    piped(cluster.to_string(), &["plan", "-"]).exits(0).prints(advice);
    piped(cluster.to_string(), &["plan", "--no-index-labels", "-"]).exits(1).prints(advice);
}

#[test]
fn a_fence_names_every_pod() {
    let files = Scratch::new();
    let settings = files.write("settings.yaml", "tpu-pod: {lookup: fence}");
    let flags = ["--no-index-labels", "--settings", settings.to_str().unwrap()];
    let pods = planned_pods(example("multislice.yaml"), &flags);
    assert_eq!(pods.len(), 8);
    assert!(pods[7]["metadata"]["name"].as_str().unwrap().ends_with("-1-3"), "{}", pods[7]);
}

#[test]
fn a_denied_resource_gets_no_pods() {
    let output = slicegate(&["plan", "examples/broken/wrong-host-count.yaml", "-o", "json"]);
    assert_eq!(output.exits(1).entries().len(), 1);
}

#[test]
fn a_finding_on_every_pod_is_shown_once_at_the_template() {
    let output =
        slicegate(&["plan", "examples/broken/misspelled-topology.yaml", "--policy", "tpu-pod"])
            .exits(1)
            .prints("--> examples/broken/misspelled-topology.yaml:28:48")
            .prints(r#"Found in 4 pods of group "tpu"."#)
            .prints("group tpu: 4 pods denied");
    assert_eq!(output.stdout.matches("error[").count(), 1);
}

#[test]
fn it_says_why_there_are_no_slices() {
    let cluster = example("ray-cluster.yaml");
    let plan = |manifest: String| piped(manifest, &["plan"]);
    plan(cluster.replace("replicas: 1", "replicas: 0")).exits(0).prints("starts with no replicas");
    plan(cluster.replace("google.com/tpu", "example.com/cpu"))
        .exits(0)
        .prints("4 pods in no slice");
    plan(cluster.replace("eplicas: 1", "eplicas: 999999")).exits(2).complains("limit of 150000");
    plan(example("jobset-job.yaml")).exits(2).complains("holds no RayCluster");

    let mut job = Group::new("ml", 4).resource("RayJob", 1);
    job["spec"]["clusterSelector"] = json!({"ray.io/cluster": "other"});
    plan(job.to_string()).exits(0).prints("spec.clusterSelector");
}

#[test]
fn a_misspelled_kind_is_not_taken_for_context_in_silence() {
    let misspelled = example("ray-cluster.yaml").replace("kind: RayCluster", "kind: Raycluster");
    piped(format!("{misspelled}---\n{}", example("ray-job.yaml")), &["plan"])
        .exits(0)
        .complains("Did you mean a RayCluster of ray.io/v1?");
}

#[test]
fn jobs_without_pods_count_toward_the_limit() {
    let idle = |name| {
        let job = workloads::replicated_job(name, 0, workloads::v6e());
        wasm_tests::Edit::with(job, "/replicas", 100_000)
    };
    let mut jobset = workloads::jobset(workloads::v6e());
    jobset["spec"]["replicatedJobs"] = [idle("a"), idle("b")].into();
    piped(jobset.to_string(), &["plan"]).exits(2).complains("limit of 150000");
}

#[test]
fn a_large_plan_stops_when_its_reader_has_left() {
    let files = slicegate_harness::Scratch::new();
    let large = example("jobset.yaml").replace("replicas: 2", "replicas: 9000");
    let (mut reader, writer) = std::io::pipe().unwrap();
    let plan = command().arg("plan").arg(files.write("a.yaml", large)).stdout(writer).spawn();
    let mut first = [0; 4096];
    let length = std::io::Read::read(&mut reader, &mut first).unwrap();
    drop(reader);
    assert_eq!(plan.unwrap().wait().unwrap().code(), Some(141));
    let first = String::from_utf8_lossy(&first[..length]);
    assert!(first.starts_with("admitted JobSet") && first.lines().count() == 1, "{first}");
}

#[test]
fn the_slice_objects_are_shown_and_have_the_names_that_the_pods_select() {
    let manifest = "controllers/provisioner/demo/slices.yaml";
    let output = slicegate(&["plan", "--policy", "slice-selector", manifest])
        .exits(0)
        .prints("Slice objects");
    let text = std::fs::read(slicegate_harness::repository().join(manifest)).unwrap();
    let mut pods = planned_pods(text, &["--policy", "slice-selector"]);
    pods.retain(|object| object["kind"] == "Pod");
    let selected = |pod: usize| {
        pods[pod]["spec"]["nodeSelector"]["cloud.google.com/gke-tpu-slice"].as_str().unwrap()
    };
    output
        .prints(&format!("  {}  4x4x4     cube-0001\n", selected(0)))
        .prints(&format!("  {}  4x4x4     cube-0002\n", selected(16)));
}
