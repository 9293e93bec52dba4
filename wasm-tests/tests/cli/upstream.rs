//! KubeRay's and JobSet's own samples.

use std::fs;

use serde_json::{Value, json};
use slicegate_harness::ray::{env, slot};
use slicegate_harness::{documents, upstream};

use crate::support::{piped, planned_pods};

#[test]
#[ignore = "needs SLICEGATE_UPSTREAM"]
fn upstream_kuberay_samples_get_their_pods_and_are_denied_with_another_host_count() {
    let samples = fs::read_dir(upstream().join("kuberay/samples")).unwrap();
    let samples: Vec<_> =
        samples.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(samples.len() >= 5);
    for text in samples {
        let hosts = text.split("numOfHosts: ").nth(1).and_then(|rest| rest.lines().next());
        let hosts: usize = hosts.unwrap().parse().unwrap();
        piped(text.clone(), &["run"]).exits(0);
        for flags in [&[][..], &["--no-index-labels"]] {
            let pods = planned_pods(text.clone(), flags);
            let slots: Vec<_> = pods.iter().map(slot).collect();
            assert_eq!(slots, (0..hosts).map(|host| (0, host)).collect::<Vec<_>>());
            let address = |pod: &Value| {
                Some(format!(
                    "{}.{}",
                    pod["spec"]["hostname"].as_str()?,
                    pod["spec"]["subdomain"].as_str()?
                ))
            };
            let peers =
                pods.iter().map(address).collect::<Option<Vec<_>>>().map(|all| all.join(","));
            assert_eq!(peers.is_some(), hosts > 1);
            assert!(pods.iter().all(|pod| env(pod, "TPU_WORKER_HOSTNAMES") == peers.as_deref()));
        }
        let wrong = text.replace(&format!("numOfHosts: {hosts}"), "numOfHosts: 3");
        piped(wrong, &["run"]).exits(1).prints(&format!("Set numOfHosts: {hosts}"));
    }
}

#[test]
#[ignore = "needs SLICEGATE_UPSTREAM"]
fn upstream_jobsets_give_jobs_that_get_their_keys() {
    for name in ["sax-model-server-set", "training_multihost_jobset", "training_multislice_jobset"]
    {
        let text = fs::read_to_string(upstream().join(format!("jobset/{name}.yaml"))).unwrap();
        piped(text.clone(), &["run"]).exits(0).prints("admitted JobSet");
        let set = documents(&text).remove(0);
        for (index, key) in
            ["bfcf5ebea76efcf5a9add9af4c26c7d637c630a1", "f7cd59a344a70b9510e91bf1b6f8a70533d949ef"]
                .into_iter()
                .enumerate()
        {
            let labels = json!({"jobset.sigs.k8s.io/job-key": key});
            let mut job = json!({
                "apiVersion": "batch/v1",
                "kind": "Job",
                "metadata": {"name": format!("train-workers-{index}"), "labels": labels},
                "spec": set["spec"]["replicatedJobs"][0]["template"]["spec"],
            });
            let entries =
                piped(job.to_string(), &["run", "--policy=job-key", "-ojson"]).exits(0).entries();
            // A Job that names its node pool is left alone: that pool has no key.
            let selector = &mut job["spec"]["template"]["spec"]["nodeSelector"];
            let names_pool = selector.get("cloud.google.com/gke-nodepool").is_some();
            assert_eq!(names_pool, name == "training_multihost_jobset");
            if !names_pool {
                selector["job-key"] = key.into();
            }
            assert_eq!(entries[0]["object"], job, "{name}");
        }
    }
}

#[test]
#[ignore = "needs SLICEGATE_UPSTREAM"]
fn upstream_public_workloads_are_checked_and_none_is_denied() {
    let corpus = upstream().join("corpus");
    let entries = piped("", &["run", corpus.to_str().unwrap(), "-o", "json"]).exits(0).entries();
    let expected = fs::read_to_string(corpus.join("expected.tsv")).unwrap();
    for row in expected.lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        let is_it = |entry: &&Value| {
            entry["source"].as_str().unwrap().ends_with(cells[0]) && entry["kind"] == cells[1]
        };
        let checked = entries.iter().filter(is_it).find(|entry| entry["checkedBy"] != json!([]));
        let findings = checked.expect(row)["findings"].to_string();
        assert_eq!(findings.contains("no-placement"), cells[6] == "warn", "{row}");
    }
}
