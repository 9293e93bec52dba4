use serde_json::{Value, json};
use slicegate_harness::ray::Group;

use crate::fixture::{FAULTS, brief, pods, set_env, surroundings};
use crate::guests::Guest;
use crate::support::{Output, example, piped, planned_pods, slicegate, stream};

fn doctor(pods: &[Value], flags: &[&str]) -> Output {
    let items = [pods, &surroundings("ml")].concat();
    let dump = json!({"apiVersion": "v1", "kind": "List", "items": items});
    piped(dump.to_string(), &[&["doctor"], flags].concat())
}

fn findings(pods: &[Value]) -> Vec<String> {
    brief(&doctor(pods, &["-o", "json"]).entries())
}

#[test]
fn faults_are_found_in_pods_as_the_go_webhook_labels_them() {
    for flags in [&[][..], &["--no-index-labels"]] {
        let mut healthy = pods("ml", flags);
        for pod in &mut healthy {
            let labels = pod["metadata"]["labels"].as_object_mut().unwrap();
            labels.remove("slicegate.io/host");
            if flags.is_empty() {
                labels.remove("replicaIndex");
            }
        }
        doctor(&healthy, &[]).exits(0).prints("No faults in 2 slices and 8 TPU pods.");
        for (plant, expected) in FAULTS {
            let mut pods = healthy.clone();
            plant(&mut pods);
            assert_eq!(findings(&pods), expected, "{flags:?}");
        }
    }
}

#[test]
fn every_example_plans_into_a_healthy_cluster() {
    for name in ["tpu7x.yaml", "ray-service.yaml", "ray-job.yaml", "multislice.yaml"] {
        let pods = planned_pods(example(name), &[]);
        piped(stream(&pods), &["doctor"]).exits(0).prints(&format!("and {} TPU pods", pods.len()));
    }
}

#[test]
fn a_finding_names_the_pods_and_the_command() {
    let mut pods = pods("ml", &[]);
    set_env(&mut pods[1], "TPU_WORKER_ID", "0");
    doctor(&pods, &[]).exits(1).prints(
        "error[duplicate-worker-id]: In slice tpu-0, more than one worker has TPU_WORKER_ID 0.
    in: RayCluster ml/ray
  pods: w0, w1
   fix: Delete the slice's pods. KubeRay creates them again, and they start together.
   run: kubectl delete --namespace=ml pod/w0 pod/w1 pod/w2 pod/w3
",
    );
    doctor(&pods, &["-n", "other"]).exits(0).prints("Found no Ray pods");

    pods[0]["metadata"]["name"] = "a'; $(b)\x1b".into();
    doctor(&pods, &[]).exits(1).prints(r"--namespace=ml 'pod/a'\''; $(b)␛' pod/w1");
}

#[test]
fn what_is_on_its_way_out_or_cannot_be_read_is_no_fault() {
    let healthy = pods("ml", &["--no-index-labels"]);
    let mut replacing = healthy.clone();
    replacing[1]["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
    let mut evicted = [&healthy[..], &healthy[..1]].concat();
    evicted[8]["metadata"]["name"] = "evicted".into();
    evicted[8]["status"] = json!({"phase": "Failed"});
    let mut indirect = healthy.clone();
    indirect.iter_mut().for_each(|pod| set_env(pod, "TPU_WORKER_ID", "$(RANK)"));
    let dumped_twice = [&healthy[..], &healthy].concat();
    for pods in [replacing, evicted, indirect, dumped_twice] {
        assert_eq!(findings(&pods), [""; 0]);
    }
}

#[test]
fn a_dump_of_pods_alone_says_what_was_not_checked() {
    piped(stream(&pods("ml", &[])), &["doctor"])
        .exits(0)
        .complains("No Services were read")
        .complains("The node pools of 8 pods were not checked");
}

#[test]
fn a_policy_that_fails_is_in_the_reports_notes() {
    let mut guest = Guest { body: "unreachable", ..Guest::default() };
    guest.metadata["mutating"] = false.into();
    let files = slicegate_harness::Scratch::new();
    let module = files.write("broken.wasm", guest.wasm());
    let cluster = Group::new("ml", 4).resource("RayCluster", 1);
    let arguments = ["doctor", "-o", "report", "--policy", module.to_str().unwrap()];
    let notes = piped(cluster.to_string(), &arguments).json()["notes"].to_string();
    assert!(notes.contains("was not checked: policy broken crashed"), "{notes}");
}

#[test]
fn an_empty_or_broken_dump_is_not_called_healthy() {
    assert_eq!(piped("", &["doctor"]).exits(2).complains("The dump is empty").stdout, "");
    assert_eq!(piped("a: [", &["doctor"]).exits(2).complains("<stdin>:1:").stdout, "");
    slicegate(&["doctor", "--live", "dump.yaml"]).exits(2).complains("cannot be used with");
}

#[test]
fn a_written_dump_has_no_secret_and_is_not_read_if_it_is_cut_short() {
    let (files, mut pods) = (slicegate_harness::Scratch::new(), pods("ml", &[]));
    set_env(&mut pods[1], "TPU_WORKER_ID", "0");
    set_env(&mut pods[1], "RAY_PORT", "hunter2");
    let path = files.path().join("dump.json");
    let before = doctor(&pods, &["--dump", path.to_str().unwrap()]).exits(1);
    let dump = std::fs::read_to_string(&path).unwrap();
    assert!(!dump.contains("hunter2"));
    assert_eq!(piped(dump.clone(), &["doctor"]).exits(1).stdout, before.stdout);

    let first_lines: String = dump.split_inclusive('\n').take(2).collect();
    assert_eq!(piped(first_lines, &["doctor"]).exits(2).stdout, "");
    doctor(&pods, &["--dump", files.path().to_str().unwrap()]).exits(2).complains("plain file");
}
