//! How `doctor` grows with the cluster.

use std::fs::File;
use std::path::Path;

use serde_json::{Value, json};
use slicegate_harness::ray::Group;
use slicegate_harness::{Scratch, Serve};

use crate::samples::{Samples, table};
use crate::{Run, usage};

pub fn measure(run: &Run) -> String {
    let (files, largest) = (Scratch::new(), run.size(1250, 20));
    let mut entries = [largest / 10, largest].map(|pools| {
        let objects: Vec<_> =
            (0..pools).flat_map(pool_and_its_work).map(|it| it.to_string()).collect();
        let list =
            format!(r#"{{"apiVersion":"v1","kind":"List","items":[{}]}}"#, objects.join(",\n"));
        (pools, files.write(&format!("{pools}.json"), list), Samples::default(), Samples::default())
    });
    let output = files.path().join("output");
    examine(&entries[0].1, &output);
    for _ in run.rounds() {
        for (pools, dump, cpu_seconds, peak_mib) in &mut entries {
            let (seconds, peak) = examine(dump, &output);
            cpu_seconds.push(seconds);
            peak_mib.push(peak);
            let findings: Vec<Value> =
                serde_json::from_slice(&std::fs::read(&output).expect("output")).expect("JSON");
            assert_eq!(findings.len(), *pools);
            assert!(findings.iter().all(|finding| finding["code"] == "pool-taken"));
        }
    }
    let rows = entries.map(|(pools, _, seconds, peak)| {
        [(16 * pools).to_string(), (4 * pools).to_string(), seconds.to_string(), peak.to_string()]
    });
    table(["Pods", "Nodes", "CPU, s", "Peak MiB"], rows)
}

/// Four nodes, a slice that runs on them, one that waits for any pool, and two agents on each node.
fn pool_and_its_work(number: usize) -> Vec<Value> {
    let group = Group::new(&format!("team-{number}"), 4);
    let node_name = |host: usize| format!("node-{number}-{host}");
    let mut objects = vec![group.resource("RayCluster", 2)];
    for (replica, host) in (0..8).map(|index| (index / 4, index % 4)) {
        let mut pod = group.indexed_pod(replica, host);
        pod["metadata"]["name"] = format!("worker-{replica}-{host}").into();
        pod["metadata"]["labels"]["replicaIndex"] = format!("tpu-{replica}").into();
        pod["spec"]["containers"][0]["env"] =
            json!([{"name": "TPU_WORKER_ID", "value": host.to_string()}]);
        pod["status"] = json!({"phase": "Pending"});
        if replica == 0 {
            (pod["spec"]["nodeName"], pod["status"]["phase"]) =
                (node_name(host).into(), "Running".into());
            let mut labels = pod["spec"]["nodeSelector"].clone();
            labels["cloud.google.com/gke-nodepool"] = format!("pool-{number}").into();
            objects.push(json!({
                "apiVersion": "v1", "kind": "Node", "metadata": {"name": node_name(host), "labels": labels},
                "status": {"allocatable": {"google.com/tpu": "4", "cpu": "112", "memory": "192Gi", "pods": "110"}},
            }));
        }
        let container = json!({"name": "agent", "resources": {"requests": {"cpu": "100m"}}});
        let agent = json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"namespace": "kube-system", "name": format!("agent-{number}-{replica}-{host}")},
            "spec": {"nodeName": node_name(host), "containers": [container]},
        });
        objects.extend([pod, agent]);
    }
    objects
}

fn examine(dump: &Path, output: &Path) -> (f64, f64) {
    let mut slicegate = Serve::command();
    slicegate
        .args(["doctor", "-o", "json"])
        .arg(dump)
        .stdout(File::create(output).expect("a file"));
    let child = slicegate.stderr(std::process::Stdio::null()).spawn().expect("slicegate starts");
    let ended = usage::until_it_ends(child);
    assert_eq!(ended.code, Some(1));
    (ended.cpu_seconds, ended.peak_mib)
}
