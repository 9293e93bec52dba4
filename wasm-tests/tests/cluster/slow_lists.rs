//! While uncached lists are slow, a server that is in no rollout fills a slice without them.

use std::time::Duration;

use serde_json::{Value, json};
use slicegate_harness::ray::Group;
use slicegate_harness::{Faults, Proxy, Serve, eventually, patched};

use crate::support::*;

const HOSTS: usize = 16;

fn replica(deployment: &str, hash: &str) -> Value {
    let set = format!("{deployment}-{hash}");
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": set, "uid": hash});
    let metadata = json!({
        "name": format!("{set}-x"), "namespace": "default",
        "labels": {"pod-template-hash": hash}, "ownerReferences": [owner],
    });
    let spec = json!({"containers": [{"name": "webhook", "image": "slicegate"}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

#[test]
fn slow_lists_are_left_out_except_during_a_rollout() {
    let (cluster, proxy) = (cluster(), Proxy::start(cluster()));
    let [own, older, _] = [("gate", "new"), ("gate", "old"), ("other", "old")]
        .map(|(deployment, hash)| cluster.create(&replica(deployment, hash)));
    let serve = Serve::builder()
        .kubeconfig(&proxy.kubeconfig)
        .config(tpu_pod("auto"))
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        .env("HOSTNAME", name(&own))
        .start();
    proxy.inject(Faults { read_delay: Duration::from_millis(60), ..Faults::default() });
    let lists = || serve.metric("slicegate_context_calls_total", &[("operation", "list_uncached")]);
    let lists_for_a_slice = || {
        let group = with_ray_cluster(cluster, Group::new(&cluster.namespace("slow"), HOSTS), 1);
        let before = lists();
        let pods = [(); HOSTS]
            .map(|()| group.pod())
            .map(|pod| cluster.create(&patched(&pod, &serve.admit("/mutate", &pod))));
        assert_whole_slices(&pods, 1, HOSTS);
        (lists() - before) as usize
    };

    assert!(lists_for_a_slice() >= HOSTS, "an older replica may give its pods no names");
    cluster.pods("default").delete(name(&older));
    eventually("most pods need no list", || lists_for_a_slice() < HOSTS / 2);
}
