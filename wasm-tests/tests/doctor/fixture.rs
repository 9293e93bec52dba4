//! Healthy pods to plant faults in. The real policy writes them.

use serde_json::{Value, json};
use slicegate_harness::ray::Group;

use crate::support::planned_pods;

/// Two slices of four hosts, named `w0` to `w7`, on the nodes `<namespace>-0` to `-7`.
pub fn pods(namespace: &str, flags: &[&str]) -> Vec<Value> {
    let mut pods =
        planned_pods(Group::new(namespace, 4).resource("RayCluster", 2).to_string(), flags);
    for (index, pod) in pods.iter_mut().enumerate() {
        pod["metadata"]["name"] = format!("w{index}").into();
        pod["spec"]["nodeName"] = format!("{namespace}-{index}").into();
    }
    pods
}

/// The nodes of [`pods`], a pool for each slice, and the headless Service.
pub fn surroundings(namespace: &str) -> Vec<Value> {
    let nodes = (0..8).map(|index| {
        let labels =
            json!({"cloud.google.com/gke-nodepool": format!("{namespace}-pool-{}", index / 4)});
        let metadata = json!({"name": format!("{namespace}-{index}"), "labels": labels});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata})
    });
    let service = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"namespace": namespace, "name": "ray-headless"},
        "spec": {"clusterIP": "None", "selector": {"ray.io/cluster": "ray"}},
    });
    nodes.chain([service]).collect()
}

pub fn set_env(pod: &mut Value, name: &str, value: &str) {
    let env = pod["spec"]["containers"][0]["env"].as_array_mut().unwrap();
    env.iter_mut().find(|entry| entry["name"] == name).unwrap()["value"] = value.into();
}

/// Each finding as `check: pod pod`.
pub fn brief(findings: &[Value]) -> Vec<String> {
    let lines = findings.iter().map(|finding| {
        let pods = finding["pods"].as_array().unwrap().iter().map(|pod| pod.as_str().unwrap());
        format!("{}: {}", finding["check"].as_str().unwrap(), pods.collect::<Vec<_>>().join(" "))
    });
    lines.collect()
}

/// What planting does to healthy pods, and what must be found.
pub type Planted = (fn(&mut Vec<Value>), &'static [&'static str]);

pub const FAULTS: [Planted; 8] = [
    (
        |pods| set_env(&mut pods[1], "TPU_WORKER_ID", "0"),
        &["duplicate-worker-id: w0 w1", "missing-worker-id: w0 w1 w2 w3"],
    ),
    (|pods| drop(pods.remove(6)), &["missing-worker-id: w4 w5 w7"]),
    (
        |pods| set_env(&mut pods[3], "TPU_WORKER_ID", "4"),
        &["missing-worker-id: w0 w1 w2 w3", "unexpected-worker-id: w3"],
    ),
    (
        |pods| {
            let mut pod = Group::new(pods[0]["metadata"]["namespace"].as_str().unwrap(), 4).pod();
            pod["metadata"]["name"] = "bare".into();
            pods.push(pod);
        },
        &["untouched-pod: bare"],
    ),
    (|pods| set_env(&mut pods[2], "TPU_WORKER_HOSTNAMES", "a,b,c,d"), &["hostnames-disagree: w2"]),
    (
        |pods| pods[4..].iter_mut().for_each(|pod| pod["spec"]["subdomain"] = "cut".into()),
        &["no-matching-service: w4 w5 w6 w7"],
    ),
    (
        |pods| {
            pods[3]["spec"]["nodeName"] = pods[4]["spec"]["nodeName"].clone();
            pods.truncate(4);
        },
        &["slice-spans-pools: w0 w1 w2 w3"],
    ),
    (
        |pods| {
            (0..4)
                .for_each(|n| pods[n + 4]["spec"]["nodeName"] = pods[n]["spec"]["nodeName"].clone())
        },
        &["pool-shared: w0 w1 w2 w3 w4 w5 w6 w7"],
    ),
];
