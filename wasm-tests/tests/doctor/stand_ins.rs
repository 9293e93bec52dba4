//! What a kubelet and an operator would do next.

use std::collections::HashSet;

use serde_json::{Value, json};
use slicegate_harness::{Cluster, call_in_time};
use slicegate_kit::context::MemoryContext;
use slicegate_workloads::{PlanOptions, plan};

use crate::site::{api_version, name};

pub fn container_status(state: Value) -> Value {
    json!({"name": "main", "image": "app", "imageID": "", "ready": true, "restartCount": 0, "state": state})
}

pub fn kubelet(cluster: &Cluster, pod: &Value) {
    let pods = cluster.pods(pod["metadata"]["namespace"].as_str().unwrap());
    if !pod["metadata"]["deletionTimestamp"].is_null() {
        pods.delete_now(name(pod));
    } else if pod["spec"]["nodeName"].is_string() && pod["status"]["phase"] == "Pending" {
        let state = json!({"running": {"startedAt": pod["metadata"]["creationTimestamp"]}});
        let status = json!({"phase": "Running", "containerStatuses": [container_status(state)]});
        // It may have been deleted since.
        _ = pods.try_patch(&format!("{}/status", name(pod)), &json!({"status": status}));
    }
}

/// Gives each workload of the kind that has no pod or Job those of its plan, and once its Service.
pub fn operator(cluster: &Cluster, kind: &str, pods: &[Value], served: &mut HashSet<Value>) {
    let jobs = cluster.objects("batch/v1", "Job", "").list();
    for workload in cluster.objects(api_version(kind), kind, "").list() {
        let (namespace, uid) =
            (workload["metadata"]["namespace"].as_str().unwrap(), &workload["metadata"]["uid"]);
        let mut children = pods
            .iter()
            .chain(&jobs)
            .filter(|it| it["metadata"]["ownerReferences"][0]["uid"] == *uid);
        if workload["spec"]["suspend"] == true {
            children.for_each(|pod| cluster.pods(namespace).delete(name(pod)));
            continue;
        }
        if children.next().is_some() || workload["status"]["conditions"].is_array() {
            continue;
        }
        let options =
            PlanOptions { namespace, index_labels: true, context: &MemoryContext::default() };
        let plan = plan(&workload, &options).unwrap().unwrap();
        if served.insert(uid.clone()) {
            for service in plan.context.iter().filter(|it| it["kind"] == "Service") {
                let metadata = json!({"namespace": namespace, "name": name(service)});
                cluster.create(&json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service["spec"]}));
            }
        }
        let owner = json!({"apiVersion": api_version(kind), "kind": kind, "name": name(&workload), "uid": uid, "controller": true});
        let mut children =
            plan.batches.iter().flat_map(|batch| batch.children()).map(|mut child| {
                child.object["metadata"]["ownerReferences"] = json!([owner]);
                child
            });
        if let Some(refusal) =
            children.find_map(|it| call_in_time(|| cluster.try_create(&it.object)).err())
        {
            let failure =
                json!({"type": "ReplicaFailure", "status": "True", "message": refusal.message});
            let workloads = cluster.objects(api_version(kind), kind, namespace);
            workloads.patch_status(name(&workload), &json!({"conditions": [failure]}));
        }
    }
}
