//! Slices from apply to deletion, with the real controllers of JobSet, LeaderWorkerSet, Jobs and
//! StatefulSets, the scheduler and the policies. The test plays GKE's part in each Slice.

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Serve, Webhook, eventually};

use crate::support::Rig;
use crate::support::slices::{LWS_API, SLICE, selection};
use crate::support::workload::API_VERSION;

const POOLS: [&str; 3] = ["cube-0001", "cube-0002", "cube-0003"];

/// Waits until there are two pods on each of the Slices, each on its own node, and no other pods.
fn wait_until_bound(rig: &Rig, slices: &[Value]) {
    let mut expected = Vec::new();
    for slice in slices {
        let pool = slice["spec"]["partitionIds"][0].as_str().unwrap();
        expected.extend(
            [0, 1].map(|host| {
                json!([format!("{pool}-{host}"), slice["metadata"]["name"]]).to_string()
            }),
        );
    }
    expected.sort();
    eventually("the pods are bound", || {
        let pods = rig.cluster.pods(&rig.namespace).list();
        let place = |pod: &Value| {
            json!([pod["spec"]["nodeName"], pod["spec"]["nodeSelector"][SLICE]]).to_string()
        };
        let mut found: Vec<_> = pods.iter().map(place).collect();
        found.sort();
        if found == expected { Ok(()) } else { Err(format!("{found:?}")) }
    });
}

fn activate(rig: &Rig, partitions: &[&str]) -> Vec<Value> {
    let slices = rig.wait_for_slices(partitions);
    slices.iter().for_each(|slice| rig.set_slice_state(slice, "ACTIVE"));
    slices
}

#[test]
#[ignore = "needs the controllers of JobSet and LeaderWorkerSet; see docs/testing.md"]
fn peer_workloads_run_on_their_slices_through_every_change_and_leave_nothing() {
    let cluster = &*Box::leak(Box::new(Cluster::start()));
    let _controllers = [cluster.start_jobset(), cluster.start_lws(), cluster.start_scheduler()];
    let _manager = cluster.start_controller_manager(&["job", "statefulset", "garbagecollector"]);
    let env =
        json!({"SLICE_RECREATE_CONDITIONS": "FAILED", "SLICE_CONDITIONAL_RECREATE_WAIT": "0s"});
    let rig = Rig::with_slices(cluster, env);
    let config = "policies: [{name: job-key}, {name: slice-selector}]";
    let serve = Serve::builder().kubeconfig(cluster.kubeconfig()).config(config).start();
    let webhook = Webhook::mutating(&serve.url("/mutate"))
        .rule(&["CREATE", "UPDATE"], "batch", &["jobs"])
        .rule(&["CREATE"], "", &["pods"])
        .rule(&["CREATE"], "jobset.x-k8s.io", &["jobsets"]);
    cluster.register(webhook.namespace(&rig.namespace));
    let _provisioner = rig.start(&[]);
    rig.declare("cube", "0001-0003");
    rig.wait_for_pools(&POOLS);

    let jobsets = cluster.objects(API_VERSION, "JobSet", &rig.namespace);
    let created = eventually("it is admitted", || {
        cluster.try_create(&rig.slice_jobset("train", "sync", &POOLS[..2]))
    });
    assert_eq!(created["spec"]["suspend"], true);
    let slices = activate(&rig, &POOLS[..2]);
    wait_until_bound(&rig, &slices);

    rig.set_slice_state(&slices[0], "FAILED");
    rig.event("SliceDeleted", "it is FAILED");
    wait_until_bound(&rig, &[]);
    wait_until_bound(&rig, &activate(&rig, &POOLS[..2]));

    jobsets.patch("train", &json!({"metadata": {"annotations": selection(&POOLS[1..])}}));
    wait_until_bound(&rig, &[]);
    wait_until_bound(&rig, &activate(&rig, &POOLS[1..]));

    jobsets.delete("train");
    rig.wait_for_slices(&[]);
    wait_until_bound(&rig, &[]);

    let sets = cluster.objects(LWS_API, "LeaderWorkerSet", &rig.namespace);
    cluster.create(&rig.slice_lws("serve", &POOLS[..2]));
    let slices = activate(&rig, &POOLS[..2]);
    wait_until_bound(&rig, &slices);

    rig.set_slice_state(&slices[1], "FAILED");
    rig.event("SliceDeleted", "serve: it is FAILED");
    assert_ne!(activate(&rig, &POOLS[..2])[1]["metadata"]["uid"], slices[1]["metadata"]["uid"]);

    // Nothing suspends a LeaderWorkerSet, so a group moves when its leader is deleted.
    sets.patch("serve", &json!({"metadata": {"annotations": selection(&[POOLS[0], POOLS[2]])}}));
    let slices = activate(&rig, &[POOLS[0], POOLS[2]]);
    cluster.pods(&rig.namespace).delete("serve-1");
    wait_until_bound(&rig, &slices);

    sets.patch("serve", &json!({"spec": {"replicas": 1}}));
    wait_until_bound(&rig, &rig.wait_for_slices(&POOLS[..1]));

    sets.delete("serve");
    rig.wait_for_slices(&[]);
    wait_until_bound(&rig, &[]);
    eventually("the workloads are gone", || jobsets.list().is_empty() && sets.list().is_empty());
    assert_eq!(cluster.objects("v1", "Node", "").select(SLICE), [Value::Null; 0]);
    assert_eq!((rig.gke.calls("POST").len(), rig.gke.calls("DELETE").len()), (POOLS.len(), 0));
}
