//! What `plan` shows and what workload-topology denies, against the real controllers.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::ray::env;
use slicegate_harness::{Cluster, Scratch, binary, eventually, run};
use wasm_tests::workloads::*;
use wasm_tests::{Edit, Subject};

const CONTROLLERS: [&str; 4] = ["job", "statefulset", "deployment", "replicaset"];
/// What a cluster draws at random, or works out from its own defaults.
const UNKNOWN_OFFLINE: [&str; 4] = ["-uid", "-hash", "/priority", "/job-restart-attempt"];

/// The objects of that kind in the plan. No policy is in the cluster, so none may change them here.
fn planned(workload: &Value, kind: &str) -> Vec<Value> {
    let scratch = Scratch::new();
    let file = scratch.write("workload.json", workload.to_string());
    let json = run(Command::new(binary("slicegate"))
        .args(["plan", "-o", "json", "--policy", "ray-topology"])
        .arg(file));
    let entries: Vec<Value> = serde_json::from_str(&json).unwrap();
    entries
        .into_iter()
        .skip(1)
        .filter(|entry| entry["kind"] == kind)
        .map(|mut entry| entry["object"].take())
        .collect()
}

fn outline(pod: &Value) -> Value {
    let (metadata, spec) = (&pod["metadata"], &pod["spec"]);
    let known = |map: &Value| -> BTreeMap<String, Value> {
        let entries = map.as_object().cloned().unwrap_or_default().into_iter();
        entries.filter(|(key, _)| !UNKNOWN_OFFLINE.iter().any(|end| key.ends_with(end))).collect()
    };
    let variables = spec["containers"].as_array().unwrap().iter().map(|container| {
        let all = container["env"].as_array().cloned().unwrap_or_default().into_iter();
        all.map(|each| {
            json!([each["name"], each["value"], each["valueFrom"]["fieldRef"]["fieldPath"]])
        })
        .collect::<Value>()
    });
    let name = match metadata["ownerReferences"][0]["kind"].as_str() {
        Some("StatefulSet") => metadata["name"].clone(),
        Some("Job") => metadata["generateName"].clone(),
        _ => Value::Null,
    };
    json!({
        "name": name,
        "host": [spec["hostname"], spec["subdomain"]],
        "labels": known(&metadata["labels"]),
        "annotations": known(&metadata["annotations"]),
        "env": variables.collect::<Value>(),
    })
}

/// Creates the workload in a namespace of its own.
fn create(cluster: &Cluster, workload: Value) -> (Value, String) {
    let namespace = cluster.namespace("made");
    let workload = workload.with("/metadata/namespace", namespace.as_str());
    cluster.create(&workload);
    (workload, namespace)
}

/// Waits for that many pods. The first of each slice is put on a node, as the others may wait for that.
fn pods(cluster: &Cluster, namespace: &str, count: usize) -> Vec<Value> {
    eventually(&format!("{count} pods exist"), || {
        let pods = cluster.pods(namespace).list();
        for pod in pods
            .iter()
            .filter(|pod| pod["spec"]["nodeName"].is_null() && pod["spec"]["affinity"].is_object())
        {
            let name = pod["metadata"]["name"].as_str().unwrap();
            let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": name}, "target": {"name": "host"}});
            let path = format!("{}/{name}/binding", cluster.pods(namespace).path());
            cluster.request("POST", &path, &binding).unwrap();
        }
        (pods.len() == count).then_some(pods)
    })
}

#[track_caller]
fn assert_made_as_planned(cluster: &Cluster, workload: Value) {
    let (workload, namespace) = create(cluster, workload);
    let planned = planned(&workload, "Pod");
    let made = pods(cluster, &namespace, planned.len());
    let [planned, made] = [planned, made].map(|pods| {
        let mut outlines: Vec<_> = pods.iter().map(outline).collect();
        outlines.sort_by_key(|outline| outline["name"].to_string());
        json!(outlines)
    });
    assert_eq!(json!(json_patch::diff(&planned, &made)), json!([]), "{workload}");
}

/// Creates a workload that the policy denies with `denial`.
#[track_caller]
fn create_denied(cluster: &Cluster, workload: Value, denial: &str) -> String {
    Subject::new("workload-topology").create(&workload).assert_denied(denial);
    create(cluster, workload).1
}

fn wait_for_refusal(cluster: &Cluster, namespace: &str, text: &str) {
    eventually(&format!("an event says {text:?}"), || {
        cluster
            .objects("v1", "Event", namespace)
            .list()
            .iter()
            .any(|event| event["message"].to_string().contains(text))
    });
}

fn start() -> Cluster {
    let cluster = Cluster::start();
    cluster.add_node(
        "host",
        &json!({NODE_POOL: "one", "kubernetes.io/hostname": "host"}),
        &json!({}),
    );
    cluster
}

#[test]
fn kubernetes_makes_the_pods_that_plan_shows() {
    let cluster = start();
    let _manager = cluster.start_controller_manager(&CONTROLLERS);
    for workload in [
        job(v6e()),
        job(v6e()).with("/metadata/name", "j".repeat(61)),
        job(v6e()).without("/spec/completionMode").with("/spec/completions", 3),
        stateful_set(v6e()).with("/spec/ordinals/start", 3),
        deployment(v6e()),
    ] {
        assert_made_as_planned(&cluster, workload);
    }
    let long = stateful_set(v6e()).with("/metadata/name", "s".repeat(54));
    let namespace = create_denied(&cluster, long, "so its pods are refused");
    wait_for_refusal(&cluster, &namespace, "must be no more than 63");
}

/// How many of the pods may run only where the first one is.
fn followers(pods: &[Value], label: &str) -> usize {
    pods.iter().filter(|pod| pod["spec"]["nodeSelector"][label].is_string()).count()
}

#[test]
#[ignore = "needs SLICEGATE_PEER_JOBSET and SLICEGATE_PEER_JOBSET_SOURCE"]
fn peer_jobset_makes_the_pods_that_plan_shows_and_confirms_the_denials() {
    let cluster = start();
    let _running = (cluster.start_controller_manager(&CONTROLLERS), cluster.start_jobset());
    let entries = json!([
        replicated_job("head", 1, cpu_template()),
        replicated_job("a", 4, v6e()).with("/replicas", 2).with("/groupName", "tpus"),
        replicated_job("b", 4, v6e()).with("/groupName", "tpus"),
    ]);
    let exclusive = |label| jobset(v6e()).annotated(JOBSET_EXCLUSIVE, label);
    for workload in [
        jobset(v6e())
            .with("/spec/replicatedJobs", entries)
            .with("/spec/coordinator/replicatedJob", "head"),
        jobset(v6e()).with("/spec/network/subdomain", "own").with("/metadata/name", "n".repeat(45)),
        jobset(v6e()).with("/spec/network/enableDNSHostnames", false),
        exclusive(NODE_POOL),
    ] {
        assert_made_as_planned(&cluster, workload);
    }

    let namespace = create_denied(
        &cluster,
        jobset(v6e()).without(&format!("{JOB}/completions")),
        "refuses each Job",
    );
    wait_for_refusal(&cluster, &namespace, "spec.completions: Required value");
    let unindexed = exclusive(NODE_POOL).with(&format!("{JOB}/completionMode"), "NonIndexed");
    let namespace = create_denied(&cluster, unindexed, "refuses them all");
    wait_for_refusal(&cluster, &namespace, "denied the request");
    assert!(cluster.pods(&namespace).list().is_empty());

    let namespace =
        create_denied(&cluster, exclusive("kubernetes.io/hostname"), "sent to one host");
    assert_eq!(followers(&pods(&cluster, &namespace, 4), "kubernetes.io/hostname"), 3);
    let dynamic = template("tpu7x", "")
        .without("/spec/nodeSelector/cloud.google.com~1gke-tpu-topology")
        .annotated("cloud.google.com/gke-tpu-slice-topology", "4x4x8");
    let large = exclusive(NODE_POOL)
        .with("/spec/replicatedJobs", json!([replicated_job("a", 32, dynamic)]));
    let namespace = create_denied(&cluster, large, "sent to one node pool");
    assert_eq!(followers(&pods(&cluster, &namespace, 32), NODE_POOL), 31);

    for (length, is_taken) in [(22, true), (23, false)] {
        let job = pathways_job().with("/metadata/name", "p".repeat(length));
        assert_eq!(Subject::new("workload-topology").create(&job).allowed, is_taken);
        assert_eq!(cluster.dry_run(&planned(&job, "JobSet")[0]).is_ok(), is_taken);
    }
}

#[test]
#[ignore = "needs SLICEGATE_PEER_LWS and SLICEGATE_PEER_LWS_SOURCE"]
fn peer_leader_worker_set_makes_the_pods_that_plan_shows_and_confirms_the_denials() {
    let cluster = start();
    let _running = (cluster.start_controller_manager(&CONTROLLERS), cluster.start_lws());
    let set =
        |object: Value, key: &str, value: Value| object.with(&format!("{GROUP}/{key}"), value);
    let sized = |size: u32| set(lws(v6e()), "size", size.into());
    let split = |size, each: u32| set(sized(size), "subGroupPolicy/subGroupSize", each.into());
    let led = |object| set(object, "leaderTemplate", cpu_template());
    let excluded =
        |object| set(object, "subGroupPolicy/subGroupPolicyType", "LeaderExcluded".into());
    let container = v6e()["spec"]["containers"][0].clone();
    let port = json!([{"name": "TPU_PROCESS_PORT", "value": "9000"}, {"name": "LWS_GROUP_SIZE", "value": "9"}]);
    let two = json!([container, container.clone().with("/name", "b").with("/env", port)]);
    for workload in [
        sized(4).with("/spec/replicas", 2),
        sized(1),
        sized(3).with("/spec/networkConfig/subdomainPolicy", "UniquePerReplica"),
        sized(2).annotated(LWS_EXCLUSIVE, NODE_POOL),
        led(sized(5)),
        split(4, 2),
        split(3, 1),
        split(5, 2),
        led(split(4, 2)),
        led(split(5, 2)),
        excluded(led(split(5, 2))),
        lws(v6e().with("/spec/containers", two)),
        lws(v6e().with("/spec/containers/0/env", json!([{"name": "TPU_WORKER_ID", "value": "0"}]))),
    ] {
        assert_made_as_planned(&cluster, workload);
    }

    for (workload, count) in [(split(9, 4), 9), (led(split(8, 4)), 8)] {
        let pods = pods(&cluster, &create_denied(&cluster, workload, "does not divide"), count);
        let exists = |host: &&str| {
            pods.iter().any(|pod| host.strip_suffix(".train") == pod["metadata"]["name"].as_str())
        };
        let is_lost = |pod: &Value| {
            let own = format!("{}.train", pod["metadata"]["name"].as_str()?);
            let peers: Vec<_> = env(pod, "TPU_WORKER_HOSTNAMES")?.split(',').collect();
            Some(!peers.contains(&own.as_str()) || !peers.iter().all(exists))
        };
        assert!(pods.iter().any(|pod| is_lost(pod) == Some(true)));
    }
    let namespace = create_denied(&cluster, excluded(split(5, 4)), "webhook refuses it");
    wait_for_refusal(&cluster, &namespace, "denied the request");
    let namespace = create_denied(
        &cluster,
        sized(4).with("/metadata/name", "l".repeat(52)),
        "its pods are refused",
    );
    wait_for_refusal(&cluster, &namespace, "must be no more than 63");
    for (workload, label, count, denial) in [
        (sized(4), "kubernetes.io/hostname", 4, "sent to one host"),
        (split(8, 4), NODE_POOL, 8, "sent to one node pool"),
    ] {
        let namespace = create_denied(&cluster, workload.annotated(LWS_EXCLUSIVE, label), denial);
        assert_eq!(followers(&pods(&cluster, &namespace, count), label), count - 1);
    }
}
